"""Growing a round again, from a model and its data."""
