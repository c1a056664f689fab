import numpy as np
import pytest
import zarr
from scenes import discs, link

from celltrail.core.cells import Cells, FrameCells
from celltrail.core.lineage import Lineage
from celltrail.core.links import no_links
from celltrail.core.masks import Masks
from celltrail.io import store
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
    assert group["tracks.fate"][:].tolist() == ["last_frame"]
    codecs = {
        codec["name"] for _, array in group.arrays() for codec in array.metadata.to_dict()["codecs"]
    }
    assert codecs <= {"bytes", "transpose", "blosc", "vlen-utf8"}
    np.testing.assert_equal(store.read_one(tmp_path / "s", Lineage).tracks, lineage.tracks)
