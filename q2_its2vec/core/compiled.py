"""How kernels are compiled, and how threads share them."""

import gc
import hashlib
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# In a kernel each width of an argument, and each literal value, has the callee compiled anew.
int64: Callable[[Any], int] = cast(Any, np.int64)
boolean: Callable[[Any], bool] = cast(Any, np.bool_)

log = logging.getLogger(__name__)


class _Compiling(event.Listener):
    """Says why a first use takes long, and pauses the garbage collector, which slows numba.

    numba compiles under one lock, so the events of two threads never mix.
    """

    has_spoken, depth, was_collecting = False, 0, False

    def on_start(self, compiling: Any) -> None:
        if not self.depth and compiling.data["dispatcher"].__module__.startswith("q2_its2vec"):
            if not self.has_spoken:
                log.info(
                    "Compiling for this processor. Only a first use takes these extra seconds."
                )
            self.has_spoken, self.was_collecting = True, gc.isenabled()
            gc.disable()
        self.depth += 1

    def on_end(self, compiling: Any) -> None:
        self.depth -= 1
        if not self.depth and self.was_collecting:
            self.was_collecting = False
            gc.enable()


event.register("numba:compile", _Compiling())


@cache
def _source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _cached(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    # numba raises where no folder is writable; each process then compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
        # numba watches only the kernel's own file, but compiles in constants and code of others.
        compiled._cache._cache_file._source_stamp = _source_digest()
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function once, keep it on disk, and run it without the GIL."""
    return _cached(function, _nrt=True)


def in_place(function: Function) -> Function:
    """A kernel that makes and returns no array. It counts no references, which are slow."""
    return _cached(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a small function into the kernels that call it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def map_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int
) -> Iterator[Result]:
    """Yield the results in order, reading only a few items ahead, so that streams stay streams."""
    if n_jobs == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(n_jobs)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * n_jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
