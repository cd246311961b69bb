"""ISO 8601 text means one thing everywhere, so it is read as dates or as times of day."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gbdt.arrays import Array
from gbdt.data.categories import tidy
from gbdt.data.columns import Level, seconds

BLANKS = ("", "NaT")
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
DAY = datetime.timedelta(days=1)

# `fromisoformat` also takes "1030" and "1234-05-06x07", which are more likely codes, and the range "08:00-10:00".
DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d{4}-?W\d\d(-?\d)?|(19|20)\d{6})([T ].+)?")
MONTH = re.compile(r"(19|20)\d\d-\d\d")
TIME = re.compile(r"T?\d\d:\d\d(:[\d.,]+(-\d\d(:?\d\d)?)?)?(Z|\+[\d:]+)?|T\d{4}.*")


def parse_times(levels: Sequence[Level]) -> tuple[str, Array] | None:
    """("date" or "time", seconds), if each level is blank or is ISO 8601 of that one kind."""
    texts = [str(tidy(level)) for level in levels]
    for kind, read in READERS.items():
        with suppress(ValueError):
            spans = [None if text in BLANKS else read(text) for text in texts]
            return kind, seconds(np.array(spans, "m8[us]"))
    return None


def is_iso(level: str) -> bool:
    for read in READERS.values():
        with suppress(ValueError):
            read(str(tidy(level)))
            return True
    return False


def are_seasons(levels: Sequence[Level]) -> bool:
    """Such as 2008-09 and 2009-10, which could be months too."""
    years = [str(level).strip().split("-") for level in levels if MONTH.fullmatch(str(level).strip())]
    return len(years) == len(levels) and all((int(first) + 1) % 100 == int(second) for first, second in years)


def _since_epoch(text: str) -> datetime.timedelta:
    text = f"{text}-01" if MONTH.fullmatch(text) else text.removesuffix(" UTC")
    if not DATE.fullmatch(text):
        raise ValueError(text)
    moment = datetime.datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - EPOCH


def _since_midnight(text: str) -> datetime.timedelta:
    if not TIME.fullmatch(text):
        raise ValueError(text)
    return _since_epoch(f"1970-01-01T{text.removeprefix('T')}") % DAY


READERS = {"date": _since_epoch, "time": _since_midnight}
