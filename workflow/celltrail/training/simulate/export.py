"""A simulation's truth in the challenge's terms, and the demo's movie."""

from pathlib import Path

import numpy as np
import tifffile

from celltrail.training.simulate import Simulation, simulate
from celltrail.training.simulate.stacks import Optics, simulate_stacks
from celltrail.training.simulate.tissue import Tissue
from celltrail.training.simulate.world import Culture


def visible_tracks(movie: Simulation) -> tuple[np.ndarray, np.ndarray]:
    """Label images, and rows of (label, first, last, parent), for what is in the field.

    A cell that leaves and returns is a new track, and a division counts if all three cells are seen.
    """
    labels = np.zeros(movie.tracks.shape, np.uint16)
    rows: list[list[int]] = []
    latest: dict[int, list[int]] = {}
    for t, frame in enumerate(movie.tracks):
        present, lookup = np.unique(frame[frame > 0]).tolist(), np.zeros(frame.max() + 1, np.uint16)
        mothers = [
            movie.births[cell][0] for cell in present if movie.births.get(cell, (0, -1))[1] == t
        ]
        for cell in present:
            if cell not in latest or latest[cell][2] < t - 1:
                mother = movie.births.get(cell, (0, 0))[0]
                seen = (
                    mothers.count(mother) == 2 and mother in latest and latest[mother][2] == t - 1
                )
                latest[cell] = [len(rows) + 1, t, t, latest[mother][0] if seen else 0]
                rows.append(latest[cell])
            latest[cell][2], lookup[cell] = t, latest[cell][0]
        labels[t] = lookup[frame]
    return labels, np.array(rows, int).reshape(-1, 4)


def save(folder: Path, movie: Simulation) -> None:
    """movie.tif, and truth/ with TRA and SEG."""
    labels, tracks = visible_tracks(movie)
    for part, prefix in (("TRA", "man_track"), ("SEG", "man_seg")):
        (folder / "truth" / part).mkdir(parents=True)
        for t, image in enumerate(labels):
            tifffile.imwrite(
                folder / "truth" / part / f"{prefix}{t:03}.tif",
                image,
                compression="zlib",
                photometric="minisblack",
            )
    np.savetxt(folder / "truth" / "TRA" / "man_track.txt", tracks, "%d")
    axes = "T" + "ZYX"[1 - labels.ndim :]
    tifffile.imwrite(folder / "movie.tif", movie.recorded(), imagej=True, metadata={"axes": axes})


def demo(frames: int, shape: tuple[int, ...], z_step: float = 1) -> Simulation:
    if len(shape) > 2:
        return simulate_stacks(5, frames, shape, Tissue(count=28, cycle=22), Optics(z_step))
    culture = Culture(
        diameter=24,
        cover=0.05,
        colonies=0.3,
        spacing=1.2,
        speed=0.14,
        cycle=22,
        brightness_spread=0.25,
    )
    return simulate(12, frames, (shape[0], shape[1]), culture)
