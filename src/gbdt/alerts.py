"""Warnings that point at the user's own line, however deep in the library they arise."""

import os
import warnings


def warn(message: str) -> None:
    warnings.warn(message, UserWarning, stacklevel=2, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))
