"""Nuclei that move, jostle and divide in three dimensions. Lengths are in pixels, along (z, y, x)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from celltrail.core.indexing import near_pairs
from celltrail.training.simulate.filters import log_uniform

Form = Literal["cloud", "ball", "shell", "sheet"]
NUCLEUS = np.dtype(
    [
        ("track", int),
        ("parent", int),
        ("age", int),
        ("left", int),
        ("size", float),
        ("light", float),
    ]
    + [(name, float, 3) for name in ("centre", "velocity", "proportions", "radii", "grain")]
    + [("turn", float, (3, 3)), ("glow", float)]
)
"""`left` are the frames until it divides, `turn` has its own axes as rows, and it divides along the first.
`radii` and `glow` are how it looks now; `grain` is its place in the chromatin's pattern."""


@dataclass(frozen=True)
class Tissue:
    form: Form = "ball"
    diameter: float = 18.0
    count: int = 40
    spacing: float = 1.25  # between neighbours, in diameters; under 1 they press on each other
    speed: float = 0.08  # diameters a frame
    spin: float = 0.01  # radians a frame, of the whole
    cycle: float = 30.0  # frames
    elongation: float = 0.15
    size_spread: float = 0.1
    brightness_spread: float = 0.25
    condensing: float = 0.6  # how much a nucleus shrinks and brightens round its division
    separation: float = 1.1  # of two daughters, in diameters
    runts: float = 0.0  # the share that are much smaller, as polar bodies are


def random_tissue(rng: np.random.Generator, diameter: float, box: np.ndarray) -> Tissue:
    u, form = rng.uniform, get_args(Form)[rng.choice(4, p=[0.3, 0.35, 0.2, 0.15])]
    spacing = u(0.8, 1.1) if u() < 0.55 else u(1.1, 2.0)
    room = np.prod(np.maximum(box / (spacing * diameter), 1)) ** (
        0.7 if form in ("shell", "sheet") else 1
    )
    return Tissue(
        form,
        diameter,
        int(2 + room * (u(0.3, 1.1) if u() < 0.8 else log_uniform(rng, 0.01, 0.3))),
        spacing,
        speed=log_uniform(rng, 0.02, 0.2),
        spin=u(0, 0.05) * (u() < 0.5),
        cycle=log_uniform(rng, 10, 60),
        elongation=u(0.03, 0.3),
        size_spread=u(0.04, 0.2),
        brightness_spread=u(0.05, 0.6),
        condensing=u() * (u() < 0.85),
        separation=u(0.8, 1.6),
        runts=u(0, 0.15) * (u() < 0.4),
    )


def _turns(
    rng: np.random.Generator, count: int, near: np.ndarray | float = 0, by: float = 1
) -> np.ndarray:
    turns, signs = np.linalg.qr((near + by * rng.normal(size=(count, 3, 3))).transpose(0, 2, 1))
    return (turns * np.sign(np.einsum("nii->ni", signs))[:, None]).transpose(0, 2, 1)


def _born(rng: np.random.Generator, tissue: Tissue, count: int, first: int) -> np.ndarray:
    cells = np.zeros(count, NUCLEUS)
    cells["track"] = first + np.arange(count)
    cells["left"] = np.maximum(tissue.cycle * rng.lognormal(0, 0.15, count), 6)
    cells["size"] = tissue.diameter / 2 * rng.lognormal(0, tissue.size_spread, count)
    stretch = rng.normal(0, tissue.elongation, (count, 3))
    cells["proportions"] = np.exp(stretch - stretch.mean(1, keepdims=True))
    cells["light"] = rng.lognormal(0, tissue.brightness_spread, count)
    cells["turn"], cells["grain"] = _turns(rng, count), rng.uniform(0, 1000, (count, 3))
    return cells


def _look(cells: np.ndarray, tissue: Tissue) -> None:
    """Nuclei double in volume over a cycle, and their chromatin is a bright plate round a division."""
    grown = (cells["age"] / (cells["age"] + cells["left"]).clip(1)) ** 0.7
    plate = tissue.condensing * np.maximum(0.45 ** (cells["left"] - 1), 0.8 * 0.4 ** cells["age"])
    radius = cells["size"] * 2 ** ((grown - 0.6) / 3)
    cells["radii"] = (
        radius[:, None] * cells["proportions"] * (1 - plate[:, None] * [0.5, 0.05, 0.05])
    )
    cells["glow"] = cells["light"] * (1 + 1.2 * plate)


