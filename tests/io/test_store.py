import numpy as np
import pytest
import zarr
from scenes import discs, link

from celltrail.core.cells import Cells, FrameCells
from celltrail.core.lineage import Lineage
from celltrail.core.links import no_links
from celltrail.core.masks import Masks
from celltrail.io import store
from celltrail.io.arrays import Array
from celltrail.io.paths import atomic


def test_records_come_back_from_a_store_across_its_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "CHUNK", 256)
    images = discs([(30, 30), (80, 90, 30)], [], [(60, 60, 40)])
    cells = [Cells.of(Masks.from_image(image)[0], t) for t, image in enumerate(images)]
    store.write(
        tmp_path / "s",
        [FrameCells(t, c, no_links(), np.ones(len(c), bool)) for t, c in enumerate(cells)],
    )
    for t, found in enumerate(store.read(tmp_path / "s", FrameCells)):
        assert found.frame == t
        assert np.array_equal(found.cells.masks.runs, cells[t].masks.runs)
        np.testing.assert_equal(found.cells.table, cells[t].table)
    assert t == 2


def test_a_failed_write_leaves_the_old_output_and_no_partial_one(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError), atomic(tmp_path / "out") as partial:
        partial.write_text("half")
        raise OSError
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [("out", "old")]


def test_zarr_alone_opens_a_store_s_named_arrays(tmp_path):
    lineage = link(discs(*[[(60, 80)]] * 3))
    store.write(tmp_path / "s", [lineage])
    group = zarr.open_group(tmp_path / "s", mode="r")
    assert group["cells.table.centre"][:].tolist() == [[60, 80]] * 3
    assert group.attrs["texts"]["tracks.fate"] == [["last_frame"]]
    codecs = {
        codec["name"] for _, array in group.arrays() for codec in array.metadata.to_dict()["codecs"]
    }
    assert codecs <= {"bytes", "transpose", "blosc"}
    np.testing.assert_equal(store.read_one(tmp_path / "s", Lineage).tracks, lineage.tracks)


@pytest.mark.parametrize("seed", range(30))
def test_zarr_reads_any_part_of_an_array_as_we_do(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 20, 1 + seed % 4)
    values = rng.integers(0, 100, shape).astype(
        ["bool", "int8", "uint16", "int64", "float32"][seed % 5]
    )
    chunks = rng.integers(3, 12, len(shape)).tolist()
    array = Array(tmp_path, values.dtype.name, [0, *values.shape[1:]], chunks)
    for first in range(0, len(values), chunks[0]):
        array.append(values[first : first + chunks[0]])
    again = Array(tmp_path, **array.close())
    part = tuple(slice(*sorted(rng.integers(0, side + 3, 2).tolist())) for side in shape)
    assert np.array_equal(zarr.open_array(tmp_path, mode="r")[:], values)
    assert np.array_equal(again[part], values[part]) and again[part].dtype == values.dtype
