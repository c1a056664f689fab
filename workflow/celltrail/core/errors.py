"""The one exception that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A fault in the user's files or settings; the message says where, why and what to do."""


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Name the file when a library fails on it. Each has its own exceptions for damaged files."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"{where} cannot be read; it may be truncated or not an image ({error})."
        ) from error
