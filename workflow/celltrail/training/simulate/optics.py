"""What simulated cells look like through each kind of microscope, before the camera.

The numbers are ranges wide enough to hold real movies, not models of any one instrument.
"""

from typing import Literal

import cv2
import numpy as np

from celltrail.training.simulate.anatomy import Anatomy, anatomy
from celltrail.training.simulate.dish import Dish
from celltrail.training.simulate.filters import blur, log_uniform
from celltrail.training.simulate.world import Culture

Modality = Literal["fluorescence", "membrane", "phase", "dic", "brightfield"]


def _nuclear_stain(rng: np.random.Generator, a: Anatomy, size: float, blotchy: bool) -> np.ndarray:
    u = rng.uniform
    if blotchy:  # a few soft clumps of chromatin, in a nucleus that is hardly seen between them
        clumps = blur(a.coarse, size * u(0.02, 0.08))
        clumps /= np.sqrt((np.square(clumps) * a.inside).sum() / (a.inside.sum() + 1)) + 0.01
        clumps = (clumps - u(-0.8, 0.5)).clip(0, 2.5) ** u(1, 1.7) * a.depth ** u(0.1, 0.7)
        clumps *= np.exp(u(0, 0.3) * a.fine) + u(0, 1) ** 2 * a.granules
        stain = log_uniform(rng, 0.04, 0.4) * a.dome + 0.7 * clumps
        return blur(stain * (1 + u(0, 1.5) * a.mitotic), size * u(0.02, 0.05)) * a.inside
    stain = a.inside + u(0, 1) ** 2 * (a.dome - a.inside)
    stain *= np.exp((u(0, 0.25) + u(0, 0.4) * a.mitotic) * a.fine + u(0, 0.3) * a.coarse)
    if u() < 0.3:  # dense chromatin, far brighter than the rest
        patches = blur(a.coarse, size * u(0, 0.07))
        stain *= np.exp(u(0.3, 1.2) * (patches.clip(u(-1.2, 0.3), 1.6) - 0.6))
    spots = [0, -u(0.4, 1), u(0.5, 2.3) ** 2][rng.integers(3)]
    nucleoli = a.nucleoli * (1 - a.mitotic) * np.minimum(a.depth * u(3, 12), 1)
    if spots > 0 and u() < 0.45:  # a few large, soft and very bright ones
        nucleoli = a.inside * blur(nucleoli * a.coarse.clip(0, 1), size * u(0.04, 0.11)) * u(3, 8)
    stain *= 1 + spots * nucleoli
    if u() < 0.15:
        stain *= 1 + u(0, 2) * a.granules
    if u() < 0.15:  # the envelope
        stain *= 1 + u(0, 1.5) * np.exp(-a.depth * 8)
    return stain * (1 + (u(0.6, 1.8) if u() < 0.8 else u(-0.6, 0.3)) * a.mitotic)


def _whole_cell_stain(rng: np.random.Generator, a: Anatomy) -> np.ndarray:
    u = rng.uniform
    stain = u(0.1, 0.7) * a.inside + u(0, 1) * a.dome + u(0, 1.8) ** 2 * a.body
    stain *= np.exp(u(0, 0.25) * a.fine + u(0, 0.3) * a.coarse) * (1 + u(-0.85, 1.0) * a.nucleus)
    if u() < 0.4:
        stain *= 1 + u(0, 3) * a.granules * (1 - a.nucleus)
    if u() < 0.15:  # the membrane
        stain *= u(0.1, 1)
        stain += u(0.5, 4) * np.exp(-a.depth * u(8, 20) + 0.3 * a.coarse) * a.inside
    return stain * (1 + u(0, 1.2) * a.mitotic) * 0.7


def _membrane_stain(rng: np.random.Generator, a: Anatomy, size: float, dish: Dish) -> np.ndarray:
    """Bright lines, uneven and sometimes broken, round dark cells."""
    u = rng.uniform
    line = np.exp(-((a.distance / (0.7 + size * u(0.01, 0.08))) ** u(1, 2)))
    line *= np.exp(u(0.1, 0.6) * blur(a.coarse, 1) + u(0, 0.4) * a.fine + u(0, 0.4) * dish.clouds)
    if u() < 0.5:  # junctions only, so a free edge is faint
        line *= u(0.2, 0.6) + 2 * (blur(a.inside, 2) - 0.6).clip(0)
    within = (
        u(0, 0.6) ** 2 * np.exp(u(0, 0.5) * a.fine + u(0, 0.4) * a.coarse)
        + u(0, 1) ** 3 * a.granules
    )
    within *= a.inside * a.brightness**0.5 * (1 + u(-0.9, 0.5) * a.nucleus)
    image = line * (1 + u(0, 0.8) * a.mitotic) + within
    return blur(image, u(0.4, 1.3)) + blur(image, size * 0.3) * u(0, 0.9) ** 2


