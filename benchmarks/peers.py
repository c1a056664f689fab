"""Thin callers for the peers: peers.py watershed|wells|link|cellpose FOLDER OUT DIAMETER

They run in an environment of their own:

pip install torch numba laptrack scikit-image imagecodecs natsort opencv-python-headless fastremap roifile fill_voids tqdm
pip install --no-deps cellpose==3.1.1.2
"""

import sys
import time
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage


def nuclei(frame: Path | np.ndarray, size: float) -> np.ndarray:
    from skimage import feature, filters, segmentation

    pixels = tifffile.imread(frame) if isinstance(frame, Path) else frame
    image = ndimage.gaussian_filter(pixels.astype("f4"), size / 15)
    image = np.log1p(image - image.min())
    inside = image > filters.threshold_otsu(image)
    distance = ndimage.gaussian_filter(ndimage.distance_transform_edt(inside), 1)
    markers = np.zeros(inside.shape, "i4")
    for number, (y, x) in enumerate(feature.peak_local_max(distance, round(size / 3), size / 8), 1):
        markers[y, x] = number
    return segmentation.watershed(-distance, markers, mask=inside).astype("u2")


def link(masks: list[np.ndarray], out: Path, reach: float, splitting_reach: float) -> None:
    """By laptrack, to the challenge's format."""
    import pandas as pd
    from laptrack import LapTrack
    from skimage.measure import regionprops_table

    spots = [
        pd.DataFrame(regionprops_table(mask, properties=["label", "centroid"])).assign(frame=t)
        for t, mask in enumerate(masks)
    ]
    tracker = LapTrack(
        cutoff=reach**2, splitting_cutoff=splitting_reach**2, gap_closing_cutoff=False
    )
    table, divisions, _ = tracker.predict_dataframe(pd.concat(spots), ["centroid-0", "centroid-1"])
    table = table.reset_index(drop=True)
    out.mkdir(parents=True, exist_ok=True)
    for t, part in table.groupby("frame"):
        tracks = np.bincount(part["label"], part["track_id"] + 1, masks[t].max() + 1).astype("u2")
        tifffile.imwrite(out / f"mask{t:03}.tif", tracks[masks[t]], compression="zlib")
    lives = table.groupby("track_id")["frame"].agg(["min", "max"]).assign(parent=0)
    if len(divisions):
        lives.loc[divisions["child_track_id"], "parent"] = (
            divisions["parent_track_id"].to_numpy() + 1
        )
    lives.set_axis(lives.index + 1).to_csv(out / "res_track.txt", sep=" ", header=False)


def cellpose(files: list[Path]) -> float:
    """Seconds for Cellpose 3's network alone, with random weights: five frames, scaled up to all."""
    from cellpose.core import run_net
    from cellpose.resnet_torch import CPnet

    network, seconds = CPnet([2, 32, 64, 128, 256], 3, 3).eval(), []
    for file in files[:5]:
        image = ndimage.zoom(
            tifffile.imread(file).astype("f4"), 17 / 26, order=1
        )  # its nuclei are 17 px
        began = time.perf_counter()
        run_net(network, np.dstack([image, np.zeros_like(image)])[None])
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds)) * len(files)


if __name__ == "__main__":
    frames = sorted(Path(sys.argv[2]).glob("*.tif"))
    if sys.argv[1] == "cellpose":
        print(cellpose(frames))
    elif sys.argv[1] == "link":
        given = [tifffile.imread(file) for file in frames]
        areas = np.concatenate([np.unique(mask, return_counts=True)[1][1:] for mask in given])
        diameter = 2 * np.sqrt(np.median(areas) / np.pi)
        link(given, Path(sys.argv[3]), 1.5 * diameter, 1.5 * diameter)
    elif sys.argv[1] == "wells":
        size = float(sys.argv[4])
        for well in frames:
            found = [nuclei(frame, size) for frame in tifffile.imread(well)]
            link(found, Path(sys.argv[3], well.stem), size, 1.5 * size)
    else:
        size = float(sys.argv[4])
        with get_context("fork").Pool(2) as pool:  # its quickest start
            found = pool.map(partial(nuclei, size=size), frames)
        link(found, Path(sys.argv[3]), size, 1.5 * size)
