"""Details that the core needs in order to be right, and that a first reading can skip."""
