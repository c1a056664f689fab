"""A model of format 2: the tiny one of format 1, with flat normalisation and a linker of its own."""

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
