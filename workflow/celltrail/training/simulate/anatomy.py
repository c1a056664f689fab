"""What is inside simulated cells, as maps that every modality is drawn from."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from celltrail.training.simulate.filters import blur, log_uniform, rims, smooth_noise
from celltrail.training.simulate.geometry import draw
from celltrail.training.simulate.world import Culture, bends, outlines

STYLES = 48
"""Kinds of texture."""
SHEET_DIAMETER = 40
"""Pixels of a texture sheet that a cell spans."""


@cache
def _sheets(style: int) -> np.ndarray:
    """Textures, (across, along, 4): fine grain, coarse grain, granules and nucleoli."""
    rng, shape = np.random.default_rng(style), (384, 384)
    u = rng.uniform
    fine = smooth_noise(rng, shape, u(1.5, 2.5)) * 0.8 + smooth_noise(rng, shape, u(3, 5)) * 0.6
    if u() < 0.25:  # fibres along the cell
        fine = 0.6 * fine + cv2.resize(smooth_noise(rng, (384, 48), 2), shape) * 0.8
    coarse = smooth_noise(rng, shape, u(5, 9)) * 0.6 + smooth_noise(rng, shape, u(10, 18)) * 0.8
    granules, nucleoli = np.zeros((2, *shape), np.float32)
    for sheet, count, sizes, length in (
        (granules, log_uniform(rng, 1200, 6000), (0.5, u(1.2, 2.2)), u(1, 4) * (u() < 0.3)),
        (nucleoli, log_uniform(rng, 150, 600), (u(1.2, 2.5), u(3, 6)), u(0, 2)),
    ):
        for start in rng.integers(shape[0], size=(int(count), 2)):
            end, radius = start + np.rint(rng.normal(0, length, 2)).astype(int), u(*sizes)
            cv2.line(sheet, start.tolist(), end.tolist(), u(0.5, 1), max(1, round(2 * radius - 1)))
    return np.stack([fine, coarse, blur(granules, 0.6) * 1.3, blur(nucleoli, u(0.7, 1.8))], -1)


@dataclass
class Anatomy:
    """Maps (y, x) of one frame."""

    tracks: np.ndarray
    inside: np.ndarray
    distance: np.ndarray  # to the nearest outline, in pixels
    depth: np.ndarray  # the same inside cells, in the cell's half-widths
    body: np.ndarray  # 1 at the nucleus, falling to 0 well before the outline
    mound: np.ndarray  # a long, thick middle with a sharp foot, inside a thin rim
    nucleus: np.ndarray
    brightness: np.ndarray
    mitotic: np.ndarray
    fine: np.ndarray
    coarse: np.ndarray
    granules: np.ndarray
    nucleoli: np.ndarray
    tails: np.ndarray  # thin processes from the cells' tips, which no one outlines

    @property
    def dome(self) -> np.ndarray:
        return np.sqrt(self.depth * (2 - self.depth))


def _tails(cells: np.ndarray, culture: Culture, shape: tuple[int, int]) -> np.ndarray:
    tails = np.zeros(shape, np.float32)
    if culture.kind in ("spindle", "fibre"):
        half = cells["radius"] * np.sqrt(cells["stretch"]) * (1 - cells["mitotic"])
        for side in (0, 1):
            chance, turn = cells["texture"][:, side] % 1, cells["angle"] + np.pi * side
            way = np.stack([np.cos(turn), np.sin(turn)], 1) * half[:, None]
            ends = (
                cells["centre"][:, None, ::-1]
                + way[:, None] * np.c_[0 * half + 0.7, 0.8 + 1.6 * chance][..., None]
            )
            for (a, b), light in zip(ends.astype(int).tolist(), cells["brightness"], strict=True):
                cv2.line(tails, a, b, light, max(1, round(culture.diameter / 18)))
    return blur(tails, 0.8)


def anatomy(
    rng: np.random.Generator, cells: np.ndarray, culture: Culture, shape: tuple[int, int]
) -> Anatomy:
    """`rng` draws what all cells have in common."""
    style, grain, nucleus = rng.integers(STYLES), rng.uniform(0.6, 1.5), rng.uniform(0.3, 0.62)
    centre, angle, radius, stretch = (
        cells[key].copy() for key in ("centre", "angle", "radius", "stretch")
    )
    contour = outlines(cells, culture), bends(cells, culture), culture.kind == "rod"
    owner, along, across = draw(shape, centre, angle, radius, stretch, *contour)
    rows = owner.astype(np.intp)

    def spread(values: np.ndarray, outside: float = 0) -> np.ndarray:
        return np.concatenate([[outside], values]).astype(np.float32).take(rows)

    inside = (owner > 0).astype(np.float32)
    distance = cv2.distanceTransform((~rims(owner)).view(np.uint8), cv2.DIST_L2, 3).clip(0, 1e3)
    distance += 0.5
    half_width = spread(radius / np.sqrt(stretch), 1)
    depth = inside * np.minimum(distance / half_width, 1)
    zoom = SHEET_DIAMETER / culture.diameter / grain
    x = along * zoom + spread(cells["texture"][:, 0])
    y = across * zoom + spread(cells["texture"][:, 1])
    sheets = cv2.remap(_sheets(style), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    fine, coarse, granules, nucleoli = (sheet * inside for sheet in cv2.split(sheets))
    astray = (cells["texture"] % 1 - 0.5) * rng.uniform(0.4, 1.1)
    u = along / spread(radius * stretch**0.3, 1) - spread(astray[:, 0])
    v = across / half_width - spread(astray[:, 1])
    from_nucleus = np.sqrt(u * u + v * v) / nucleus
    mitotic = spread(cells["mitotic"])
    ridge = (
        1 - (along / spread(radius * np.sqrt(stretch), 1)) ** 2 - (v / rng.uniform(0.4, 0.7)) ** 2
    )
    return Anatomy(
        tracks=np.concatenate([[0], cells["track"]]).astype(np.int32).take(rows),
        inside=inside,
        distance=distance,
        depth=depth,
        body=np.exp(-0.5 * np.minimum(from_nucleus, 8) ** 2) * np.minimum(depth * 4, 1),
        mound=np.sqrt(ridge.clip(0)) * inside * spread(cells["texture"][:, 0] % 1),
        nucleus=np.clip((1 - from_nucleus) * 7, 0, 1) * (depth > 0.12) * (1 - mitotic),
        brightness=spread(cells["brightness"]),
        mitotic=mitotic,
        fine=fine,
        coarse=coarse,
        granules=granules,
        nucleoli=nucleoli,
        tails=_tails(cells, culture, shape) * (1 - inside),
    )
