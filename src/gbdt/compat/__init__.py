"""All that is particular to LightGBM: its aliases, its model file, and its quirks."""
