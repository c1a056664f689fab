"""Cell masks as runs of pixels: a whole movie's fit in memory, and overlaps cost little."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise

import numpy as np

from celltrail.core.indexing import counted, key_pairs, pair_keys, ranges, strides

Place = np.ndarray | Sequence[int]
Layers = tuple[np.ndarray, np.ndarray] | None
"""A number for each mask of two sets. Only masks with the same number can meet."""


@dataclass
class Masks:
    runs: np.ndarray  # int16, mask after mask: the place on each leading axis, first x, last x + 1
    counts: np.ndarray  # (mask,) runs in each

    def __post_init__(self) -> None:
        self._stops = np.cumsum(self.counts, dtype=np.int64)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def axes(self) -> int:
        return self.runs.shape[1] - 1

    @classmethod
    def none(cls, axes: int) -> Masks:
        return cls(np.zeros((0, axes + 1), np.int16), np.zeros(0, np.int32))

    @classmethod
    def from_image(
        cls, labels: np.ndarray, origin: Place | None = None
    ) -> tuple[Masks, np.ndarray]:
        """The masks of a label image, and their labels in rising order: signed, whatever the image is."""
        flat, width = labels.ravel(), labels.shape[-1]
        changes = np.ones(flat.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
        changes[::width] = True
        edges = np.flatnonzero(changes)
        values = flat[edges[:-1]]
        kept = np.flatnonzero(values > 0)
        kept = kept[np.argsort(values[kept], kind="stable")]
        *lines, x = np.unravel_index(edges[kept], labels.shape)
        runs = np.stack([*lines, x, x + edges[kept + 1] - edges[kept]], 1)
        if origin is not None:
            runs += [*origin, origin[-1]]
        ids, counts = np.unique(values[kept], return_counts=True)
        return cls(runs.astype(np.int16), counts.astype(np.int32)), ids.astype(np.int64)

    @classmethod
    def from_pixels(cls, pixels: np.ndarray) -> Masks:
        """One mask, from at least one pixel (n, axis)."""
        low = pixels.min(0)
        image = np.zeros(pixels.max(0) - low + 1, np.uint8)
        image[tuple((pixels - low).T)] = 1
        return cls.from_image(image, low)[0]

    @classmethod
    def join(cls, parts: Sequence[Masks]) -> Masks:
        """Of at least one part."""
        runs = np.concatenate([part.runs for part in parts])
        return cls(runs, np.concatenate([part.counts for part in parts]))

    def take(self, which: np.ndarray | Sequence[int] | slice) -> Masks:
        stops, counts = self._stops[which], self.counts[which]
        return Masks(self.runs.take(counted(stops - counts, counts), axis=0), counts)

    def moved(self, shift: Place) -> Masks:
        """By a vector, for all or for each. The result may overlap itself, or leave the frame."""
        steps = np.broadcast_to(np.rint(shift), (len(self), self.axes))
        steps = steps[:, [*range(self.axes), -1]].astype(np.int16)
        return Masks(self.runs + np.repeat(steps, self.counts, axis=0), self.counts)

    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.counts)

    def pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's mask (n,) and place (n, axis)."""
        run, x = ranges(self.runs[:, -2], self.runs[:, -1])
        return self.owners()[run], np.column_stack([self.runs[run, :-2], x])

    def flat_pixels(self, shape: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's mask, and its index in a flattened frame."""
        starts, stops = self._spans(strides(np.array(shape)))
        return np.repeat(np.arange(len(self)), self.areas()), counted(starts, stops - starts)

    def paint(self, shape: Sequence[int], values: np.ndarray | None = None) -> np.ndarray:
        """A label image; by default of 1, 2, ... Later masks cover earlier ones."""
        values = np.arange(1, len(self) + 1, dtype=np.int32) if values is None else values
        image = np.zeros(shape, values.dtype)
        for part in self.batches():
            masks = self.take(part)
            starts, stops = masks._spans(strides(np.array(shape)))
            image.ravel()[counted(starts, stops - starts)] = np.repeat(values[part], masks.areas())
        return image

    def batches(self, runs: int = 200_000) -> Iterator[slice]:
        """Of about that many runs, so that a list of their pixels stays small."""
        cuts = np.searchsorted(self._stops, np.arange(runs, len(self.runs), runs)).tolist()
        return (slice(a, b) for a, b in pairwise([0, *cuts, len(self)]))

    def sections(self) -> tuple[Masks, np.ndarray, np.ndarray]:
        """Of masks with depth: a mask for each slice of each, its row, and its slice."""
        keys = pair_keys(self.owners(), self.runs[:, 0])
        found, counts = np.unique(keys, return_counts=True)
        parts = Masks(self.runs[np.argsort(keys, kind="stable")], counts.astype(np.int32))
        return parts, *key_pairs(found)

    def from_above(self) -> Masks:
        """Without any z. A pixel is then listed once for each slice that has it."""
        return Masks(self.runs[:, -3:], self.counts)

    def _reduce(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        return operation.reduceat(values, self._stops - self.counts) if len(self) else values

    def areas(self) -> np.ndarray:
        return self._reduce(np.add, (self.runs[:, -1] - self.runs[:, -2]).astype(np.int64))

    def boxes(self) -> np.ndarray:
        """(mask, 2, axis): the first pixel, and the one past the last."""
        low, high = self._reduce(np.minimum, self.runs), self._reduce(np.maximum, self.runs)
        stops = np.column_stack([high[:, :-2] + 1, high[:, -1]])
        return np.stack([low[:, :-1], stops], 1).astype(np.int64)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Centres (mask, axis), and covariances (mask, axis, axis), in pixels."""
        *lines, first, stop = self.runs.T.astype(np.float64)
        n, middle, area = stop - first, [*lines, (first + stop - 1) / 2], self.areas()
        centres = np.stack([self._reduce(np.add, x * n) / area for x in middle], 1)
        squares = np.empty((len(self), self.axes, self.axes))
        for i, j in combinations_with_replacement(range(self.axes), 2):
            term = middle[i] * middle[j] + ((n * n - 1) / 12 if i == self.axes - 1 else 0)
            squares[:, i, j] = squares[:, j, i] = self._reduce(np.add, term * n) / area
        return centres, squares - centres[:, :, None] * centres[:, None]

    def areas_within(self, box: np.ndarray) -> np.ndarray:
        """Each mask's pixels in a box (2, axis)."""
        (*low, left), (*high, right) = box
        lengths = np.minimum(self.runs[:, -1], right) - np.maximum(self.runs[:, -2], left)
        inside = ((self.runs[:, :-2] >= low) & (self.runs[:, :-2] < high)).all(1)
        return np.bincount(self.owners(), lengths.clip(0) * inside, len(self))

    def _spans(
        self, steps: np.ndarray, starts: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The runs' ends in a flattened frame with these strides, which for each mask `starts` there."""
        line = sum(self.runs[:, i] * step for i, step in enumerate(steps[:-1]))
        if starts is not None:
            line += np.repeat(starts, self.counts)
        return line + self.runs[:, -2], line + self.runs[:, -1]

    def overlaps(
        self, others: Masks, layers: Layers = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(mine, theirs, pixels shared) for each pair that meets. Mine must not overlap each other."""
        # A cube that holds both sets, wherever they were moved to.
        side = 2 * max(int(np.abs(masks.runs).max(initial=0)) for masks in (self, others)) + 2
        layer, *steps = strides(np.full(self.axes + 1, side))
        own, their = (n * layer for n in layers) if layers else (None, None)
        starts, stops = self._spans(np.array(steps), own)
        first, last = others._spans(np.array(steps), their)
        order = np.argsort(starts)
        starts, stops = starts[order], stops[order]
        theirs, mine = ranges(np.searchsorted(stops, first, "right"), np.searchsorted(starts, last))
        shared = np.minimum(stops[mine], last[theirs]) - np.maximum(starts[mine], first[theirs])
        keys = pair_keys(self.owners()[order[mine]], others.owners()[theirs])
        keys, pair = np.unique(keys, return_inverse=True)
        return *key_pairs(keys), np.bincount(pair, shared, len(keys))

    def best_match(self, others: Masks, least: float) -> np.ndarray:
        """For each of `others`, my mask that shares most pixels with it, or -1 where they share no
        more than the fraction `least` of the smaller."""
        mine, theirs, shared = self.overlaps(others)
        enough = np.flatnonzero(
            shared > least * np.minimum(self.areas()[mine], others.areas()[theirs])
        )
        enough = enough[np.argsort(shared[enough], kind="stable")]
        match = np.full(len(others), -1)
        match[theirs[enough]] = mine[enough]
        return match
