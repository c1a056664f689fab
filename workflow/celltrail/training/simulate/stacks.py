"""A tissue as a microscope's stack of slices shows it."""

from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from numba import njit

from celltrail.training.simulate import Simulation, births_among
from celltrail.training.simulate.filters import blur, log_uniform
from celltrail.training.simulate.tissue import Tissue, grow

PATTERN = 32
"""Side of the cube of noise that chromatin is drawn from."""


@dataclass(frozen=True)
class Optics:
    """Lengths are in pixels."""

    z_step: float = 3.0
    blur: float = 0.8
    depth_blur: float = 2.0  # along z
    stretch: float = 1.0  # of all depths, as where the lens and the medium do not match
    haze: float = 0.2  # out-of-focus light, beside the focused
    fading: float = 0.7  # e-folds of light that are lost from the first slice to the last
    scatter: float = 0.5  # the share of the deepest slice's light that is blurred more
    chromatin: float = 0.2
    grain: float = 2.5  # of the chromatin
    nucleoli: float = 0.3
    rim: float = 0.0  # how much brighter a nucleus is at its edge than in its middle
    lumps: float = 0.05  # of its outline
    cytoplasm: float = 0.0  # glow round the nuclei
    mottle: float = 0.0  # of the tissue's own faint light
    margin: float = (
        0.0  # by how many widths of the blur the truth's outlines lie outside the nuclei
    )


def random_optics(rng: np.random.Generator, diameter: float) -> Optics:
    u = rng.uniform
    return Optics(
        z_step=min(log_uniform(rng, 1.8, 11), 0.7 * diameter),
        blur=u(0.4, 1.2) * (1 + (u() < 0.25) * u() * diameter / 16),
        depth_blur=diameter * log_uniform(rng, 0.05, 0.38),
        stretch=u(1.2, 2.3) if u() < 0.4 else u(0.7, 1.15),
        haze=u(0, 1) ** 2 * 1.3,
        fading=u(0, 2.2) * (u() < 0.7),
        scatter=u() * (u() < 0.6),
        chromatin=log_uniform(rng, 0.04, 0.6),
        grain=diameter * u(0.08, 0.25),
        nucleoli=u(0, 0.9) * (u() < 0.5),
        rim=u(-0.7, 0.1) if u() < 0.65 else u(0, 0.9),
        lumps=u(0, 0.12),
        cytoplasm=u(0, 0.4) * (u() < 0.3),
        mottle=log_uniform(rng, 0.004, 0.06) * (u() < 0.55),
        margin=1.1,  # people outline as far as they see a nucleus, and not where its membrane is
    )


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _noise(cube: np.ndarray, a: float, b: float, c: float) -> float:
    i, j, k, total = int(a), int(b), int(c), 0.0
    for corner in range(8):
        p, q, r = corner & 1, (corner >> 1) & 1, corner >> 2
        weight = abs(1 - p - (a - i)) * abs(1 - q - (b - j)) * abs(1 - r - (c - k))
        total += weight * cube[(i + p) % PATTERN, (j + q) % PATTERN, (k + r) % PATTERN]
    return 1.7 * total


@njit(cache=True, nogil=True, fastmath=True)
def _draw(
    cells: np.ndarray,
    shape: tuple[int, int, int],
    step: float,
    cube: np.ndarray,
    looks: tuple[float, ...],
    margins: tuple[float, float],
) -> tuple[np.ndarray, np.ndarray]:
    """Light and tracks. Where two nuclei overlap, a voxel is that one's in which it lies deeper.
    Nuclei are drawn larger by the `margins`, along z and in the plane."""
    chromatin, grain, nucleoli, rim, lumps = looks
    light, tracks = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
    least = np.ones(shape, np.float32)
    for cell in cells:
        centre, radii, turn, g = cell.centre, cell.radii, cell.turn, cell.grain + 100
        reach, wave = (radii.max() + max(margins)) * (1 + 2 * lumps), 0.9 * radii.mean()
        extent = np.sqrt(np.square(turn.T * radii).sum(1))
        sz, sy, sx = extent / (extent + np.array([margins[0], margins[1], margins[1]]))
        for z in range(
            max(0, int((centre[0] - reach) / step)),
            min(shape[0], int((centre[0] + reach) / step) + 2),
        ):
            for y in range(
                max(0, int(centre[1] - reach)), min(shape[1], int(centre[1] + reach) + 2)
            ):
                for x in range(
                    max(0, int(centre[2] - reach)), min(shape[2], int(centre[2] + reach) + 2)
                ):
                    dz, dy, dx = (
                        (z * step - centre[0]) * sz,
                        (y - centre[1]) * sy,
                        (x - centre[2]) * sx,
                    )
                    a = turn[0, 0] * dz + turn[0, 1] * dy + turn[0, 2] * dx
                    b = turn[1, 0] * dz + turn[1, 1] * dy + turn[1, 2] * dx
                    c = turn[2, 0] * dz + turn[2, 1] * dy + turn[2, 2] * dx
                    out = np.sqrt((a / radii[0]) ** 2 + (b / radii[1]) ** 2 + (c / radii[2]) ** 2)
                    if out > 1 + 2 * lumps:
                        continue
                    coarse = _noise(cube, g[0] + a / wave, g[1] + b / wave, g[2] + c / wave)
                    out *= 1 + lumps * coarse
                    before = least[z, y, x]
                    # No stain lies between two nuclei that press on each other.
                    seam = min(1.0, 0.45 + 4 * abs(out - before)) if max(out, before) < 1 else 1.0
                    if out < before:
                        fine = _noise(cube, g[1] + a / grain, g[2] + b / grain, g[0] + c / grain)
                        holes = _noise(
                            cube, g[2] + 2 * a / wave, g[0] + 2 * b / wave, g[1] + 2 * c / wave
                        )
                        hole = nucleoli * min(max(2 * holes - 1.2, 0.0), 1.0) * (out < 0.75)
                        value = np.exp(chromatin * fine) * (1 - hole) * (1 + rim * (out**2 - 0.6))
                        light[z, y, x], tracks[z, y, x], least[z, y, x] = (
                            cell.glow * value,
                            cell.track,
                            out,
                        )
                    light[z, y, x] *= seam
    return light, tracks


