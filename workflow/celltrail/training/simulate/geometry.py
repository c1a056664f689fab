"""Compiled loops of the simulator: collisions and drawing."""

import numpy as np
from numba import njit

ANGLES = 96
BEADS = (-1.0, -0.67, -0.33, 0.0, 0.33, 0.67, 1.0)


@njit(cache=True, nogil=True)
def push_apart(
    centre: np.ndarray, angle: np.ndarray, radius: np.ndarray, stretch: np.ndarray, rounds: int
) -> None:
    """Relax overlaps in place. A cell collides as seven beads along its long axis."""
    width = radius / np.sqrt(stretch)
    reach = radius * np.sqrt(stretch) - width
    for _ in range(rounds):
        order = np.argsort(centre[:, 0])
        sin, cos = np.sin(angle), np.cos(angle)
        longest = (reach + width).max() if len(order) else 0.0
        for rank, i in enumerate(order):
            for j in order[rank + 1 :]:
                dy, dx = centre[j, 0] - centre[i, 0], centre[j, 1] - centre[i, 1]
                if dy > 2 * longest:
                    break
                if dy * dy + dx * dx > (reach[i] + width[i] + reach[j] + width[j]) ** 2:
                    continue
                nearest, y, x, on_i, on_j = np.inf, 0.0, 0.0, 0.0, 0.0
                for a in BEADS:
                    for b in BEADS:
                        by = dy + b * reach[j] * sin[j] - a * reach[i] * sin[i]
                        bx = dx + b * reach[j] * cos[j] - a * reach[i] * cos[i]
                        if by * by + bx * bx < nearest:
                            nearest, y, x, on_i, on_j = by * by + bx * bx, by, bx, a, b
                distance = np.sqrt(nearest) + 1e-6
                push = 0.4 * (width[i] + width[j] - distance) / distance
                if push > 0:
                    for cell, lever, sign in ((i, on_i, -push), (j, on_j, push)):
                        centre[cell, 0] += sign * y
                        centre[cell, 1] += sign * x
                        torque = sign * lever * (y * cos[cell] - x * sin[cell])
                        angle[cell] += 0.7 * torque * reach[cell] / (reach[cell] + width[cell]) ** 2


@njit(cache=True, nogil=True, fastmath=True)
def draw(
    shape: tuple[int, int],
    centre: np.ndarray,
    angle: np.ndarray,
    radius: np.ndarray,
    stretch: np.ndarray,
    outline: np.ndarray,
    bend: np.ndarray,
    capsule: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pixel: the cell's row plus 1, or 0; and its place along and across that cell, in
    pixels. Where cells overlap, the one whose middle is relatively nearer has the pixel."""
    owner = np.zeros(shape, np.int32)
    best = np.ones(shape, np.float32)
    along, across = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for i in range(len(centre)):
        long, short = radius[i] * np.sqrt(stretch[i]), radius[i] / np.sqrt(stretch[i])
        widest = outline[i].max()
        reach = long * widest * (1 + 0.5 * abs(bend[i])) + 1
        sin, cos = np.sin(angle[i]), np.cos(angle[i])
        cy, cx = centre[i, 0], centre[i, 1]
        for y in range(max(0, int(cy - reach)), min(shape[0], int(cy + reach) + 1)):
            for x in range(max(0, int(cx - reach)), min(shape[1], int(cx + reach) + 1)):
                u, v = (x - cx) * cos + (y - cy) * sin, (y - cy) * cos - (x - cx) * sin
                v -= bend[i] * (u * u / long - long / 4)
                a = max(abs(u) - (long - short), 0.0) / short if capsule else u / long
                squared = a * a + (v / short) ** 2
                if squared >= (best[y, x] * widest) ** 2:
                    continue
                rho = np.sqrt(squared)
                turn = (np.arctan2(v / short, u / long) / (2 * np.pi) + 1) * ANGLES
                k, share = int(turn), turn % 1
                rho /= (1 - share) * outline[i, k % ANGLES] + share * outline[i, (k + 1) % ANGLES]
                if rho < best[y, x]:
                    best[y, x], owner[y, x], along[y, x], across[y, x] = rho, i + 1, u, v
    return owner, along, across
