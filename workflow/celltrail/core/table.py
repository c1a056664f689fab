"""Tables as columns of numpy arrays. The stages avoid pandas, which is slow to import."""

from collections.abc import Sequence

import numpy as np

from celltrail.core.indexing import key_pairs, pair_keys

Table = dict[str, np.ndarray]


def take(table: Table, rows: np.ndarray | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def stack(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def group_medians(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """For groups numbered from 0. NaN is passed over, and is the median of none."""
    if values.dtype.kind == "f" or values.itemsize > 4:
        known = np.isfinite(values)
        groups, values = groups[known], values[known]
        ordered = values[np.lexsort((values, groups))]
    else:  # pixels, for which one sort of pairs is several times quicker
        lowest = np.iinfo(values.dtype).min
        ordered = (
            key_pairs(np.sort(pair_keys(groups, values.astype(np.int64) - lowest)))[1] + lowest
        )
    ordered, sizes = np.r_[ordered, np.nan], np.bincount(groups, minlength=count)
    firsts = np.cumsum(sizes) - sizes
    return np.where(
        sizes, (ordered[firsts + (sizes - 1) // 2] + ordered[firsts + sizes // 2]) / 2, np.nan
    )
