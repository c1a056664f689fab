"""Format 2: the tiny model of format 1 with flat normalisation and a linker of its own; corrections that name their movie."""

from pathlib import Path

import numpy as np
import pandas as pd

import celltrail

HERE = Path(__file__).parent


def test_a_model_finds_and_links_the_cells_as_it_did():
    cells = celltrail.track(
        HERE / "1" / "movie.tif", model=HERE / "2" / "tiny.safetensors", diameter=24
    ).cells
    then = pd.read_csv(HERE / "2" / "tiny-cells.csv")
    assert cells[["frame", "track", "parent"]].equals(
        then[["frame", "track", "parent"]].astype(cells.dtypes[:3])
    )
    assert np.allclose(cells[["y", "x"]], then[["y", "x"]], atol=0.5)
    assert np.allclose(cells.confidence, then.confidence, atol=0.1)


def test_corrections_of_whole_tracks_and_painted_pixels_apply():
    file = HERE / "2" / "corrections.csv"
    result = celltrail.track(
        HERE / "1" / "movie.tif",
        model=HERE / "2" / "tiny.safetensors",
        diameter=24,
        corrections=file,
    )
    frame, y, x = pd.read_csv(file).loc[0, ["frame", "y", "x"]].astype(float).round().astype(int)
    trimmed, drawn = result.masks[frame, y, x], result.masks[0, 3, 3]
    assert trimmed and trimmed not in result.masks[frame + 1 :]
    assert (result.masks[0] == drawn).sum() == 12
