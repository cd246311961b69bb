"""Warnings and errors that point the user somewhere useful."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any
lazy from difflib import get_close_matches


def warn(message: str) -> None:
    """At the user's own line, however deep in the library it arises."""
    warnings.warn(message, UserWarning, stacklevel=2, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))


def unknown(what: str, name: Any, known: Iterable[str], aliases: Mapping[str, str] | None = None) -> ValueError:
    known = list(known)
    nearest = get_close_matches(str(name), known, 1, 0.5)
    if not nearest:
        return ValueError(f"unknown {what} {name!r}: some known ones are {', '.join(known[:12])}")
    main = (aliases or {}).get(nearest[0], nearest[0])
    also = f" (an alias of {main})" if main != nearest[0] else ""
    return ValueError(f"unknown {what} {name!r}: did you mean {nearest[0]!r}{also}?")
