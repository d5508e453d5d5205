"""One BLAS thread: small products gain nothing from more, and their rounding would change."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from threadpoolctl import OpenBLASController, get_cached_controller

from annzplus.process import SharedContext

_limited = ContextVar("limited", default=False)


@contextmanager
def _limit_pools() -> Iterator[None]:
    """Limit the libraries that have one pool of threads for the whole process."""
    # threadpoolctl heeds only the thread that set the last limit, unless that is cleared.
    OpenBLASController.clear_controlling_thread(force=True)
    limit = get_cached_controller().select(threading_layer="pthreads").limit(limits=1)
    try:
        yield
    finally:
        OpenBLASController.clear_controlling_thread(force=True)
        limit.restore_original_limits()
        OpenBLASController.clear_controlling_thread()


_pools = SharedContext(_limit_pools)


@contextmanager
def one_thread() -> Iterator[None]:
    """For a block, or as a decorator. Inside another such block it costs nothing."""
    if _limited.get():
        yield
        return
    token = _limited.set(True)
    try:
        # MKL and OpenMP have a limit for each calling thread.
        with _pools, get_cached_controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limited.reset(token)
