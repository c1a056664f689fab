"""Step 4: cut the movie into jobs (regions x time blocks), and each region into tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil, prod

import numpy as np

from celltrail.core.geometry import Geometry
from celltrail.core.params import TileParams

MIN_BLOCK = 16
"""Frames. Shorter blocks would spend too much of their time warming up."""
SLICES = 13.5
"""A tile has all slices of a stack. With more than these it is narrower, and holds as many voxels."""


@dataclass
class Region:
    tiles: (
        np.ndarray
    )  # (tile, 2 * axes) boxes of one size, in resampled pixels: all firsts, then all stops

    @property
    def window(self) -> tuple[slice, ...]:
        firsts, stops = np.split(self.tiles, 2, 1)
        return tuple(map(slice, firsts.min(0).tolist(), stops.max(0).tolist()))


def region_grid(shape: Sequence[int], params: TileParams) -> list[int]:
    """Regions along each axis. Like `blocks`, it needs only the file's header."""
    return [1] * (len(shape) - 2) + [ceil(side / params.region) for side in shape[-2:]]


def blocks(count: int, shape: Sequence[int], params: TileParams) -> list[range]:
    pixels = prod(shape) / prod(region_grid(shape, params))
    number = ceil(count / max(params.block * 1e6 / pixels, MIN_BLOCK))
    return [range(a, b) for a, b in pairwise(count * i // number for i in range(number + 1))]


def replayed(block: range, usable: np.ndarray, warm_up: int) -> tuple[list[int], int]:
    """The frames that a block's job runs, and the first that it reports: the last usable frame
    before the block, which it shares with the blocks before."""
    before = np.flatnonzero(usable[: block.start])[-warm_up - 1 :].tolist()
    return before + [t for t in block if usable[t]], before[-1] if before else block.start


def _spans(side: int, regions: int, index: int, size: int, overlap: int) -> list[tuple[int, int]]:
    first = max(0, side * index // regions - overlap // 2)
    last = min(side, ceil(side * (index + 1) / regions) + ceil(overlap / 2))
    count = max(1, ceil((last - first - overlap) / (size - overlap)))
    length = min(last - first, ceil((last - first + (count - 1) * overlap) / count))
    starts = np.linspace(first, last - length, count).round().astype(int).tolist()
    return [(start, start + length) for start in starts]


def tile(geometry: Geometry, params: TileParams) -> list[Region]:
    depth = geometry.resampled[:-2]
    size = round(params.size * min(SLICES / prod(depth), 1) ** 0.5)
    overlap = min(round(params.overlap * geometry.working_diameter), size * 3 // 4)
    grid, regions = region_grid(geometry.shape, params), []
    for index in product(*map(range, grid)):
        axes = [[(0, side)] for side in depth] + [
            _spans(side, count, i, size, overlap)
            for side, count, i in zip(geometry.resampled[-2:], grid[-2:], index[-2:], strict=True)
        ]
        regions.append(Region(np.array([np.ravel(spans, "F") for spans in product(*axes)])))
    return regions


@dataclass
class Plan:
    """Out of `tile`: how a movie's work is divided."""

    tiles: np.ndarray  # as in `Region`, region after region
    counts: np.ndarray  # (region,) of its tiles
    blocks: np.ndarray  # (block, 2): its first frame, and the one past its last

    @classmethod
    def of(cls, geometry: Geometry, count: int, params: TileParams) -> Plan:
        tiles = [region.tiles for region in tile(geometry, params)]
        spans = [[block.start, block.stop] for block in blocks(count, geometry.shape, params)]
        return cls(np.concatenate(tiles), np.array(list(map(len, tiles))), np.array(spans))

    @property
    def regions(self) -> list[Region]:
        return list(map(Region, np.split(self.tiles, np.cumsum(self.counts)[:-1])))
