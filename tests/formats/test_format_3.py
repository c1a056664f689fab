"""What release 0.2.0 wrote: a tiny model for 3D, and its result for a simulated movie. These files never change."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from running import celltrail as command

import celltrail

HERE = Path(__file__).parent / "3"


def test_a_result_opens():
    result = celltrail.load(HERE / "stored" / "movie")
    assert result.masks.shape == result.image.shape == (3, 14, 64, 64) and result.verdict
    assert np.count_nonzero(result.masks[:]) == result.cells.volume.sum() > 0


def test_a_result_is_made_again_by_its_recipe_and_its_model(tmp_path):
    copy = shutil.copytree(HERE, tmp_path / "copy")
    (copy / "stored" / "movie" / "cells.csv").unlink()
    command(copy, "update", "stored/movie")
    now, then = (pd.read_csv(top / "stored" / "movie" / "cells.csv") for top in (copy, HERE))
    assert now[["frame", "track", "parent"]].equals(then[["frame", "track", "parent"]])
    assert np.allclose(now[["z", "y", "x"]], then[["z", "y", "x"]], atol=0.5)
    assert not (copy / "stored" / "movie" / "kept").exists()
