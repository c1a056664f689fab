"""Which files can be movies, known without the readers' slow imports."""

import glob
import os
import re
from pathlib import Path

TIFFS = (".tif", ".tiff", ".btf", ".tf8", ".stk", ".lsm")
PICTURES = (".png", ".jpg", ".jpeg", ".bmp")
IMAGES = TIFFS + PICTURES
VENDOR = (".nd2", ".czi", ".lif")
VIDEOS = (".avi", ".mp4", ".mov", ".mkv", ".m4v", ".mpg", ".mpeg", ".wmv", ".webm", ".gif")
READ = IMAGES + VENDOR + VIDEOS
NOT_READ = {
    **dict.fromkeys((".oib", ".oif", ".oir", ".vsi"), "an Olympus"),
    **dict.fromkeys((".lof", ".xlef", ".xlif", ".lei"), "a Leica"),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), "an HDF5"),
    **dict.fromkeys((".npy", ".npz"), "a NumPy"),
    ".ims": "an Imaris",
    ".dv": "a DeltaVision",
    ".zvi": "an AxioVision",
    ".sld": "a SlideBook",
    ".mvd2": "a Volocity",
    ".ics": "an ICS",
    ".mrc": "an MRC",
    ".nii": "a NIfTI",
}
FIRST_FRAME = "first_frame.txt"
"""In the ctc/ of a part of a movie, whose masks must count from 0: the frame of the first."""
NOT_MOVIES = ("_gt", "_st", "_res", "_err_seg", "_masks", "_labels")
"""Endings of the folders that lie beside movies."""


def not_read(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix == ".nd":
        return f"{path} only lists MetaMorph's images. Give the folder that holds them."
    kind = f"{NOT_READ[suffix]} file, a format" if suffix in NOT_READ else "in a format"
    return (
        f"{path} is {kind} that celltrail does not read. It reads TIFF, PNG, JPEG, video, OME-Zarr, "
        "ND2, CZI and LIF; Fiji and bioformats2raw convert most others."
    )


def is_zarr(path: Path) -> bool:
    return any((path / name).exists() for name in ("zarr.json", ".zgroup", ".zarray"))


def is_pattern(path: str | Path) -> bool:
    return glob.has_magic(str(path)) and not os.path.exists(path)


def stem(path: str | Path) -> str:
    name = os.path.basename(os.path.abspath(path))
    suffixes = "|".join(map(re.escape, (*READ, ".zarr")))
    return re.sub(rf"(\.ome)?({suffixes})$", "", name, flags=re.IGNORECASE)
