"""Cells that move, deform, touch, divide, die, enter and leave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from celltrail.core.indexing import rank_within
from celltrail.training.simulate.filters import log_uniform
from celltrail.training.simulate.geometry import ANGLES, push_apart

Kind = Literal["nucleus", "round", "spread", "spindle", "fibre", "sheet", "rod", "bud"]

BUD = 0.1
"""Area of a bud when it first counts as a cell, as a share of a grown one."""

CELL = np.dtype(
    [
        ("track", "i4"),
        ("parent", "i4"),
        ("age", "f8"),  # frames since birth
        ("left", "f8"),  # frames until division, or until it is gone if it is dying
        ("dying", "?"),
        ("centre", "f8", 2),
        ("home", "f8", 2),  # the middle of its colony
        ("velocity", "f8", 2),
        ("angle", "f8"),
        ("size", "f8"),  # grown radius, in pixels
        ("born", "f8"),  # area at birth, as a share of the grown one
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
    packed: bool = False  # whether the cells of a colony press against each other
    alignment: float = 0.0  # 1 if neighbours lie side by side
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


RANGES: dict[Kind, tuple[tuple[float, float], ...]] = {
    # aspect, roughness, cover, spacing
    "nucleus": ((1.15, 1.9), (0.015, 0.09), (0.04, 0.7), (0.8, 1.35)),
    "round": ((1.02, 1.3), (0.01, 0.06), (0.02, 0.6), (0.8, 1.1)),
    "spread": ((1.15, 2.4), (0.05, 0.24), (0.04, 0.5), (0.75, 1.3)),
    "spindle": ((1.6, 4.5), (0.04, 0.2), (0.03, 0.55), (0.8, 1.4)),
    "fibre": ((3.5, 9.0), (0.1, 0.28), (0.08, 0.5), (0.85, 1.4)),
    "sheet": ((1.1, 2.0), (0.02, 0.1), (0.5, 1.0), (0.62, 0.7)),
    "rod": ((2.2, 7.0), (0.002, 0.015), (0.12, 0.7), (0.85, 1.02)),
    "bud": ((1.05, 1.4), (0.005, 0.03), (0.1, 0.6), (0.88, 1.04)),
}


def random_culture(rng: np.random.Generator, kind: Kind, diameter: float) -> Culture:
    between, u = partial(log_uniform, rng), rng.uniform
    aspect, roughness, cover, spacing = RANGES[kind]
    pace = between(0.1, 0.6) if u() < 0.25 else 1.0  # at a high frame rate, little moves
    walled = kind in ("rod", "bud")
    packed = u() < {"sheet": 0.4, "rod": 0.8, "bud": 0.7, "fibre": 0}.get(kind, 0.2)
    crowded = kind == "spread" and u() < 0.4
    confluent = kind == "sheet" and not packed
    return Culture(
        kind=kind,
        diameter=diameter,
        cover=u(0.45, 1.05) if crowded else u(1.2, 1.9) if confluent else between(*cover),
        colonies=u(0.85, 1) if packed else u(0, 1) * (not confluent),
        spacing=u(0.66, 0.82) if crowded else u(*spacing),
        packed=packed,
        alignment=u(0.6, 1) if kind in ("rod", "fibre") or u() < 0.3 else 0.0,
        speed=pace
        * (
            between(0.005, 0.06)
            if packed
            else between(0.02, 0.12 if crowded or walled or confluent else 0.32)
        ),
        deformation=pace * between(0.05, 0.45) * (0.3 if walled and packed else 1),
        roughness=between(0.035, 0.12) if crowded else between(*roughness),
        spikes=u(0, 0.7) * (kind in ("spread", "spindle", "fibre") and u() < 0.35 - 0.2 * crowded),
        bend={"nucleus": 0.3, "round": 0.0, "bud": 0.0, "rod": 0.15}.get(kind, 0.45) * u() ** 2,
        aspect=between(*aspect),
        size_spread=u(0.06, 0.16 if walled else 0.28),
        brightness_spread=u(0.1, {"nucleus": 1.3, "sheet": 0.35}.get(kind, 0.75)),
        cycle=between(14, 60) / pace**0.4,
        mitosis=between(0.5, 4.5) / pace**0.5,
        condensing=0.0 if walled else float(np.clip(u(-0.25, 2.5), 0, 1)),
        separation=u(0.55, 1.45),
        death=0.003 * (not walled),
    )


def _waves(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.normal(size=(count, 10)) + 1j * rng.normal(size=(count, 10))


def _sunflower(rng: np.random.Generator, home: np.ndarray) -> np.ndarray:
    """Places (cell, 2) that fill an ellipse round each home, a little too tightly, in diameters."""
    rank = rank_within(home, rng.random(len(home)))
    turn, squash = rank * 2.4, rng.lognormal(0, 0.3, home.max() + 1)[home]
    places = 0.47 * np.sqrt(rank + 0.5) * np.array([np.sin(turn) * squash, np.cos(turn) / squash])
    return places.T + rng.normal(0, 0.15, (len(home), 2))


def _seed(rng: np.random.Generator, culture: Culture, extent: np.ndarray) -> np.ndarray:
    """Cells within `extent`, which reaches past the field so that some can enter."""
    count = max(1, rng.poisson(culture.cover * extent.prod() / (np.pi / 4 * culture.diameter**2)))
    cells = np.zeros(count, CELL)
    cells["track"] = np.arange(1, count + 1)
    homes = (
        rng.random((max(1, count // (int(log_uniform(rng, 6, 90)) if culture.packed else 9)), 2))
        * extent
    )
    home = rng.integers(len(homes), size=count)
    if culture.packed:
        homes = homes * 0.7 + extent * 0.15
        gathered = homes[home] + _sunflower(rng, home) * culture.diameter * culture.spacing
    else:
        gathered = homes[home] + rng.normal(size=(count, 2)) * culture.diameter * 0.9
    scattered = rng.random((count, 2)) * extent
    cells["centre"] = np.where(rng.random((count, 1)) < culture.colonies, gathered, scattered)
    cells["home"] = np.where(cells["centre"] == gathered, homes[home], scattered)
    cells["left"] = np.ceil(rng.random(count) * culture.cycle)
    cells["age"] = np.floor(culture.cycle) - cells["left"] + 1
    cells["angle"] = rng.uniform(0, np.pi, count)
    if culture.alignment:
        waves = rng.normal(0, 0.25 / culture.diameter, (2, 4))
        grain = np.sin(cells["centre"] @ waves + rng.uniform(0, 2 * np.pi, 4)).sum(1) * 0.6
        cells["angle"] = rng.uniform(0, np.pi) + grain + cells["angle"] * (1 - culture.alignment)
    cells["born"] = rng.choice([BUD, 0.95], count) if culture.kind == "bud" else 0.55
    cells["size"] = culture.diameter * 0.54 * rng.lognormal(0, culture.size_spread, count)
    cells["aspect"] = 1 + (culture.aspect - 1) * rng.lognormal(0, 0.35, count)
    if culture.kind == "rod":  # all are about as wide, whatever their length
        cells["aspect"] = culture.aspect * (cells["size"] / (0.54 * culture.diameter)) ** 1.7
    cells["waves"] = _waves(rng, count)
    cells["brightness"] = rng.lognormal(0, culture.brightness_spread, count)
    cells["texture"] = rng.uniform(0, 256, (count, 2))
    return cells


def _shape(cells: np.ndarray, culture: Culture) -> None:
    """Set each cell's present size and elongation from where it is in its cycle."""
    before = np.clip(1 - (cells["left"] - 1) / (culture.mitosis + 0.5), 0, 1)
    after = np.exp(-np.maximum(cells["age"], 0) / (0.8 * culture.mitosis))
    growth = cells["born"] + (1.15 - cells["born"]) * cells["age"] / (cells["age"] + cells["left"])
    mitotic = np.maximum(before, after) * culture.condensing * (culture.kind not in ("rod", "bud"))
    shrunk = {"nucleus": 0.55, "round": 0.05, "sheet": 0.1}.get(culture.kind, 0.5)
    cells["mitotic"] = mitotic
    cells["radius"] = cells["size"] * np.sqrt(growth * (1 - shrunk * mitotic))
    if culture.kind == "rod":
        cells["stretch"] = np.maximum(cells["aspect"] * growth, 1.1)
    else:
        # Chromosomes line up in a plate, which is seen edge-on in most cells; whole cells round up.
        plate = 1.2 + 2.2 * (cells["texture"][:, 0] % 1) if culture.kind == "nucleus" else 1.05
        plate = np.where(cells["dying"], 1.1, plate)
        cells["stretch"] = cells["aspect"] + (plate - cells["aspect"]) * mitotic**2
    if culture.kind == "bud":
        return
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
    sides = np.array([1, -1])
    if culture.kind == "bud":  # the mother stays as she is, and her bud sits on her wall
        sides, daughters["born"] = np.array([0, 1.7]), np.tile([1.05, BUD], len(mothers))
    daughters["centre"] += (step[:, None] * sides[:, None]).reshape(count, 2)
    daughters["age"] = 0
    daughters["left"] = np.ceil(culture.cycle * rng.lognormal(0, 0.15, count))
    daughters["size"] *= rng.lognormal(0, 0.04, count)
    daughters["brightness"] *= rng.lognormal(0, 0.06, count)
    daughters["angle"] += rng.normal(0, 0.08 if culture.kind == "rod" else 0.35, count)
    daughters["texture"] += rng.integers(256, size=(count, 2)) * (daughters["born"] < 1)[:, None]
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
    decay = 1.1 if culture.kind in ("spread", "spindle", "fibre") else 1.6
    waves = culture.roughness * (cells["waves"] @ (harmonics * (2 / orders) ** decay)).real
    waves += culture.spikes * ((cells["waves"] @ harmonics).real / 3.2 - 0.8).clip(0, 1.3)
    if culture.kind in ("spindle", "fibre"):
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
    cells["home"] -= margin
    next_track, rounds = len(cells) + 1, 25
    while True:
        _shape(cells, culture)
        # A packed colony is drawn together, ever more gently, while its cells make room.
        for pull in np.geomspace(0.06, 0.004, rounds) * culture.packed:
            cells["centre"] += (
                pull * (cells["home"] - cells["centre"]) * (0.15 if rounds < 25 else 1)
            )
            push_apart(
                cells["centre"],
                cells["angle"],
                cells["radius"] * culture.spacing,
                cells["stretch"],
                1 + culture.packed,
            )
        yield cells.copy()
        _move(rng, cells, culture)
        due = cells["left"] <= 0
        daughters = _divide(rng, cells[due & ~cells["dying"]], culture, next_track)
        cells = np.concatenate([cells[~due], daughters])
        next_track, rounds = next_track + len(daughters), 4
