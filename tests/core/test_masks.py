import numpy as np
import pytest
from skimage.measure import regionprops

from celltrail.core.indexing import near_pairs
from celltrail.core.masks import Masks


def blotches(seed, depth=()):
    rng = np.random.default_rng(seed)
    return rng.choice([0, 0, 3, 7, 4_000_000], (*depth, 7, 9)).repeat(2, -2).repeat(3, -1)


@pytest.mark.parametrize("depth", [(), (4,)])
@pytest.mark.parametrize("seed", range(10))
def test_runs_agree_with_pixels(seed, depth):
    a, b = blotches(seed, depth), blotches(seed + 100, depth)
    (masks, ids), (others, other_ids) = Masks.from_image(a), Masks.from_image(b)
    assert np.array_equal(masks.paint(a.shape, ids), a)
    regions = regionprops(masks.paint(a.shape))
    assert masks.areas().tolist() == [r.area for r in regions]
    assert masks.boxes().reshape(len(masks), -1).tolist() == [list(r.bbox) for r in regions]
    assert np.allclose(masks.moments()[0], [r.centroid for r in regions])
    for i, j, shared in zip(*masks.overlaps(others), strict=True):
        assert shared == ((a == ids[i]) & (b == other_ids[j])).sum()
    assert masks.overlaps(others)[2].sum() == ((a > 0) & (b > 0)).sum()
    assert np.allclose(masks.moments()[1], [np.cov(r.coords.T, bias=True) for r in regions])
    moved = others.moved([1] * (a.ndim - 1) + [-2])
    here, there = ((slice(*lines),) * (a.ndim - 1) for lines in ((1, None), (None, -1)))
    assert (
        masks.overlaps(moved)[2].sum() == ((a[here][..., :-2] > 0) & (b[there][..., 2:] > 0)).sum()
    )
    box = np.array([[1] * a.ndim, [3] * a.ndim])
    assert masks.areas_within(box).tolist() == [
        (a[(slice(1, 3),) * a.ndim] == i).sum() for i in ids
    ]


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_near_pairs_finds_what_brute_force_does(seed, axes):
    a, b = np.random.default_rng(seed).uniform(-50, 50, (2, 160, axes))
    wanted = np.argwhere(np.linalg.norm(a[:, None] - b, axis=2) <= 13)
    assert sorted(np.stack(near_pairs(a, b, 13), 1).tolist()) == wanted.tolist()
