"""When `engine="auto"` uses Numba.

Numba costs about a second to start in each process, and several more on its first use on a machine.
`auto` keeps a bill of the time that NumPy's work is estimated to have taken in this process, and
switches once that bill, with the job at hand, exceeds the cost of starting.

If Numba fails, whether in loading, in compiling or in reading its cache, `auto` takes that step on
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
from typing import Any

from gbdt.alerts import warn
from gbdt.fast import thresholds
from gbdt.optional import require

MAX_THREADS = 32
PACKAGE = Path(__file__).parents[2]
COMPILED_FROM = ("*.py", "fast/**/*.py", "fine_print/*.py", "techniques/*.py", "prediction/*.py")

_bill = 0.0
_started: set[str] = set()
_failures: list[str] = []


def use_numba(engine: str, job: str, cells: int, seconds: float, seconds_ahead: float = 0.0) -> bool:
    """Decide for work that would take NumPy `seconds`, with `seconds_ahead` more of it planned.

    `job` is the name of its main kernel, since training and prediction are compiled separately.
    """
    global _bill
    if engine == "auto" and _failures:
        return False
    if engine == "numpy" or job in _started:
        return engine != "numpy"
    if engine == "numba":
        require("numba", 'engine="numba"')
    else:
        _bill += seconds
        is_small = cells < thresholds.SMALL_CELLS
        due = _bill if is_small else _bill + seconds_ahead
        start = thresholds.SMALL_SECONDS if is_small else thresholds.START_SECONDS
        if _started:  # it is imported already
            start = thresholds.START_SECONDS / 4
        if due < start or (due < thresholds.COMPILE_SECONDS and not _is_cached(job)) or not _numba_works():
            return False
        _bill = 0.0
    _started.add(job)
    return True


def note_failure(error: Exception) -> bool:
    """Was this error Numba's? It was if the last of our code that it passed through is in `gbdt.fast`."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    ours = [name for name in modules if name.startswith("gbdt.")]
    if not ours[-1].startswith("gbdt.fast.") or isinstance(error, MemoryError):
        return False
    _failures.append(repr(error))
    _warn_once()
    return True


def load(name: str, engine: str) -> Any:
    """One of our modules that needs Numba, or None under `auto` if it cannot be imported."""
    try:
        return _imported(name)
    except Exception as error:
        if engine == "auto" and note_failure(error):
            return None
        raise


_imported = cache(import_module)


def or_numpy(plain: type, name: str = "") -> Callable[[Any], Any]:
    """For a method that calls kernels. If Numba fails, its object becomes a `plain` one, whose method does the job.

    A kernel fails when it is compiled or loaded, before it has changed anything.
    """

    def guarded(twin: Any) -> Any:
        @wraps(twin)
        def attempt(self: Any, *arguments: Any) -> Any:
            try:
                return twin(self, *arguments)
            except Exception as error:
                if not (self.may_fall_back and note_failure(error)):
                    raise
            self.__class__ = plain
            return getattr(self, name or twin.__name__)(*arguments)

        return attempt

    return guarded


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
        return any(Path(folder).glob(f"kernels_*/{name}"))
    user = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "numba")
    return any(PACKAGE.glob(f"fast/kernels/__pycache__/{name}")) or any(user.glob(f"kernels_*/{name}"))
