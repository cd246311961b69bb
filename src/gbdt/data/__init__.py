"""From the tables that users have, to columns of numbers, to bins."""
