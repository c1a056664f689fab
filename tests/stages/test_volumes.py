"""From `merge` on, nothing knows whether there is a z."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import DEFAULT, PUBLISHED, assert_legal, link, painted, spans

from celltrail.core.cells import Cells, FrameCells
from celltrail.core.corrections import Correction
from celltrail.core.geometry import Geometry
from celltrail.core.links import no_links
from celltrail.core.masks import Masks
from celltrail.stages.merge import merge

SHAPE, SPACING = (30, 50, 70), (3, 1, 1)


def balls(*frames):
    """Label volumes from, for each frame, a list of (z, y, x, radius)."""
    places = np.moveaxis(np.indices(SHAPE), 0, -1)
    movie = np.zeros((len(frames), *SHAPE), np.int32)
    for volume, cells in zip(movie, frames, strict=True):
        for label, (*centre, radius) in enumerate(cells, 1):
            volume[np.linalg.norm((places - centre) * SPACING, axis=-1) <= radius] = label
    return movie


@pytest.mark.parametrize("params", [DEFAULT, PUBLISHED], ids=["default", "published"])
def test_cells_above_one_another_keep_their_tracks(params):
    movie = balls(*[[(8, 25, 20 + 2 * t, 9), (16, 25, 30 - 2 * t, 9)] for t in range(6)])
    result = link(movie, params, spacing=SPACING)
    assert_legal(result)
    assert np.array_equal(painted(result), movie)
    assert result.cells.coordinates()["z"].tolist() == [8, 16] * 6


def test_a_division_along_z():
    movie = balls(*[[(14, 25, 35, 10)]] * 4, *[[(10, 25, 35, 8), (18, 25, 35, 8)]] * 4)
    result = link(movie, spacing=SPACING)
    assert spans(result) == [(0, 3, 0), (4, 7, 1), (4, 7, 1)]


def test_distance_follows_the_spacing():
    # Nine slices are further than fourteen pixels.
    movie = balls(*[[(10, 25, 25, 7)]] * 4, *[[(19, 25, 25, 7), (10, 25, 39, 7)]] * 4)
    params = replace(DEFAULT, lineage=replace(DEFAULT.lineage, end_cost=15, division_cost=99))
    result = link(movie, params, spacing=SPACING, given=True)
    assert result.cells["centre"][result.cells["track"] == 1][-1].tolist() == [10, 25, 39]


def test_gaps_are_filled_and_masks_mended():
    truth = balls(*[[(11, 25, 35, 9), (18, 25, 35, 9)]] * 14)
    movie = truth.copy()
    movie[2][movie[2] == 1], movie[8:10] = 0, movie[8:10] > 0
    result = link(movie, spacing=SPACING)
    assert spans(result) == [(0, 13, 0)] * 2 and np.array_equal(painted(result), truth)


def test_corrections_name_a_depth():
    movie = balls(*[[(8, 25, 35, 9), (18, 25, 35, 9)]] * 4)
    lines = [
        Correction(2, "remove_track", [[1, 17, 25, 35]]),
        Correction(3, "add", [[0, 24, 25, 55]]),
    ]
    result = link(movie, spacing=SPACING, corrections=lines)
    assert result.cells.coordinates()["z"].tolist() == [8, 24, 8, 8, 8]


def test_tiles_of_a_volume_are_merged():
    (volume,) = balls([(8, 25, 35, 9), (18, 25, 35, 9)])
    tiles = [
        [FrameCells(0, Cells.of(Masks.from_image(part)[0], 0), no_links(), np.full(2, cut))]
        for part, cut in ((volume * (np.arange(70) < 38), True), (volume, False))
    ]
    (found,) = merge(tiles, Geometry(SHAPE, SHAPE, 18, SPACING), DEFAULT.merge)
    assert np.array_equal(found.cells.masks.paint(SHAPE), volume)
