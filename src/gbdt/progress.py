"""A progress bar that appears only once the work has proved long, and only if tqdm is installed."""

import time
from collections.abc import Iterator, Sequence

QUIET_SECONDS = 2.0


def progress[Item](items: Sequence[Item], unit: str, shown: bool = True) -> Iterator[Item]:
    deadline = time.monotonic() + QUIET_SECONDS
    for done, item in enumerate(items):
        if shown and time.monotonic() > deadline:
            try:
                from tqdm import tqdm
            except ImportError:
                shown = False
            else:
                yield from tqdm(items[done:], initial=done, total=len(items), unit=unit, leave=False)
                return
        yield item