def _along_z(volume: np.ndarray, sigma: float, every: int) -> np.ndarray:
    """Blurred by that many slices, and then every so many of them."""
    depths = np.arange(len(volume))
    weights = np.exp(-0.5 * ((depths[::every, None] - depths) / max(sigma, 0.2)) ** 2)
    weights /= weights.sum(1).max()
    return (weights.astype(np.float32) @ volume.reshape(len(volume), -1)).reshape(
        -1, *volume.shape[1:]
    )


def look(
    cells: np.ndarray, shape: tuple[int, ...], optics: Optics, diameter: float, cube: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A stack's light, without noise, and its tracks."""
    every, (depth, height, width) = int(np.ceil(optics.z_step / 2.5)), shape
    fine = optics.z_step / every
    looks = tuple(
        map(float, (optics.chromatin, optics.grain, optics.nucleoli, optics.rim, optics.lumps))
    )
    drawn = ((depth - 1) * every + 1, height, width)
    light, tracks = _draw(cells, drawn, fine / optics.stretch, cube, looks, (0.0, 0.0))
    tracks = tracks[::every]
    if optics.margin:
        margins = optics.margin * optics.depth_blur / optics.stretch, optics.margin * optics.blur
        tracks = _draw(
            cells, (depth, height, width), optics.z_step / optics.stretch, cube, looks, margins
        )[1]
    deep = np.linspace(0, 1, depth, dtype=np.float32)
    small = np.stack(
        [cv2.resize(plane, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA) for plane in light]
    )
    # Out of focus, light spreads further the further it is from its slice.
    veils = [
        (share, _along_z(small, far * diameter * optics.stretch / fine, every), wide * diameter / 4)
        for share, far, wide in (
            (0.6 * optics.haze, 0.6, 0.15),
            (optics.haze, 1.5, 0.45),
            (3 * optics.cytoplasm, 0.5, 0.6),
        )
    ]
    image = _along_z(light, optics.depth_blur / fine, every)
    body, grain = np.tanh(25 * blur(small.max(0), diameter / 5)), 0.6 * diameter
    for z, plane in enumerate(image):
        veil = sum(share * blur(spread[z], wide) for share, spread, wide in veils)
        if optics.mottle:
            level, share = divmod(z * optics.z_step / optics.stretch / grain, 1)
            pattern = (1 - share) * cube[int(level) % PATTERN] + share * cube[
                int(level + 1) % PATTERN
            ]
            patches = cv2.resize(
                pattern[: int(height / grain) + 2, : int(width / grain) + 2],
                body.shape[::-1],
                interpolation=cv2.INTER_CUBIC,
            )
            veil = veil + optics.mottle * body * np.exp(0.55 * patches)
        scattered = optics.scatter * deep[z]
        plane[:] = (1 - scattered) * blur(plane, optics.blur) + scattered * blur(
            plane, optics.blur + diameter / 12
        )
        plane += cv2.resize(np.asarray(veil, np.float32), (width, height))
    return image * np.exp(-optics.fading * deep)[:, None, None], tracks


def box_of(shape: tuple[int, ...], optics: Optics) -> np.ndarray:
    """The part of a tissue that a stack shows."""
    return np.array([(shape[0] - 1) * optics.z_step / optics.stretch, *shape[1:]], float)


def simulate_stacks(
    seed: int,
    frames: int,
    shape: tuple[int, ...],
    tissue: Tissue | None = None,
    optics: Optics | None = None,
    first: int = 0,
) -> Simulation:
    """With images and tracks (frame, z, y, x), from the frame `first` on."""
    rng, tissue, optics = np.random.default_rng(seed), tissue or Tissue(), optics or Optics()
    cube = rng.standard_normal((PATTERN,) * 3, np.float32)
    movie = Simulation(
        np.empty((frames - first, *shape), np.float32),
        np.empty((frames - first, *shape), np.int32),
        {},
    )
    for t, cells in enumerate(islice(grow(rng, tissue, box_of(shape, optics)), first, frames)):
        movie.births |= births_among(cells, t)
        movie.images[t], movie.tracks[t] = look(cells, shape, optics, tissue.diameter, cube)
    return movie