def _fluorescence(rng: np.random.Generator, a: Anatomy, culture: Culture, dish: Dish) -> np.ndarray:
    u, size = rng.uniform, culture.diameter
    even = culture.kind in ("nucleus", "rod") or (culture.kind in ("round", "bud") and u() < 0.6)
    blotchy = culture.kind == "nucleus" and u() < 0.24
    stain = _nuclear_stain(rng, a, size, blotchy) if even else _whole_cell_stain(rng, a)
    # People draw an outline where the glow fades: the more blur, the further outside the stain.
    sigma = u(0.35, 0.6) + min(size, 32) * 0.06 * u() ** 2
    stain *= (blur(a.inside, min(2.2 * (sigma - 0.45), 2.6, 0.1 * size)) * 2.2 - 1.2).clip(0)
    if u() < 0.3:  # a dark seam between cells that touch
        stain *= np.minimum(a.distance / u(0.6, 1.5), 1)
    image = stain * a.brightness + dish.specks * (u(0, 1.2) * (u() < 0.4))
    image += a.tails * (u(0, 0.5) * (u() < 0.6))
    if not even and u() < 0.3:  # at low magnification
        sigma += size * u(0.02, 0.06)
    background = blur(image, size * u(0.15, 0.6)) * u(0, 0.8 if u() < 0.85 else 1.5) ** 2
    if u() < 0.3:
        background += dish.clouds.clip(0) * u(0, 0.15) ** 2
    if culture.kind == "nucleus" and u() < 0.3:  # some of the stain is in the cytoplasm
        reach = blur(a.inside, size * u(0.3, 0.7)) + 1e-4
        cytoplasm = ((reach * np.exp(0.5 * dish.clouds) - u(0.04, 0.15)) * u(5, 30)).clip(0, 1)
        level = blur(a.inside * a.brightness, size * 0.5) / (blur(a.inside, size * 0.5) + 0.01)
        background += (
            cytoplasm * level * np.exp(u(0, 0.5) * dish.threads) * log_uniform(rng, 0.005, 0.2)
        )
    return blur(image, sigma) + background


def _thickness(
    rng: np.random.Generator, a: Anatomy, culture: Culture, dish: Dish, margin: float
) -> np.ndarray:
    """Optical path length: about 1 through a rounded cell. It starts `margin` px inside outlines."""
    u = rng.uniform
    dirt = u(0.1, 0.6) * dish.specks + u(0.1, 0.6) * dish.walls
    if culture.kind == "rod":
        return a.dome * u(0.3, 0.8) * (1 + u(0, 0.08) * a.coarse) + dirt
    if culture.kind == "bud":
        vacuole = u(0, 0.45) * a.nucleus * (a.brightness > u(0.5, 1.2))
        inner = u(0, 0.04) * a.coarse + u(0, 0.15) * a.granules + u(0, 0.02) * a.fine - vacuole
        return (a.dome ** u(0.4, 1) * (1 + inner)) * u(0.4, 0.9) + dirt
    plump = {"round": u(0.3, 1), "spindle": u(0.1, 1), "fibre": u(0.05, 0.7)}.get(
        culture.kind, u(0, 0.7) ** 4
    )
    flat = u(0.02, 0.12) * a.inside + u(0, 0.85) ** 2 * a.body + u(-0.1, 0.06) * a.nucleus
    flat += u(0, 0.5) ** 2 * a.dome + u(0.1, 0.7) * (u() < 0.4) * a.mound
    if u() < 0.6:
        ruffles = np.exp(-((a.depth / u(0.08, 0.25)) ** 2)) * a.inside
        flat += u(0.03, 0.4) * ruffles * np.maximum(a.coarse + u(0, 0.6) * a.fine + u(0, 1), 0)
    organelles = (a.inside + u(0, 3) * a.body) * (1 - u(0.4, 1) * a.nucleus)
    detail = (u(0.005, 0.045) * a.fine + u(-0.12, 0.2) * a.granules) * organelles
    detail += u(0, 0.025) * a.coarse + u(0, 0.2) * a.nucleoli * a.nucleus
    if culture.kind == "round" and u() < 0.5:  # smooth, as yeast and blood cells are
        detail = detail * u(0.1, 0.6) - u(0, 0.2) * a.nucleus
    thickness = flat + (a.dome * u(0.8, 1.2) - flat) * np.maximum(a.mitotic, plump) + detail
    thickness *= a.brightness**0.3 * (a.distance + 0.5 - margin).clip(0, 1)
    if culture.kind == "spread" and u() < 0.4:  # retraction fibres, which no one outlines
        near = (1 - a.distance / (culture.diameter * u(0.08, 0.3))).clip(0) * (1 - a.inside)
        thickness += near * dish.threads * u(0.01, 0.07)
    return thickness + dirt + a.tails.clip(0, 1) * u(0, 0.15)


