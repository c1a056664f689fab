"""The index arithmetic that the package relies on. Throughout, the row -1 stands for none."""

from itertools import product
from typing import Any

import numpy as np


def pick(values: np.ndarray, rows: np.ndarray, missing: Any) -> np.ndarray:
    """`values[rows]`, with `missing` where a row is -1."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), missing, values.dtype)])[rows]


def marked(count: int, rows: np.ndarray) -> np.ndarray:
    """(count,) True at `rows`."""
    marks = np.zeros(count + 1, bool)
    marks[rows] = True
    return marks[:-1]


def pair_keys(i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """One number for each pair of rows, which sorts as the pairs do."""
    return (i.astype(np.int64) << 32) + j


def key_pairs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 32, keys & 0xFFFFFFFF


def strides(sides: np.ndarray) -> np.ndarray:
    """What to multiply a place by, for its index in a flattened array with these sides."""
    return np.cumprod([1, *sides[:0:-1]], dtype=np.int64)[::-1]


def counted(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """That many numbers from each start, end to end."""
    numbers = np.repeat(starts + lengths - np.cumsum(lengths, dtype=np.int64), lengths)
    numbers += np.arange(len(numbers))
    return numbers


def ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with starts[i] <= j < stops[i], as two arrays."""
    lengths = np.maximum(stops.astype(np.int64) - starts, 0)
    return np.repeat(np.arange(len(lengths)), lengths), counted(starts, lengths)


def rank_within(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row's place in its group, 0 for the highest score."""
    order = np.lexsort((-scores, groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def near_pairs(a: np.ndarray, b: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of points `a` and `b`, each (point, axis), at most `radius` apart. Linear, by a grid:
    importing scipy's KD-tree would take most jobs longer than all their searches do."""
    boxes = np.floor(np.concatenate([a, b]) / radius).astype(np.int64)
    boxes -= boxes.min(0, initial=0) - 1
    steps = strides(boxes.max(0, initial=0) + 2)
    keys_a, keys_b = np.split(boxes @ steps, [len(a)])
    order = np.argsort(keys_b, kind="stable")
    around = np.array(list(product((-1, 0, 1), repeat=a.shape[1] - 1))) @ steps[:-1]
    lines = (keys_a[:, None] + around).ravel()
    i, j = ranges(*np.searchsorted(keys_b[order], [lines - 1, lines + 2]))
    i, j = i // len(around), order[j]
    near = np.square(a[i] - b[j]).sum(1) <= radius**2
    return i[near], j[near]
