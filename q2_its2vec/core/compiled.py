"""How kernels are compiled, and how threads share them."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def kernel(function: Function) -> Function:
    """Compile a function once, keep it on disk, and run it without the GIL."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    # numba raises where no folder is writable; each process then compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
        # numba watches only the kernel's own file, but compiles in constants and code of others.
        compiled._cache._cache_file._source_stamp = _source_digest()
    return cast(Function, compiled)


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
