"""The largest jobs that are accepted. Past these, an error comes before the memory is asked for."""

MAX_ROWS = 2**31 - 1
MAX_FEATURES = 2**22
MAX_SCORES = 2**31  # rows × classes
MAX_HISTOGRAM_BINS = 2**29  # bins of all features × leaves of a tree: 16 GiB of histograms
MAX_UNPACKED_CELLS = 2**28  # rows × features of a sparse table under a `histogram` part of your own
MAX_CATEGORY_CODE = 2**17 - 1  # larger numbers are renumbered, since a model file spends a bit on every code
MAX_PAGE_FRAMES = 3000  # in `run.to_html`, at about 50 kB each


def check_limit(size: int, limit: int, what: str, remedy: str) -> None:
    if size > limit:
        raise ValueError(f"{what}: {size:,} is over the limit of {limit:,}. {remedy}")