def _settle(cells: np.ndarray, tissue: Tissue, box: np.ndarray, wave: np.ndarray) -> None:
    """Push neighbours apart, and pull all into the tissue's form."""
    centre, apart = cells["centre"], tissue.spacing * tissue.diameter
    reach = cells["radii"].prod(1) ** (1 / 3) * tissue.spacing
    i, j = near_pairs(centre, centre, 2 * reach.max())
    way = centre[i] - centre[j]
    length = np.linalg.norm(way, axis=1) + 1e-6
    np.add.at(centre, i, way * (0.35 * (reach[i] + reach[j] - length).clip(0) / length)[:, None])
    out = centre - box / 2
    far = np.linalg.norm(out, axis=1, keepdims=True) + 1e-6
    if tissue.form == "ball":
        centre -= 0.15 * out * (1 - apart * (len(cells) / 5) ** (1 / 3) / far).clip(0)
    elif tissue.form == "shell":
        centre -= 0.25 * out * (1 - apart * (len(cells) / 15) ** 0.5 / far)
    elif tissue.form == "sheet":
        centre[:, 0] -= 0.25 * (out[:, 0] - 0.25 * box[0] * np.sin(centre[:, 1:] @ wave))
    if tissue.form in ("cloud", "sheet"):
        centre += 0.3 * (centre.clip(0, box) - centre)


def _divide(rng: np.random.Generator, cells: np.ndarray, tissue: Tissue, first: int) -> np.ndarray:
    mothers = cells[cells["left"] == 0].repeat(2)
    daughters = _born(rng, tissue, len(mothers), first)
    way = mothers["turn"][:, 0] * np.resize([0.5, -0.5], len(mothers))[:, None] * tissue.separation
    daughters["centre"] = mothers["centre"] + way * 2 * mothers["size"][:, None]
    daughters["velocity"] = mothers["velocity"] + 0.1 * way * tissue.diameter
    daughters["parent"], daughters["turn"] = mothers["track"], mothers["turn"]
    for name in ("size", "light"):
        daughters[name] = mothers[name] ** 0.7 * daughters[name] ** 0.3
    return np.concatenate([cells[cells["left"] > 0], daughters])


def grow(rng: np.random.Generator, tissue: Tissue, box: np.ndarray) -> Iterator[np.ndarray]:
    """The nuclei of each frame, round the middle of a box."""
    cells, wave = _born(rng, tissue, tissue.count, 1), rng.normal(0, 2 / box[1:])
    cells["age"] = (1 + rng.random(len(cells)) * (cells["left"] - 2)).astype(int)
    cells["left"] -= cells["age"]
    cells["size"] *= np.where(
        rng.random(len(cells)) < tissue.runts, rng.uniform(0.3, 0.6, len(cells)), 1
    )
    cells["centre"] = rng.random((len(cells), 3)) * box
    if tissue.form in ("ball", "shell"):
        cells["centre"] = box / 2 + rng.normal(
            0, tissue.diameter * len(cells) ** (1 / 3) / 3, (len(cells), 3)
        )
    _look(cells, tissue)
    for _ in range(25):
        _settle(cells, tissue, box, wave)
    axle, last = _turns(rng, 1)[0, 0] * tissue.spin * (tissue.form in ("ball", "shell")), len(cells)
    while True:
        yield cells.copy()
        cells["age"] += 1
        cells["left"] -= 1
        cells = _divide(rng, cells, tissue, last + 1)
        last = max(last, int(cells["track"].max()))
        kicks = rng.normal(0, 0.5 * tissue.speed * tissue.diameter, (len(cells), 3))
        cells["velocity"] = 0.6 * cells["velocity"] + kicks
        cells["centre"] += cells["velocity"] + np.cross(axle, cells["centre"] - box / 2)
        cells["turn"] = _turns(rng, len(cells), cells["turn"], 0.08)
        _look(cells, tissue)
        for _ in range(2):
            _settle(cells, tissue, box, wave)
