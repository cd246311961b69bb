"""Threads that take a job in under a microsecond, and are safe after `fork` and beside other threads.

A split is a few jobs of some microseconds each. A pool from the standard library takes longer than
that to hand one over, and Numba's `prange` is unsafe either across `fork` or across threads. So a
worker here is an ordinary Python thread that, while jobs keep coming, polls a shared *board* from
compiled code, and otherwise sleeps.

The caller posts one part of the job for each worker, does part 0, and then takes back any part that
is still waiting. It therefore never depends on a worker: one that is asleep, busy with another
caller, or lost in a fork costs speed and nothing else.
"""

import atexit
import ctypes
import os
import sys
import threading
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gbdt.arrays import Array
from gbdt.fast.runtime.choice import MAX_THREADS
from gbdt.fast.runtime.compiler import helper, kernel
from gbdt.fast.runtime.intrinsics import I64, atomic_load, atomic_store, call_address, compare_and_swap, pause
from gbdt.fast.thresholds import PART_NANOSECONDS

# The board has a 128-byte line for each worker. Line 0 is shared.
LINE = 16
# The cells of line 0:
OWNED = 0
YIELD = 1
CLOSING = 2
# The cells of a worker's line:
STATE = 0
FUNCTION = 1
ARGUMENTS = 2
PARTS = 3
# A worker's states:
IDLE = 0
POSTED = 1
TAKEN = 2
POLLS_BEFORE_YIELD = 2**10  # about 20 microseconds
POLLS_BEFORE_SLEEP = 2**18  # about 5 milliseconds


@helper
def share(length: int, part: int, parts: int) -> tuple[int, int]:
    """The range that is this part's."""
    return length * part // parts, length * (part + 1) // parts


@helper
def _run(board: Array, function: int, arguments: int, parts: int) -> None:
    if parts == 1 or not compare_and_swap(board, OWNED, 0, 1):
        for part in range(parts):
            call_address(function, (arguments, part, parts))
        return
    for part in range(1, parts):
        line = part * LINE
        board[line + FUNCTION] = function
        board[line + ARGUMENTS] = arguments
        board[line + PARTS] = parts
        atomic_store(board, line + STATE, POSTED)
    for part in range(parts):
        if part == 0 or compare_and_swap(board, part * LINE + STATE, POSTED, IDLE):
            call_address(function, (arguments, part, parts))
    for part in range(1, parts):
        polls = 0
        while atomic_load(board, part * LINE + STATE) != IDLE:
            polls += 1
            pause()
            if polls % POLLS_BEFORE_YIELD == 0:
                call_address(board[YIELD], ())
    atomic_store(board, OWNED, 0)


@kernel
def _serve(board: Array, part: int) -> None:
    line = part * LINE
    polls = 0
    while polls < POLLS_BEFORE_SLEEP:
        polls += 1
        pause()
        if atomic_load(board, line + STATE) == POSTED and compare_and_swap(board, line + STATE, POSTED, TAKEN):
            call_address(board[line + FUNCTION], (board[line + ARGUMENTS], part, board[line + PARTS]))
            atomic_store(board, line + STATE, IDLE)
            polls = 0
        elif polls % POLLS_BEFORE_YIELD == 0:
            call_address(board[YIELD], ())  # with more threads than cores, let one with work have this core
            if atomic_load(board, CLOSING):
                return


def in_parts(function: Any, **options: Any) -> Any:
    """Turn `function(part, parts, a, b, ...)` into `run(board, parts, (a, b, ...))`, for use in a kernel."""
    task = helper(function, **options)

    @intrinsic
    def run(typing: Any, board: Any, parts: Any, arguments: Any) -> Any:
        task_types = (types.int64, types.int64, *arguments)
        run_types = (board, types.int64, types.int64, types.int64)
        task.compile(task_types)
        _run.compile(run_types)
        compiled_task = task.overloads[task_types]
        compiled_run = _run.overloads[run_types]

        def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
            context.add_linking_libs([compiled_task.library, compiled_run.library])
            # The arguments stay on the caller's stack, and a small C function unpacks them for each part.
            stored = cgutils.alloca_once_value(builder, args[2])
            kind = ir.FunctionType(ir.VoidType(), [I64] * 3)
            entry = ir.Function(builder.module, kind, builder.module.get_unique_name("entry"))
            entry.linkage = "internal"
            inner = ir.IRBuilder(entry.append_basic_block())
            values = cgutils.unpack_tuple(inner, inner.load(inner.inttoptr(entry.args[0], stored.type)))
            callee = context.declare_function(builder.module, compiled_task.fndesc)
            context.call_conv.call_function(inner, callee, types.none, task_types, [*entry.args[1:], *values])
            inner.ret_void()
            job = [args[0], builder.ptrtoint(entry, I64), builder.ptrtoint(stored, I64), args[1]]
            context.call_internal(builder, compiled_run.fndesc, compiled_run.signature, job)

        return types.void(board, types.int64, arguments), build

    return run


class Team:
    """The process's workers."""

    def __init__(self) -> None:
        self.board = np.zeros(MAX_THREADS * LINE, np.int64)
        if sys.platform == "win32":
            give_way = ctypes.windll.kernel32.SwitchToThread
        else:
            give_way = ctypes.CDLL(None).sched_yield
        self.board[YIELD] = ctypes.cast(give_way, ctypes.c_void_p).value or 0
        self.forget_workers()

    def forget_workers(self) -> None:
        self.board[OWNED] = self.board[LINE:] = 0
        self.workers: list[tuple[threading.Thread, threading.Event]] = []
        self.lock = threading.Lock()
        self.awake = 1  # parts below this have a thread that is polling

    def parts(self, nanoseconds: float, threads: int) -> int:
        """How many ways to divide a job of this length. Wakes the workers for it."""
        parts = threads if nanoseconds >= PART_NANOSECONDS * threads else int(nanoseconds) // PART_NANOSECONDS or 1
        if parts > self.awake:
            self.wake(parts)
        return parts

    def wake(self, parts: int) -> None:
        with self.lock:
            while len(self.workers) < parts - 1:
                # Compile here: a fork must not find a worker holding Numba's compiler lock.
                _serve.compile((types.int64[::1], types.int64))
                alarm = threading.Event()
                thread = threading.Thread(target=self.work, args=(len(self.workers) + 1, alarm), daemon=True)
                thread.start()
                self.workers.append((thread, alarm))
            self.awake = parts
            for _, alarm in self.workers[: parts - 1]:
                alarm.set()

    def work(self, part: int, alarm: threading.Event) -> None:
        while alarm.wait() and not self.board[CLOSING]:
            _serve(self.board, part)
            with self.lock:
                if not self.board[CLOSING]:
                    alarm.clear()
                self.awake = min(self.awake, part)

    def close(self) -> None:
        """At exit, before the compiled code that the workers are running is freed."""
        with self.lock:
            self.board[CLOSING] = 1
        for thread, alarm in self.workers:
            alarm.set()
            thread.join()


TEAM = Team()
atexit.register(TEAM.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=TEAM.forget_workers)
