"""Cells that move, deform, touch, divide, die, enter and leave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from celltrail.training.simulate.filters import log_uniform
from celltrail.training.simulate.geometry import ANGLES, push_apart

Kind = Literal["nucleus", "round", "spread", "spindle", "rod"]

CELL = np.dtype(
    [
        ("track", "i4"),
        ("parent", "i4"),
        ("age", "f8"),  # frames since birth
        ("left", "f8"),  # frames until division, or until it is gone if it is dying
        ("dying", "?"),
        ("centre", "f8", 2),
        ("velocity", "f8", 2),
        ("angle", "f8"),
        ("size", "f8"),  # grown radius, in pixels
        ("aspect", "f8"),
        ("waves", "c16", 10),  # Fourier terms of the outline, each of unit variance
        ("brightness", "f8"),
        ("texture", "f8", 2),  # where in the texture sheets this cell looks
        # What follows is derived from the above in each frame.
        ("mitotic", "f8"),  # 0 in interphase, 1 when fully condensed or rounded
        ("radius", "f8"),
        ("stretch", "f8"),
        ("waist", "f8"),  # depth of a furrow round its middle
    ]
)


@dataclass(frozen=True)
class Culture:
    """How a population behaves. Lengths are in diameters and times in frames."""

    kind: Kind = "nucleus"
    diameter: float = 26.0  # pixels
    cover: float = 0.15  # share of the field under cells at first
    colonies: float = 0.0  # 0 scatters the cells, 1 packs them together
    spacing: float = 1.1  # distance that cells keep, relative to touching
    speed: float = 0.08
    deformation: float = 0.1
    roughness: float = 0.05
    spikes: float = 0.0  # length of pointed protrusions
    bend: float = 0.0  # of the long axis
    aspect: float = 1.35
    size_spread: float = 0.12
    brightness_spread: float = 0.4
    cycle: float = 40.0
    mitosis: float = 2.0  # frames that a cell takes to condense or round up
    condensing: float = 1.0  # how much a mitotic cell changes its looks
    separation: float = 1.1  # between new daughter nuclei
    death: float = 0.002  # chance in each frame


def random_culture(rng: np.random.Generator, kind: Kind, diameter: float) -> Culture:
    between = partial(log_uniform, rng)

    aspect, roughness, cover, spacing = {
        "nucleus": ((1.15, 1.9), (0.015, 0.09), (0.06, 0.55), (0.8, 1.35)),
        "round": ((1.02, 1.3), (0.01, 0.06), (0.02, 0.6), (0.8, 1.1)),
        "spread": ((1.15, 2.2), (0.05, 0.24), (0.04, 0.5), (0.75, 1.3)),
        "spindle": ((1.6, 5.5), (0.04, 0.2), (0.03, 0.5), (0.8, 1.4)),
        "rod": ((2.0, 5.5), (0.002, 0.015), (0.04, 0.6), (0.9, 1.05)),
    }[kind]
    pace = between(0.1, 0.6) if rng.random() < 0.25 else 1.0  # at a high frame rate, little moves
    confluent = kind == "spread" and rng.random() < 0.5
    return Culture(
        kind=kind,
        diameter=diameter,
        cover=rng.uniform(0.45, 1.05) if confluent else between(*cover),
        colonies=rng.uniform(0, 1),
        spacing=rng.uniform(0.66, 0.82) if confluent else rng.uniform(*spacing),
        speed=pace * between(0.02, 0.12 if confluent or kind == "rod" else 0.32),
        deformation=pace * between(0.05, 0.45),
        roughness=between(0.035, 0.12) if confluent else between(*roughness),
        spikes=rng.uniform(0, 0.7)
        * (kind in ("spread", "spindle") and rng.random() < 0.3 - 0.2 * confluent),
        bend={"nucleus": 0.3, "round": 0.0, "rod": 0.15}.get(kind, 0.45) * rng.random() ** 2,
        aspect=between(*aspect),
        size_spread=rng.uniform(0.06, 0.26),
        brightness_spread=rng.uniform(0.1, 1.3 if kind == "nucleus" else 0.9),
        cycle=between(14, 60) / pace**0.4,
        mitosis=between(0.8, 3.5) / pace**0.5,
        condensing=1.0 if rng.random() < 0.75 else rng.uniform(0, 1),
        separation=rng.uniform(0.65, 1.45),
        death=0.003,
    )


def _waves(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.normal(size=(count, 10)) + 1j * rng.normal(size=(count, 10))


def _seed(rng: np.random.Generator, culture: Culture, extent: np.ndarray) -> np.ndarray:
    """Cells within `extent`, which reaches past the field so that some can enter."""
    count = max(1, rng.poisson(culture.cover * extent.prod() / (np.pi / 4 * culture.diameter**2)))
    cells = np.zeros(count, CELL)
    cells["track"] = np.arange(1, count + 1)
    homes = rng.random((max(1, count // 9), 2)) * extent
    gathered = homes[rng.integers(len(homes), size=count)]
    gathered += rng.normal(size=(count, 2)) * culture.diameter * 0.9
    scattered = rng.random((count, 2)) * extent
    cells["centre"] = np.where(rng.random((count, 1)) < culture.colonies, gathered, scattered)
    cells["left"] = np.ceil(rng.random(count) * culture.cycle)
    cells["age"] = np.floor(culture.cycle) - cells["left"] + 1
    cells["angle"] = rng.uniform(0, np.pi, count)
    cells["size"] = culture.diameter * 0.54 * rng.lognormal(0, culture.size_spread, count)
    cells["aspect"] = 1 + (culture.aspect - 1) * rng.lognormal(0, 0.35, count)
    cells["waves"] = _waves(rng, count)
    cells["brightness"] = rng.lognormal(0, culture.brightness_spread, count)
    cells["texture"] = rng.uniform(0, 256, (count, 2))
    return cells


def _shape(cells: np.ndarray, culture: Culture) -> None:
    """Set each cell's present size and elongation from where it is in its cycle."""
    before = np.clip(1 - (cells["left"] - 1) / (culture.mitosis + 0.5), 0, 1)
    after = np.exp(-np.maximum(cells["age"], 0) / (0.8 * culture.mitosis))
    growth = 0.55 + 0.6 * cells["age"] / (cells["age"] + cells["left"])
    mitotic = np.maximum(before, after) * (0 if culture.kind == "rod" else culture.condensing)
    shrunk = {"nucleus": 0.55, "round": 0.05, "rod": 0.0}.get(culture.kind, 0.5)
    cells["mitotic"] = mitotic
    cells["radius"] = cells["size"] * np.sqrt(growth * (1 - shrunk * mitotic))
    if culture.kind == "rod":
        cells["stretch"] = np.maximum(cells["aspect"] * growth, 1.1)
    else:
        # Chromosomes line up in a plate, which is seen edge-on in most cells; whole cells round up.
        plate = 1.2 + 2.2 * (cells["texture"][:, 0] % 1) if culture.kind == "nucleus" else 1.05
        plate = np.where(cells["dying"], 1.1, plate)
        cells["stretch"] = cells["aspect"] + (plate - cells["aspect"]) * mitotic**2
    if culture.kind != "nucleus" or culture.condensing < 0.5:
        # The furrow is brief, so only some cells are caught with it.
        caught = (cells["left"] <= 1) & ~cells["dying"]
        cells["waist"] = caught * (cells["texture"][:, 1] % 1 - 0.5).clip(0)
        cells["stretch"] += 1.2 * cells["waist"]
    else:  # a few nuclei are notched for life
        cells["waist"] = 2.5 * (cells["texture"][:, 1] % 1 - 0.9).clip(0) * (1 - mitotic)


