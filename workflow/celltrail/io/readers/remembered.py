"""Lets a process list a plate once for all its wells."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

_calls: ContextVar[Callable[..., Any] | None] = ContextVar("calls", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Within it, files are taken not to change."""
    token = _calls.set(lru_cache(4)(lambda function, *arguments: function(*arguments)))
    try:
        yield
    finally:
        _calls.reset(token)


def remembered[T](function: Callable[..., T], *arguments: Any) -> T:
    call = _calls.get()
    return call(function, *arguments) if call else function(*arguments)