def _phase(rng: np.random.Generator, path: np.ndarray, culture: Culture) -> np.ndarray:
    """Thin parts are dark and ringed by a halo; past a certain thickness they turn bright."""
    u = rng.uniform
    size, rod = culture.diameter, culture.kind in ("rod", "bud")
    halo = 1 + size * (0.03 + 0.3 * u() ** 2)
    if u() < {"rod": 0.75, "bud": 0.6}.get(culture.kind, 0):
        # Cells hardly wider than the blur: dark, inside a halo that their whole colony shares.
        width = size / np.sqrt(culture.aspect)
        seen = blur(path, width * u(0.05, 0.24 if culture.kind == "rod" else 0.07))
        near, far = blur(path, width * u(0.2, 0.9)), blur(path, size * u(0.5, 1.6))
        share = u(0.2, 1) if culture.kind == "rod" else u(0.6, 1)
        relief = (share * near + (1 - share) * far) * u(0.6, 1.05) - seen
        return np.expm1(relief * u(0.5, 4)) * (-1 if u() < 0.06 else 1)
    if culture.kind in ("spindle", "round") and u() < 0.35:
        # At low magnification, a whole small cell is bright, with a dark seam or a dark middle.
        seen = blur(path, size * u(0.03, 0.08))
        image = seen - u(0.3, 1) * blur(path, size * u(0.15, 0.4))
        return (
            image
            - u(0, 0.6) ** 2 * (path > 0.03)
            - u(0, 3) * (u() < 0.3) * (seen - u(0.4, 0.8)).clip(0)
        )
    if u() < 0.35:
        # The phase ring dims the undiffracted light, and advances it by a quarter wave.
        turn, passed = path * (u(0.5, 1.5) if rod else u(1.5, 5)), u(0.25, 0.6)
        real, imaginary = np.cos(turn), np.sin(turn)
        direct = blur(real, 1.5 * halo), blur(imaginary, 1.5 * halo)
        light = (real - direct[0] + passed * direct[1]) ** 2
        light += (imaginary - direct[1] - passed * direct[0]) ** 2
        return np.tanh((blur(light, 0.5) - passed**2) * u(0.5, 2))
    relief = path - (1 - 0.4 * u() ** 3) * blur(path, halo)
    image = -np.tanh(relief * u(3, 9)) * 0.5
    if not rod:
        image += blur(np.maximum(path - u(0.15, 0.6), 0), 0.7) * u(0, 3.5)
    return np.where(image > 0, image, image * u(0.5, 1)) * (-1 if u() < 0.12 else 1)


def _defocused(rng: np.random.Generator, path: np.ndarray, size: float) -> np.ndarray:
    """The fringes of a wave that has travelled on past the cells."""
    u = rng.uniform
    width, turn = 0.8 + size * u(0.01, 0.1), path * u(1, 4)
    y, x = (np.fft.fftfreq(side).astype(np.float32) * (2 * np.pi * width) for side in path.shape)
    fresnel = (y[:, None] ** 2 + x**2) / 2
    lens = np.exp(fresnel * np.complex64(-u(0.1, 0.5) + 1j * rng.choice([-1, 1])))
    wave = np.fft.ifft2(np.fft.fft2(np.cos(turn) + 1j * np.sin(turn)) * lens)
    return np.abs(wave) ** 2 - 1


def _transmitted(
    rng: np.random.Generator, a: Anatomy, culture: Culture, dish: Dish, modality: Modality
) -> np.ndarray:
    u, size = rng.uniform, culture.diameter
    margin = min(size, 36) * u(0, 0.04) * (modality == "phase")
    thickness = _thickness(rng, a, culture, dish, margin)
    path = blur(thickness, u(0.3, 0.55) + size * 0.04 * u() ** 4)
    if modality == "phase":
        image = _phase(rng, path, culture)
    else:
        rings = path - blur(path, 0.6 + size * u(0.01, 0.08))
        shear, (dy, dx) = u(0, 2 * np.pi), np.gradient(path)
        slope = cv2.addWeighted(dy, np.sin(shear), dx, np.cos(shear), 0)
        if modality == "dic":
            image = slope * 4 + rings * (u(-8, 8) * (u() < 0.6)) + path * u(-0.15, 0.15)
        else:
            sharp = u() < 0.55
            image = (
                rings * (u(3, 8) * (-1) ** (u() < 0.5)) if sharp else _defocused(rng, path, size)
            )
            image += slope * u(0, 1) - path * u(0, 0.7) ** 2
        image = np.tanh(image * u(0.1, 2))
    strength = np.sqrt(np.square(image * a.inside).sum() / (a.inside.sum() + 1)) + 0.01
    return image / strength + dish.smudges * u(0.3, 1.25) ** 2


class Microscope:
    """One modality with randomly drawn stains and optics, over one dish."""

    def __init__(
        self, rng: np.random.Generator, modality: Modality, culture: Culture, shape: tuple[int, int]
    ) -> None:
        self.modality, self.culture, self.shape = modality, culture, shape
        self.seed, self.dish = int(rng.integers(2**32)), Dish(rng, shape, culture.diameter)

    def look(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The clean image, with the background near 0, and each pixel's track."""
        # The same seed in every frame: what is drawn from it are the microscope's settings.
        rng = np.random.default_rng(self.seed)
        parts = anatomy(rng, cells, self.culture, self.shape)
        if self.modality == "fluorescence":
            return _fluorescence(rng, parts, self.culture, self.dish), parts.tracks
        if self.modality == "membrane":
            return _membrane_stain(rng, parts, self.culture.diameter, self.dish), parts.tracks
        return _transmitted(rng, parts, self.culture, self.dish, self.modality), parts.tracks
