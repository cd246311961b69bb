"""Why it happened, why something else did not, and what looks wrong."""
