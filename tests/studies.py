"""Simulated experiments whose answers are known beforehand."""

import numpy as np
from scipy import ndimage


def walks(seed, count, frames, step, persistence=0.0, apart=60):
    """(frame, cell, 2): from a grid, in steps with that spread along each axis."""
    rng, side = np.random.default_rng(seed), int(np.ceil(count**0.5))
    steps = rng.normal(0, step, (frames, count, 2))
    for t in range(1, frames):
        steps[t] = persistence * steps[t - 1] + (1 - persistence**2) ** 0.5 * steps[t]
    steps[0] = 0
    return (np.stack(np.divmod(np.arange(count), side), 1) + 1) * apart + steps.cumsum(0)


def painted(places, shape, radius=9):
    """Label images in which each pixel near enough is the nearest place's."""
    labels = np.zeros((len(places), *shape), np.uint16)
    for image, frame in zip(labels, places, strict=True):
        nearest = np.full(shape, float(radius))
        for label, place in enumerate(frame, 1):
            box = tuple(
                slice(max(int(p) - radius - 1, 0), max(int(p) + radius + 2, 0)) for p in place
            )
            grid = np.indices(image[box].shape).T + [part.start for part in box]
            distance = np.linalg.norm(grid - place, axis=-1).T
            image[box][distance < nearest[box]] = label
            nearest[box] = np.minimum(nearest[box], distance)
    return labels


def reporter(places, shape, ratios, seed=0, reach=24, lamp=1500):
    """(frame, channel, y, x) and the nuclei's labels. Channel 1 has these `ratios` (frame, cell) of
    cytoplasm to nucleus, under a lamp whose glow is many times the signal."""
    nuclei, bodies = painted(places, shape), painted(places, shape, reach)
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    light = np.exp(-((y - 0.3) ** 2 + (x - 0.6) ** 2) / 0.35)
    frames = []
    for nucleus, body, ratio in zip(nuclei, bodies, ratios, strict=True):
        inner = np.r_[0, 400 / (1 + ratio)]
        signal = np.where(nucleus > 0, inner[nucleus], (inner * np.r_[0, ratio])[body])
        frames.append(
            [
                100 + 600 * ndimage.gaussian_filter(1.0 * (nucleus > 0), 0.8),
                100 + lamp * light + signal * (0.7 + 0.3 * light),
            ]
        )
    return np.random.default_rng(seed).normal(frames, 6).astype(np.uint16), nuclei


def culture(seed, founders, frames, cycle, spread=0.2):
    """Rows of (start, end, divides, born in the movie), in frames, for a culture in steady growth."""
    rng, rows = np.random.default_rng(seed), []
    waiting = list(-cycle * (4 + rng.random(founders // 20)))
    while waiting:
        birth = waiting.pop()
        end = birth + cycle * rng.lognormal(0, spread)
        waiting += [end, end] * bool(end <= frames - 1)
        if end > 0:
            rows.append(
                (
                    max(int(np.ceil(birth)), 0),
                    min(int(np.ceil(end)) - 1, frames - 1),
                    end <= frames - 1,
                    birth > 0,
                )
            )
    return np.array(rows)
