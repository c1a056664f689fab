"""Tables as columns of numpy arrays. The stages avoid pandas, which is slow to import."""

from collections.abc import Sequence

import numpy as np

Table = dict[str, np.ndarray]


def take(table: Table, rows: np.ndarray | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def stack(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
