"""One BLAS thread: small products gain nothing from more, and their rounding would change."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> Any:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """For a block, or as a decorator."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