def _divide(
    rng: np.random.Generator, mothers: np.ndarray, culture: Culture, first: int
) -> np.ndarray:
    daughters = np.repeat(mothers, 2)
    count = len(daughters)
    daughters["parent"], daughters["track"] = daughters["track"], first + np.arange(count)
    across = culture.kind == "nucleus" and culture.condensing > 0.5
    direction = mothers["angle"] + np.pi / 2 * across + rng.normal(0, 0.35 * across, len(mothers))
    if culture.kind == "nucleus":
        reach = mothers["size"] * culture.separation * rng.lognormal(0, 0.2, len(mothers))
    else:
        reach = (
            mothers["radius"]
            * np.sqrt(mothers["stretch"])
            * (0.52 if culture.kind == "rod" else 0.7)
        )
    step = np.stack([np.sin(direction), np.cos(direction)], 1) * reach[:, None]
    daughters["centre"] += np.stack([step, -step], 1).reshape(count, 2)
    daughters["age"] = 0
    daughters["left"] = np.ceil(culture.cycle * rng.lognormal(0, 0.15, count))
    daughters["size"] *= rng.lognormal(0, 0.04, count)
    daughters["brightness"] *= rng.lognormal(0, 0.06, count)
    daughters["angle"] += rng.normal(0, 0.08 if culture.kind == "rod" else 0.35, count)
    daughters["texture"] += rng.integers(256, size=(count, 2))
    return daughters


