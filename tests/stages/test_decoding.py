"""Perfect embeddings give back exactly the truth that they were made from."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import DEFAULT, PUBLISHED, assert_legal, decode, discs, painted, perfect_field

from celltrail.core import heads
from celltrail.core.frames import HEAD_STEPS
from celltrail.core.geometry import Geometry
from celltrail.core.params import TileParams
from celltrail.stages.cluster import cluster
from celltrail.stages.cluster.mean_shift import mean_shift
from celltrail.stages.tile import tile
from celltrail.training.simulate import simulate
from celltrail.training.simulate.export import visible_tracks
from celltrail.training.simulate.world import Culture

TILINGS = {
    "one": TileParams(),
    "many": TileParams(size=110, overlap=2.5),
    "regions and blocks": TileParams(size=110, overlap=2.5, region=128, block=0.01),
}


@pytest.fixture(scope="module")
def truth():
    culture = Culture(
        diameter=24,
        cover=0.12,
        spacing=1.0,
        speed=0.04,
        cycle=22,
        condensing=0,
        separation=0.7,
        death=0,
    )
    movie = simulate(6, 18, (190, 230), culture)
    # Only the families that never touch the edge, where a sliver is neither cell nor speck.
    labels, tracks = visible_tracks(movie)
    family = tracks[:, 0].copy()
    for label, _, _, parent in tracks:
        family[label - 1] = family[parent - 1] if parent else label
    rim = np.unique(np.concatenate([labels[:, [0, -1]].ravel(), labels[:, :, [0, -1]].ravel()]))[1:]
    movie.tracks[np.isin(labels, tracks[np.isin(family, family[rim - 1]), 0])] = 0
    labels, tracks = visible_tracks(movie)
    assert (tracks[:, 3] > 0).sum() >= 8
    return labels, tracks


@pytest.mark.parametrize("tiling", TILINGS)
@pytest.mark.parametrize("params", [DEFAULT, PUBLISHED], ids=["default", "published"])
def test_perfect_embeddings_give_the_truth(truth, params, tiling):
    labels, tracks = truth
    result = decode(labels, tracks, replace(params, tile=TILINGS[tiling]))
    assert_legal(result)
    found = painted(result)
    name = np.zeros(found.max() + 1, int)
    name[found] = labels
    assert np.array_equal(name[found], labels)
    table = np.stack(
        [
            name[result.tracks["track"]],
            result.tracks["start"],
            result.tracks["end"],
            name[result.tracks["parent"]],
        ],
        1,
    )
    assert sorted(table.tolist()) == tracks.tolist()


def test_cells_do_lie_on_the_seams(truth):
    (region,) = tile(Geometry((190, 230), (190, 230), 24), TILINGS["many"])
    assert len(region.tiles) > 4
    assert truth[0][:, :, region.tiles[0, 3]].any() and truth[0][:, region.tiles[0, 2]].any()


def test_a_cell_longer_than_the_overlap_is_not_lost():
    labels = discs([(60, 80, 30)])
    result = decode(
        labels, np.array([[1, 0, 0, 0]]), replace(DEFAULT, tile=TileParams(size=96, overlap=1.3))
    )
    assert result.counts()["cells"] == 1


@pytest.mark.parametrize("seed", range(20))
def test_tiles_cover_the_frame_and_keep_to_their_size(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(5, 700, 2)
    geometry = Geometry(shape, np.maximum(shape * rng.uniform(0.2, 2), 1).astype(int), 20)
    params = TileParams(
        size=int(rng.integers(64, 300)),
        overlap=rng.uniform(0, 4),
        region=int(rng.integers(64, 500)),
    )
    covered = np.zeros(geometry.resampled, bool)
    for region in tile(geometry, params):
        sizes = region.tiles[:, 2:] - region.tiles[:, :2]
        assert (sizes == sizes[0]).all() and 0 < sizes.min() <= sizes.max() <= params.size
        for top, left, bottom, right in region.tiles:
            covered[top:bottom, left:right] = True
    assert covered.all()


def test_a_long_cell_whose_ends_point_at_two_centres_stays_whole_by_its_embedding():
    labels = np.zeros((1, 60, 160), int)
    labels[0, 20:30, 20:140], labels[0, 30:40, 20:140] = 1, 2
    field = perfect_field(labels, np.array([[i, 0, 0, 0] for i in (1, 2)]), 0, (0, 0, 60, 160))
    y, x = np.nonzero(labels[0])
    aim = 80 + 11 * np.tanh((x - 79.5) / 5)
    field.heads[y < 30, 1] = np.rint((aim - x) / heads.LENGTH * HEAD_STEPS)[y < 30]

    def areas(params):
        (found,) = cluster([field], Geometry((60, 160), (60, 160), 30), np.zeros((1, 2)), params)
        return sorted(found.cells["area"])

    assert areas(DEFAULT.cluster) == [1200, 1200]
    assert areas(replace(DEFAULT.cluster, join=1)) == pytest.approx([600, 600, 1200], abs=30)


def test_mean_shift_parts_points_by_direction_and_by_distance():
    rng = np.random.default_rng(0)
    group = np.arange(300) % 3
    positions = (np.array([[0, 0, 9], [0, 0, 9]])[:, group] + rng.normal(0, 0.05, (2, 300))).astype(
        np.float32
    )
    embeddings = np.eye(4)[:, np.array([0, 1, 0])[group]] + rng.normal(0, 0.05, (4, 300))
    labels = mean_shift(positions, embeddings / np.linalg.norm(embeddings, axis=0), 0.1)
    assert len(set(labels)) == len(set(zip(labels, group, strict=True))) == 3
