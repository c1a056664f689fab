"""What simulated cells look like through each kind of microscope, before the camera."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import cv2
import numpy as np

from celltrail.simulate.geometry import draw
from celltrail.simulate.world import Culture, outlines

Modality = Literal["fluorescence", "phase", "dic", "brightfield"]


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    if sigma < 0.25:
        return image
    if sigma < 4:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    small = cv2.resize(image, None, fx=2 / sigma, fy=2 / sigma, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), image.shape[::-1])


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Noise of about unit size whose features are `grain` pixels across."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def rims(labels: np.ndarray) -> np.ndarray:
    """Pixels beside a pixel with another label."""
    image, cross = labels.astype(np.float32), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, cross) > 0


@cache
def _sheets() -> np.ndarray:
    """Textures, (y, x, 4): fine grain, coarse grain, granules and nucleoli. A cell is 40 across."""
    rng, shape = np.random.default_rng(0), (512, 512)
    fine = smooth_noise(rng, shape, 2) * 0.8 + smooth_noise(rng, shape, 4) * 0.6
    coarse = smooth_noise(rng, shape, 7) * 0.6 + smooth_noise(rng, shape, 15) * 0.8
    granules, nucleoli = np.zeros((2, *shape), np.float32)
    for sheet, count, sizes in ((granules, 7000, (0.5, 1.6)), (nucleoli, 520, (2, 5.5))):
        for x, y in rng.integers(512 * 16, size=(count, 2)).tolist():
            radius = int(16 * rng.uniform(*sizes))
            cv2.circle(sheet, (x, y), radius, rng.uniform(0.5, 1), -1, shift=4)
    return np.stack([fine, coarse, blur(granules, 0.6), blur(nucleoli, 0.9)], -1)


@dataclass
class Anatomy:
    """Maps (y, x) of one frame that every modality is drawn from."""

    tracks: np.ndarray
    inside: np.ndarray
    depth: np.ndarray  # distance to the outline, in the cell's half-widths
    body: np.ndarray  # 1 at the nucleus, falling to 0 well before the outline
    nucleus: np.ndarray
    brightness: np.ndarray
    mitotic: np.ndarray
    fine: np.ndarray
    coarse: np.ndarray
    granules: np.ndarray
    nucleoli: np.ndarray


def anatomy(
    cells: np.ndarray, culture: Culture, shape: tuple[int, int], grain: float, nucleus: float
) -> Anatomy:
    centre, angle, radius, stretch = (
        cells[key].copy() for key in ("centre", "angle", "radius", "stretch")
    )
    owner, along, across = draw(
        shape, centre, angle, radius, stretch, outlines(cells, culture), culture.kind == "rod"
    )

    def spread(values: np.ndarray, outside: float = 0) -> np.ndarray:
        return np.concatenate([[outside], values]).astype(np.float32)[owner]

    inside = (owner > 0).astype(np.float32)
    distance = cv2.distanceTransform((~rims(owner)).view(np.uint8), cv2.DIST_L2, 3).clip(0, 1e3)
    half_width = spread(cells["radius"] / np.sqrt(cells["stretch"]), 1)
    depth = inside * np.minimum((distance + 0.5) / half_width, 1)
    zoom = 40 / culture.diameter / grain
    x, y = (
        along * zoom + spread(cells["texture"][:, 0]),
        across * zoom + spread(cells["texture"][:, 1]),
    )
    sheets = cv2.remap(_sheets(), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    fine, coarse, granules, nucleoli = (sheet * inside for sheet in cv2.split(sheets))
    astray = (cells["texture"] % 1 - 0.5) * 0.6
    u = along / spread(cells["radius"] * cells["stretch"] ** 0.3, 1) - spread(astray[:, 0])
    v = across / half_width - spread(astray[:, 1])
    from_nucleus = np.sqrt(u * u + v * v) / nucleus
    mitotic = spread(cells["mitotic"])
    return Anatomy(
        tracks=np.concatenate([[0], cells["track"]]).astype(np.int32)[owner],
        inside=inside,
        depth=depth,
        body=np.exp(-0.5 * from_nucleus**2) * np.minimum(depth * 4, 1),
        nucleus=np.clip((1 - from_nucleus) * 7, 0, 1) * (depth > 0.12) * (1 - mitotic),
        brightness=spread(cells["brightness"]),
        mitotic=mitotic,
        fine=fine,
        coarse=coarse,
        granules=granules,
        nucleoli=nucleoli,
    )


class Microscope:
    """One modality with randomly drawn stains and optics, and dirt that stays where it is."""

    def __init__(
        self, rng: np.random.Generator, modality: Modality, culture: Culture, shape: tuple[int, int]
    ) -> None:
        self.modality, self.culture, self.shape = modality, culture, shape
        self.seed = int(rng.integers(2**32))
        self.grain, self.nucleus = rng.uniform(0.6, 1.5), rng.uniform(0.3, 0.62)
        self.specks, self.smudges = self._dirt(rng)

    def _dirt(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Specks in the plane of the cells, and rings and shadows from outside it."""
        size = self.culture.diameter
        specks, smudges = np.zeros((2, *self.shape), np.float32)
        room = np.prod(self.shape) / size**2

        def places(density: float) -> list[list[int]]:
            count = rng.poisson(room * density * rng.random() ** 2)
            return (rng.random((count, 2)) * self.shape[::-1]).astype(int).tolist()

        for x, y in places(1.0):
            radius = int(16 * size * rng.uniform(0.02, 0.07 if rng.random() < 0.8 else 0.13))
            cv2.circle(specks, (16 * x, 16 * y), radius, rng.uniform(0.1, 1), -1, shift=4)
        if self.modality != "fluorescence":
            for x, y in places(0.02):
                end = (np.array([x, y]) + rng.normal(0, 4 * size, 2)).astype(int).tolist()
                cv2.line(specks, (x, y), end, rng.uniform(0.1, 0.6), max(1, int(size * 0.05)))
            for x, y in places(0.3):
                outer, sign = size * rng.uniform(0.2, 0.9), rng.normal(0, 0.5)
                for share in np.sort(rng.random(3))[::-1] * 0.9 + 0.1:
                    sign *= -rng.uniform(0.6, 1.6)
                    cv2.circle(smudges, (x, y), int(outer * share), sign, -1)
        smudges = blur(smudges, size * rng.uniform(0.04, 0.14))
        mottle = smooth_noise(rng, self.shape, max(2, size * rng.uniform(0.08, 1.5)))
        return blur(specks, 0.6), smudges + mottle * 0.2 * rng.random() ** 3

    def look(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The clean image, with the background near 0, and each pixel's track."""
        parts = anatomy(cells, self.culture, self.shape, self.grain, self.nucleus)
        # The same seed in every frame: the draws below are the microscope's settings.
        rng = np.random.default_rng(self.seed)
        if self.modality == "fluorescence":
            image = self._fluorescence(rng, parts)
        else:
            image = self._transmitted(rng, self._thickness(rng, parts), parts)
        return image.astype(np.float32), parts.tracks

    def _fluorescence(self, rng: np.random.Generator, a: Anatomy) -> np.ndarray:
        u, size = rng.uniform, self.culture.diameter
        dome = np.sqrt(a.depth * (2 - a.depth))
        grainy = u(0, 0.25) * a.fine + u(0, 0.3) * a.coarse
        if self.culture.kind in ("nucleus", "rod") or (self.culture.kind == "round" and u() < 0.6):
            stain = a.inside + u(0, 1) ** 2 * (dome - a.inside)
            stain *= np.exp(grainy + u(0, 0.4) * a.mitotic * a.fine)
            patchy = u(0.3, 1.0) * (u() < 0.25)  # dense chromatin, far brighter than the rest
            stain *= np.exp(patchy * (blur(a.coarse, size * u(0, 0.07)).clip(-1.2, 1.6) - 0.5))
            spots = rng.choice([0, -u(0.4, 1), u(0.5, 2.3) ** 2], p=[0.35, 0.35, 0.3])
            stain *= 1 + spots * a.nucleoli * (1 - a.mitotic) * np.minimum(a.depth * 5, 1)
            stain *= 1 + u(0, 2) * (u() < 0.15) * a.granules
            stain *= 1 + u(0, 1) * (u() < 0.15) * np.exp(-a.depth * 8)
            stain *= 1 + (u(0.6, 1.8) if u() < 0.8 else u(-0.6, 0.3)) * a.mitotic
        else:
            stain = u(0.1, 0.7) * a.inside + u(0, 1) * dome + u(0, 1.5) * a.body
            stain *= np.exp(grainy) * (1 + u(-0.85, 0.8) * a.nucleus)
            stain *= 1 + u(0, 3) * (u() < 0.4) * a.granules * (1 - a.nucleus)
            stain += (
                u(0.5, 4) * (u() < 0.25) * np.exp(-a.depth * u(8, 20) + 0.3 * a.coarse) * a.inside
            )
            stain *= (1 + u(0, 1.2) * a.mitotic) * 0.7
        # People draw an outline where the glow fades: the more blur, the further outside the stain.
        sigma = u(0.35, 0.6) + min(size, 32) * 0.06 * u() ** 2
        stain *= (blur(a.inside, min(2.2 * (sigma - 0.45), 2.6, 0.1 * size)) * 2.2 - 1.2).clip(0)
        image = (stain * a.brightness + self.specks * u(0, 1.2) * (u() < 0.4)).astype(np.float32)
        glow = blur(image, size * u(0.15, 0.6)) * u(0, 0.8) ** 2
        haze = (
            smooth_noise(rng, self.shape, size * u(0.8, 2)).clip(0) * u(0, 0.15) ** 2 * (u() < 0.3)
        )
        return blur(image, sigma) + glow + haze

    def _thickness(self, rng: np.random.Generator, a: Anatomy) -> np.ndarray:
        """Optical path length: about 1 through a rounded cell."""
        u = rng.uniform
        dome = np.sqrt(a.depth * (2 - a.depth))
        if self.culture.kind == "rod":
            return dome * u(0.3, 0.8) * (1 + u(0, 0.08) * a.coarse) + 0.3 * self.specks
        plump = {"round": u(0.3, 1), "spindle": u(0.1, 1)}.get(self.culture.kind, u(0, 0.7) ** 4)
        flat = u(0.02, 0.12) * a.inside + u(0, 0.85) ** 2 * a.body + u(-0.1, 0.06) * a.nucleus
        ruffles = np.exp(-((a.depth / u(0.08, 0.22)) ** 2)) * np.maximum(a.coarse + u(0, 1), 0)
        flat += u(0.03, 0.3) * (u() < 0.6) * ruffles * a.inside
        organelles = (a.inside + u(0, 3) * a.body) * (1 - u(0.4, 1) * a.nucleus)
        detail = (u(0.005, 0.035) * a.fine + u(-0.12, 0.2) * a.granules) * organelles
        detail += u(0, 0.025) * a.coarse + u(0, 0.2) * a.nucleoli * a.nucleus
        rounded = np.maximum(a.mitotic, plump)
        thickness = flat + (dome * u(0.8, 1.2) - flat) * rounded + detail
        return thickness * a.brightness**0.3 + u(0.1, 0.6) * self.specks

    def _transmitted(
        self, rng: np.random.Generator, thickness: np.ndarray, a: Anatomy
    ) -> np.ndarray:
        u, size = rng.uniform, self.culture.diameter
        path = blur(thickness.astype(np.float32), u(0.35, 0.6) + size * 0.04 * u() ** 3)
        if self.modality == "phase":
            # Thin parts are dark and ringed by a halo; past a certain thickness they turn bright.
            relief = path - (1 - 0.4 * u() ** 3) * blur(path, 1 + size * (0.03 + 0.3 * u() ** 2))
            thick = np.maximum(path - u(0.15, 0.6), 0) * (0 if self.culture.kind == "rod" else 1)
            image = -np.tanh(relief * u(3, 9)) * 0.5 + blur(thick, 0.7) * u(0, 3.5)
            image = np.where(image > 0, image, image * u(0.5, 1)) * (-1 if u() < 0.12 else 1)
        else:
            rings = path - blur(path, 0.6 + size * u(0.01, 0.08))
            shear = u(0, 2 * np.pi)
            dy, dx = np.gradient(path)
            slope = np.float32(np.sin(shear)) * dy + np.float32(np.cos(shear)) * dx
            if self.modality == "dic":
                image = slope * 4 + rings * u(-5, 5) * (u() < 0.6) + path * u(-0.15, 0.15)
            else:
                image = (
                    rings * u(3, 8) * rng.choice([-1, 1]) - path * u(0, 0.7) ** 2 + slope * u(0, 1)
                )
        strength = np.sqrt(np.square(image * a.inside).sum() / (a.inside.sum() + 1)) + 0.03
        return image / strength + self.smudges * u(0.2, 1.6)
