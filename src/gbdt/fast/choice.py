"""When `engine="auto"` uses Numba.

Numba costs about a second to start in each process, and several more on its first use on a machine.
`auto` keeps a bill of the time that NumPy's work is estimated to have taken in this process, and
switches once that bill, with the job at hand, exceeds the cost of starting.

If Numba fails, whether in loading, in compiling or in reading its cache, `auto` does that job again on
NumPy and stays there. The model cannot tell.
"""

import os
import sys
import traceback
import zlib
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from pathlib import Path

from gbdt.alerts import warn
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
_failures: list[str] = []


def use_numba(engine: str, job: str, cells: int, seconds: float, seconds_ahead: float = 0.0) -> bool:
    """Decide for work that would take NumPy `seconds`, with `seconds_ahead` more of it planned.

    `job` is the name of its main kernel, since training and prediction are compiled separately.
    """
    global _bill
    if engine == "auto" and _failures:
        _warn_once()
        return False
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


def has_failed() -> bool:
    return bool(_failures)


def note_failure(error: Exception) -> bool:
    """Was this error Numba's? It was if the last of our code that it passed through is the engine's."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    ours = [name for name in modules if name.startswith("gbdt.")]
    if ours[-1] == __name__ or not ours[-1].startswith("gbdt.fast.") or isinstance(error, MemoryError):
        return False
    _failures.append(repr(error))
    return True


def with_fallback[**Arguments, Result](job: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a job that chooses its own engine and can be done again. Under `engine="numba"` it just fails twice."""

    @wraps(job)
    def attempt(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return job(*args, **kwargs)
        except Exception as error:
            if not note_failure(error):
                raise
        return job(*args, **kwargs)

    return attempt


@cache
def _warn_once() -> None:
    warn(
        f"Numba failed, so gbdt carries on with NumPy, more slowly but with the same results: {_failures[0]:.200}. "
        f"If its cache is damaged, delete the .nbi and .nbc files in NUMBA_CACHE_DIR or under {PACKAGE}"
    )


def thread_count(num_threads: int) -> int:
    """Never more than the cores. 0 and -1 mean all that we may use, and -2 all but one, as in scikit-learn."""
    cores = os.process_cpu_count() or 1
    if num_threads <= 0:
        limit = os.environ.get("OMP_NUM_THREADS", "")  # joblib and Dask set it in their workers
        allowed = min(int(limit), cores) if limit.isdigit() and int(limit) else cores
        num_threads = max(allowed + min(num_threads + 1, 0), 1)
    return min(num_threads, cores, MAX_THREADS)


@cache
def source_key() -> str:
    """Numba's disk cache notices edits only in a kernel's own file, so kernels carry this in their names."""
    files = sorted(file for pattern in COMPILED_FROM for file in PACKAGE.glob(pattern))
    return f"{zlib.crc32(b''.join(file.read_bytes() for file in files)):08x}"


@cache
def _numba_works() -> bool:
    try:
        return not import_module("numba").config.DISABLE_JIT
    except Exception as error:
        if not (isinstance(error, ModuleNotFoundError) and error.name == "numba"):  # it is optional
            _failures.append(repr(error))
            _warn_once()
        return False


@cache
def _is_cached(kernel: str) -> bool:
    """Look where Numba keeps its cache: the folder in NUMBA_CACHE_DIR, else beside the source or in ~/.cache."""
    name = f"*{kernel}_{source_key()}*.py{sys.version_info[0]}{sys.version_info[1]}*.nbi"
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return any(Path(folder).glob(f"fast_*/{name}"))
    user = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "numba")
    return any(PACKAGE.glob(f"fast/__pycache__/{name}")) or any(user.glob(f"fast_*/{name}"))
