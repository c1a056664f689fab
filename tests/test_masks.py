import numpy as np
import pytest
from skimage.measure import regionprops

from celltrail import store
from celltrail.frames import Cells, Found, no_links
from celltrail.masks import Masks
from celltrail.paths import atomic
from celltrail.table import near_pairs


def blotches(seed):
    rng = np.random.default_rng(seed)
    return rng.choice([0, 0, 3, 7, 4_000_000], (7, 9)).repeat(2, 0).repeat(3, 1)


@pytest.mark.parametrize("seed", range(10))
def test_runs_agree_with_pixels(seed):
    a, b = blotches(seed), blotches(seed + 100)
    (masks, ids), (others, other_ids) = Masks.from_image(a), Masks.from_image(b)
    assert np.array_equal(masks.paint(a.shape, ids), a)
    regions = regionprops(masks.paint(a.shape))
    assert masks.areas().tolist() == [r.area for r in regions]
    assert masks.boxes().tolist() == [list(r.bbox) for r in regions]
    assert np.allclose(masks.moments()[0], [r.centroid for r in regions])
    for i, j, shared in zip(*masks.overlaps(others), strict=True):
        assert shared == ((a == ids[i]) & (b == other_ids[j])).sum()
    assert masks.overlaps(others)[2].sum() == ((a > 0) & (b > 0)).sum()


@pytest.mark.parametrize("seed", range(5))
def test_near_pairs_finds_what_brute_force_does(seed):
    a, b = np.random.default_rng(seed).uniform(-50, 50, (2, 60, 2))
    wanted = np.argwhere(np.linalg.norm(a[:, None] - b, axis=2) <= 13)
    assert sorted(np.stack(near_pairs(a, b, 13), 1).tolist()) == wanted.tolist()


def test_records_come_back_from_a_store_across_its_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "CHUNK", 256)
    images = [blotches(0), np.zeros((3, 3), int), blotches(1)]
    cells = [Cells.of(Masks.from_image(image)[0], t) for t, image in enumerate(images)]
    store.write(
        tmp_path / "s",
        [Found(t, c, no_links(), np.ones(len(c), bool)) for t, c in enumerate(cells)],
    )
    for t, found in enumerate(store.read(tmp_path / "s", Found)):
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
