"""What release 0.1.0 wrote, from a simulated movie. These files never change, and must always open."""

from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

import celltrail

FILES = Path(__file__).with_name("1")


def test_a_result_opens():
    result = celltrail.load(FILES / "result")
    assert len(result.cells) == 20 and len(result.tracks) == 7 and result.graph == {4: [1], 5: [1]}
    assert np.array_equal(result.image, tifffile.imread(FILES / "movie.tif"))
    for cell in result.cells.itertuples():
        assert np.count_nonzero(result.masks[cell.frame] == cell.track) == cell.area


def test_a_result_serves_as_masks():
    result = celltrail.track(FILES / "movie.tif", masks=FILES / "result")
    assert sorted(result.cells.area) == sorted(celltrail.load(FILES / "result").cells.area)


def test_a_model_finds_the_cells_that_it_found():
    then_default = {"bandwidth": 0.3, "foreground": 0.35, "min_area": 0.06}
    cells = celltrail.track(
        FILES / "movie.tif", model=FILES / "tiny.safetensors", diameter=24, cluster=then_default
    ).cells
    now, then = (
        t.sort_values(["frame", "x"]) for t in (cells, pd.read_csv(FILES / "tiny-cells.csv"))
    )
    assert np.allclose(now[["frame", "y", "x"]], then[["frame", "y", "x"]], atol=0.5)
    assert np.allclose(now.area, then.area, rtol=0.05)


def test_corrections_apply(recwarn):
    result = celltrail.track(
        FILES / "movie.tif",
        model=FILES / "tiny.safetensors",
        diameter=24,
        corrections=FILES / "corrections.csv",
    )
    assert not [warning for warning in recwarn if "not applied" in str(warning.message)]
    columns, then = ["start", "end", "fate"], celltrail.load(FILES / "result").tracks
    assert sorted(result.tracks[columns].values.tolist()) == sorted(then[columns].values.tolist())
