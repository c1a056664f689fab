"""Movies for the linker to learn from: more ways to move, divide and vanish than the network needs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from celltrail.core.geometry import ball_area
from celltrail.core.indexing import near_pairs
from celltrail.core.masks import Masks
from celltrail.training.simulate import Simulation, births_among
from celltrail.training.simulate.filters import log_uniform
from celltrail.training.simulate.geometry import draw
from celltrail.training.simulate.optics import Microscope, Modality
from celltrail.training.simulate.world import Culture, Kind, bends, live, outlines, random_culture

MOST_CELLS = 1100
"""A movie ends early once it has shown this many."""


def _culture(
    rng: np.random.Generator, kind: Kind, diameter: float, every: int, frames: int
) -> Culture:
    """For a movie that shows one step of `every`."""
    u, culture = rng.uniform, random_culture(rng, kind, diameter)
    fast = kind in ("rod", "bud", "sheet")
    cycle = log_uniform(rng, 5, 30) if fast else log_uniform(rng, 9, 90) if u() < 0.88 else 1e4
    culture = replace(
        culture,
        cycle=cycle * every,
        mitosis=min(culture.mitosis * every ** u(), cycle * every / 6),
        size_spread=culture.size_spread * u(0.5, 1.3),
        separation=u(0.55, 2.1 if u() < 0.4 else 1.3),
        condensing=culture.condensing * (u() < 0.85),
        death=log_uniform(rng, 0.0002, 0.01) / every * (kind not in ("rod", "bud") and u() < 0.5),
    )
    if kind == "sheet" and u() < 0.75:  # a tissue that sheds about as many cells as it gains
        death = u(0.75, 1.1) / max(culture.cycle - 5, 3)
        return replace(
            culture,
            packed=False,
            colonies=0,
            cover=u(1.1, 1.5),
            spacing=u(0.72, 0.85),
            death=death,
            condensing=culture.condensing * (u() < 0.4),
            speed=log_uniform(rng, 0.01, 0.1) / every**0.5,
        )
    # Thin enough at first to leave room for what grows.
    cover = min(culture.cover, (0.9 if fast else 0.7) / 2 ** (frames / cycle))
    hasty = not culture.packed and not fast and cover < 0.15 and u() < 0.25
    return replace(
        culture, cover=max(cover, 0.012), speed=culture.speed * (u(1.3, 2.4) if hasty else 1)
    )


def _carried(
    rng: np.random.Generator, frames: Iterator[np.ndarray], diameter: float
) -> Iterator[np.ndarray]:
    """The cells, moved by a flow that bends the whole field, and perhaps by a steady stream."""
    u = rng.uniform
    waves = rng.normal(0, u(0.1, 0.35) / diameter, (2, 6))
    phases, pace = u(0, 2 * np.pi, 6), rng.normal(0, log_uniform(rng, 0.05, 1), 6)
    ways = rng.normal(0, 0.11, (6, 2)) / np.linalg.norm(waves, axis=0).clip(0.1 / diameter)[:, None]
    ways *= u() * (u() < 0.45)
    stream = rng.normal(0, 0.04 * diameter, 2) * (u() < 0.2)
    for t, cells in enumerate(frames):
        cells["centre"] += np.sin(cells["centre"] @ waves + phases + pace * t) @ ways + stream * t
        yield cells


def _thrown(
    rng: np.random.Generator, frames: Iterator[np.ndarray], culture: Culture
) -> Iterator[np.ndarray]:
    """With divisions that are lopsided: where there is room, one daughter may stay in her mother's place.
    Now and then a cell leaps, most often as it rounds up to divide."""
    leap = rng.uniform(0, 0.5) * culture.diameter * (culture.cover < 0.6 and not culture.packed)
    lean = rng.uniform(0, 1.3) * (rng.random() < 0.6) * (1 if culture.kind == "nucleus" else 0.25)
    offsets: dict[int, np.ndarray] = {}
    seen = set[int]()
    for cells in frames:
        offsets = {track: 0.93 * offset for track, offset in offsets.items()}
        mitotic = np.minimum(cells["age"], cells["left"]) <= 2 + culture.mitosis
        for track in cells["track"][rng.random(len(cells)) < 0.006 + 0.12 * mitotic].tolist():
            offsets[track] = offsets.get(track, 0) + rng.normal(0, leap, 2) * (track in seen)
        new = cells[(cells["parent"] > 0) & ~np.isin(cells["track"], list(seen))]
        seen = set(cells["track"].tolist())
        for mother in np.unique(new["parent"]):
            pair = new[new["parent"] == mother]
            way = (pair["centre"][0] - pair["centre"][-1]) * rng.uniform(-0.5, 0.5)
            offset = lean * (way + rng.normal(0, 0.1 * culture.diameter, 2))
            offsets |= dict.fromkeys(pair["track"].tolist(), offset)
        cells["centre"] += np.reshape(
            [offsets.get(t, (0, 0)) for t in cells["track"].tolist()], (-1, 2)
        )
        yield cells


class _Outliner:
    """Another program's habits: outlines that are each a little off, and more so in mitosis, or all
    discs of one size; and no cells under some area."""

    def __init__(
        self, rng: np.random.Generator, culture: Culture, shape: tuple[int, int], every: int
    ) -> None:
        u, self.rng, self.culture, self.shape, self.every = rng.uniform, rng, culture, shape, every
        self.jitter = (
            log_uniform(rng, 0.03, 0.13) if culture.cover > 1 else log_uniform(rng, 0.004, 0.1)
        )
        self.in_mitosis = u(0, 0.3) * (u() < 0.6) * (culture.kind not in ("rod", "bud"))
        self.spots = culture.kind in ("nucleus", "round") and u() < 0.16
        self.disc = culture.diameter * u(0.3, 0.6)
        self.evenness = u(0, 0.8) * (u() < 0.5) * (culture.kind not in ("rod", "bud"))
        self.least = (
            u(0, 0.06 if culture.kind == "bud" else 0.3)
            * ball_area(culture.diameter)
            * (not self.spots and u() < 0.5)
        )

    def look(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rng, culture, count = self.rng, self.culture, len(cells)
        mitotic = np.minimum(cells["age"] + 1, cells["left"]) <= self.every
        radius = cells["radius"] * (cells["size"] / cells["radius"]) ** self.evenness
        error = rng.standard_t(4, count) * (0.8 * self.jitter + 0.8 * self.in_mitosis * mitotic)
        radius *= np.exp(error.clip(-0.8, 0.45))
        if culture.cover > 1:  # no holes, and cells shrink as they leave the sheet
            radius *= 1.7 * np.where(cells["dying"], (cells["left"] / 4) ** 0.15, 1)
        centre = cells["centre"] + rng.normal(0, self.jitter * culture.diameter / 3, (count, 2))
        stretch, contour, bend = (
            cells["stretch"].copy(),
            outlines(cells, culture),
            bends(cells, culture),
        )
        if self.spots:
            radius[:], stretch[:], contour[:], bend[:] = self.disc, 1, 1, 0
            centre = np.rint(centre)
        owner = draw(
            self.shape,
            centre,
            cells["angle"].copy(),
            radius,
            stretch,
            contour,
            bend,
            culture.kind == "rod",
        )[0]
        large = np.bincount(owner.ravel(), minlength=count + 1) >= self.least
        return np.zeros((0, 0)), (np.r_[0, cells["track"]] * large).astype(np.int32)[owner]


def random_movie(
    rng: np.random.Generator,
    kind: Kind,
    modality: Modality | None,
    diameter: float,
    frames: int,
    side: int,
) -> Simulation:
    """Without a modality its images are empty, and its tracks are outlines made by another program."""
    shape = side, side
    every = int(rng.choice([1, 1, 1, 2, 3]) + (kind in ("rod", "sheet")))
    culture, births, rim = _culture(rng, kind, diameter, every, frames), {}, round(1.5 * diameter)

    def shown() -> Iterator[np.ndarray]:
        for step, cells in enumerate(live(rng, culture, (side + 2 * rim,) * 2)):
            births.update(births_among(cells, -(-step // every)))
            if step % every == 0:
                cells["centre"] -= rim
                yield cells

    viewer = (
        Microscope(rng, modality, culture, shape)
        if modality
        else _Outliner(rng, culture, shape, every)
    )
    views, seen = [], 0
    for cells in islice(_carried(rng, _thrown(rng, shown(), culture), diameter), frames):
        views.append(viewer.look(cells))
        if (seen := seen + len(np.unique(views[-1][1]))) > MOST_CELLS and len(views) > 5:
            break
    images, tracks = map(np.stack, zip(*views, strict=True))
    return Simulation(images, tracks, births)


def spoilt(
    rng: np.random.Generator, labels: np.ndarray, tracks: np.ndarray, diameter: float
) -> np.ndarray:
    """Label images (frame, y, x) with a segmenter's faults: cells that are missed, merged, cut in two,
    outlined in part or made up, for a frame or for several, and more often round a division.
    `tracks` are the labels' rows of label, first frame, last frame and parent."""
    rates = log_uniform(rng, 0.002, 0.06) * rng.random(5) ** 2 * [1, 0.7, 0.4, 1.5, 0.3]
    lasting, in_mitosis = rng.uniform(0.1, 0.8), log_uniform(rng, 1, 15)
    count, found = len(tracks) + 1, labels.astype(np.int32)
    faults, (_, first, last, parent) = np.zeros((4, count), bool), tracks.T
    mother = np.isin(tracks[:, 0], parent)
    for t, image in enumerate(found):
        mitotic = np.r_[False, (parent > 0) & (t - first < 2) | mother & (last - t < 2)]
        chance = (rates[:4, None] * np.where(mitotic, in_mitosis, 1)).clip(max=0.25)
        faults = faults & (rng.random(faults.shape) < lasting) | (rng.random(faults.shape) < chance)
        masks, ids = Masks.from_image(image)
        centres, (missed, merged, cut, bitten) = masks.moments()[0], faults[:, ids]
        values = ids * ~missed
        i, j = near_pairs(centres[merged], centres, 1.05 * diameter)
        i = np.flatnonzero(merged)[i]
        values[i[i != j]] = np.minimum(ids[i], ids[j])[i != j]
        values[j[i != j]] = np.minimum(values[i], values[j])[i != j]
        owner, pixels = masks.pixels()
        way = np.stack([np.sin(ids), np.cos(ids)], 1) / np.sqrt(masks.areas())[:, None]
        beyond = ((pixels - centres[owner]) * way[owner]).sum(1) > rng.uniform(
            -0.25, 0.3, len(ids)
        )[owner]
        pieces = values[owner] + count * (beyond & (cut & ~missed)[owner])
        image[tuple(pixels.T)] = pieces * ~(beyond & bitten[owner])
        for k in range(rng.poisson(rates[4] * len(ids))):
            speck = np.zeros(image.shape, np.uint8)
            place = rng.integers(image.shape[::-1]).tolist()
            cv2.circle(speck, place, round(diameter * rng.uniform(0.1, 0.45)), 1, -1)
            image[(speck > 0) & (image == 0)] = 2 * count + k
    return found
