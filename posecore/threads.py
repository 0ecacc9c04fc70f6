"""Spreading kernels that release the GIL over the processor's cores."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[object]:
    """BLAS keeps to its caller's thread. On small products its own only wait for each other, above all under load."""
    return _libraries().limit(limits=1, user_api="blas")


@contextmanager
def all_cores() -> Iterator[ThreadPoolExecutor]:
    """A thread for each core."""
    with serial_blas():
        pool = ThreadPoolExecutor(CORES)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
