"""The boundary with the outside: parameter dictionaries, users' tables, model files and LightGBM's quirks."""
