"""Work on the next few frames while this one is used."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def map_ahead[A, B](function: Callable[[A], B], items: Iterable[A], threads: int) -> Iterator[B]:
    """Like `map`, in order, with only a few results in memory."""
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items, buffersize=threads)
