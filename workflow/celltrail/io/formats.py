"""Which files can be movies, known without the readers' slow imports."""

from pathlib import Path

IMAGES = (".tif", ".tiff", ".btf", ".tf8", ".png")
VENDOR = (".nd2", ".czi")


def is_zarr(path: Path) -> bool:
    return any((path / name).exists() for name in ("zarr.json", ".zgroup", ".zarray"))
