"""Settings of the whole process, which annzplus changes only while it needs them."""

import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

# Apple's Accelerate reads this as it is loaded, and threadpoolctl cannot limit it afterwards.
ONE_ACCELERATE_THREAD = {"VECLIB_MAXIMUM_THREADS": "1"}
ONE_THREAD = ONE_ACCELERATE_THREAD | dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)


class SharedContext:
    """A context that the first thread to come enters, and the last to go leaves.

    If each thread saved and restored a setting itself, one would save another's change and
    restore that for good.
    """

    def __init__(self, context: Callable[[], AbstractContextManager[object]]) -> None:
        self._context, self._stack = context, ExitStack()
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._stack.enter_context(self._context())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stack.close()


no_warnings = SharedContext(lambda: warnings.catch_warnings(action="ignore"))


def keep_freed_memory() -> None:
    """Let each block of rows reuse the last one's pages, which saves a tenth of the time.

    glibc hands free memory back to the system at twice the largest block that was ever freed (see
    mallopt). This cannot be undone, so only annzplus's own commands and jobs call it.
    """
    bytes(30 * 2**20)