def _move(rng: np.random.Generator, cells: np.ndarray, culture: Culture) -> None:
    count, change = len(cells), culture.deformation
    kick = rng.standard_t(5, (count, 2)) * (1 + cells["mitotic"][:, None])
    cells["velocity"] = 0.5 * cells["velocity"] + kick * 0.5 * culture.speed * culture.diameter
    cells["centre"] += cells["velocity"]
    turn = change * 0.5 / cells["stretch"] + 0.5 * cells["mitotic"] * (culture.kind == "nucleus")
    cells["angle"] += rng.normal(size=count) * turn
    cells["waves"] = np.sqrt(1 - change**2) * cells["waves"] + change * _waves(rng, count)
    cells["brightness"] *= rng.lognormal(0, 0.1 * change, count)
    cells["texture"] += np.rint(rng.normal(size=(count, 2)) * 4 * change)
    cells["age"] += 1
    cells["left"] -= 1
    doomed = (rng.random(count) < culture.death) & (cells["left"] > 5) & ~cells["dying"]
    cells["dying"] |= doomed
    cells["left"][doomed] = 3


def outlines(cells: np.ndarray, culture: Culture) -> np.ndarray:
    """Each cell's radius, relative to its ellipse, at `ANGLES` directions: (cell, angle)."""
    theta = np.linspace(0, 2 * np.pi, ANGLES, endpoint=False)
    orders = np.arange(2, 12)[:, None]
    harmonics = np.exp(1j * orders * theta)
    decay = 1.1 if culture.kind in ("spread", "spindle") else 1.6
    waves = culture.roughness * (cells["waves"] @ (harmonics * (2 / orders) ** decay)).real
    waves += culture.spikes * ((cells["waves"] @ harmonics).real / 3.2 - 0.8).clip(0, 1.3)
    if culture.kind == "spindle":
        waves += 0.35 * np.cos(theta) ** 16
    waves *= 1 - cells["mitotic"][:, None] * (-0.8 if culture.kind == "nucleus" else 0.9)
    radii = np.exp(waves) * (1 - cells["waist"][:, None] * np.sin(theta) ** 12)
    return radii / np.sqrt(np.square(radii).mean(1, keepdims=True))


def bends(cells: np.ndarray, culture: Culture) -> np.ndarray:
    """How far each cell's tips curve to one side, in half-lengths."""
    return (culture.bend * cells["waves"][:, -1].imag * (1 - cells["mitotic"])).clip(-0.7, 0.7)


def live(
    rng: np.random.Generator, culture: Culture, shape: tuple[int, int]
) -> Iterator[np.ndarray]:
    """The cells of each frame, for ever, as arrays of `CELL`. Some are outside the field."""
    margin = culture.diameter
    cells = _seed(rng, culture, np.array(shape) + 2 * margin)
    cells["centre"] -= margin
    next_track, rounds = len(cells) + 1, 25
    while True:
        _shape(cells, culture)
        push_apart(
            cells["centre"],
            cells["angle"],
            cells["radius"] * culture.spacing,
            cells["stretch"],
            rounds,
        )
        yield cells.copy()
        _move(rng, cells, culture)
        due = cells["left"] <= 0
        daughters = _divide(rng, cells[due & ~cells["dying"]], culture, next_track)
        cells = np.concatenate([cells[~due], daughters])
        next_track, rounds = next_track + len(daughters), 4
