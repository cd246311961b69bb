"""When `engine="auto"` uses Numba.

Numba costs about a second to start in each process, and several more on its first use on a machine.
`auto` keeps a bill of the time that NumPy's work is estimated to have taken in this process, and
switches once that bill, with the job at hand, exceeds the cost of starting.
"""

import os
import sys
import zlib
from functools import cache
from pathlib import Path

from gbdt.optional import require

MAX_THREADS = 32
START_SECONDS = 0.8
COMPILE_SECONDS = 4.0
SMALL_CELLS = 10_000  # a smaller table is an example: only a long run of them is worth any wait
SMALL_SECONDS = 10.0
PACKAGE = Path(__file__).parent.parent
COMPILED_FROM = ("*.py", "fast/*.py", "techniques/*.py", "prediction/*.py")

_bill = 0.0
_started: set[str] = set()


def use_numba(engine: str, job: str, cells: int, seconds: float, seconds_ahead: float = 0.0) -> bool:
    """Decide for work that would take NumPy `seconds`, with `seconds_ahead` more of it planned.

    `job` is the name of its main kernel, since training and prediction are compiled separately.
    """
    global _bill
    if engine == "numpy" or job in _started:
        return engine != "numpy"
    if engine == "numba":
        require("numba", 'engine="numba"')
    else:
        _bill += seconds
        due = _bill + seconds_ahead * (cells >= SMALL_CELLS)
        start = START_SECONDS / 4 if _started else SMALL_SECONDS if cells < SMALL_CELLS else START_SECONDS
        if due < start or (due < COMPILE_SECONDS and not _is_cached(job)) or not _numba_works():
            return False
        _bill = 0.0
    _started.add(job)
    return True


def thread_count(num_threads: int) -> int:
    """`num_threads`, or by default OMP_NUM_THREADS, which joblib and Dask set; never more than the cores."""
    cores = os.process_cpu_count() or 1
    if num_threads <= 0:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        num_threads = int(limit) if limit.isdigit() and int(limit) else cores
    return min(num_threads, cores, MAX_THREADS)


@cache
def source_key() -> str:
    """Numba's disk cache notices edits only in a kernel's own file, so kernels carry this in their names."""
    files = sorted(file for pattern in COMPILED_FROM for file in PACKAGE.glob(pattern))
    return f"{zlib.crc32(b''.join(file.read_bytes() for file in files)):08x}"


@cache
def _numba_works() -> bool:
    try:
        return not require("numba", "the fast engine").config.DISABLE_JIT
    except ImportError:
        return False


@cache
def _is_cached(kernel: str) -> bool:
    """Look where Numba keeps its cache: the folder in NUMBA_CACHE_DIR, else beside the source or in ~/.cache."""
    name = f"*{kernel}_{source_key()}*.py{sys.version_info[0]}{sys.version_info[1]}*.nbi"
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return any(Path(folder).glob(f"fast_*/{name}"))
    user = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "numba")
    return any(PACKAGE.glob(f"fast/__pycache__/{name}")) or any(user.glob(f"fast_*/{name}"))
