"""Each format, read back by somebody else's reader."""

import geff
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import tifffile
import yaozarrs
import zarr
from ctc_metrics import validate_sequence
from geff.convert import from_trackmate_xml_to_geff
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from running import simulation
from scenes import discs, link, painted
from skimage.measure import regionprops

from celltrail.core.errors import InputError
from celltrail.core.geometry import Window
from celltrail.evaluate.scores import score
from celltrail.evaluate.truth import Truth
from celltrail.exports import ctc, ome_zarr, tables, trackmate
from celltrail.exports import geff as geff_export
from celltrail.exports.pooled import write_tracks
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.measure.tables import measure
from celltrail.training.simulate.export import save


def family():
    """A mother moves 5 px a frame and divides; one daughter is missed once, and divides in turn."""
    frames = [[(30 + 4 * t, 70 + 3 * t)] for t in range(3)]
    frames += [[(38, 64, 7)] + [(38, 88, 7)] * (t != 6) for t in range(3, 11)]
    frames += [[(38, 64, 7), (29, 88, 5), (47, 88, 5)]] * 3
    return discs(*frames)


LABELS = family()
LINEAGE = link(LABELS)
IMAGE = np.stack([100 + 50 * (LABELS > 0), 7 + 0 * LABELS], 1).astype(np.uint16)
MOVIE = Movie(RawArray.of(IMAGE, "TCYX"), "a&b.tif", pixel_size=0.5, frame_interval=60)


def edges(lineage):
    return {(int(s), i) for i, s in enumerate(lineage.cells["source"]) if s >= 0}


def test_cells_csv(tmp_path):
    tables.write(tmp_path / "cells.csv", measure(LINEAGE, MOVIE).cells)
    cells = pd.read_csv(tmp_path / "cells.csv")
    assert list(cells.columns[:6]) == ["frame", "track", "parent", "y", "x", "area"]
    cell = cells.iloc[1]
    assert (cell.y, cell.x, cell.area, cell.speed, cell.time_s) == (34, 73, 317, 5, 60)
    assert (cell.y_um, cell.area_um2, cell.speed_um_per_s) == pytest.approx((17, 317 / 4, 2.5 / 60))
    assert (
        cell.mean_intensity_0,
        cell.total_intensity_0,
        cell.background_0,
        cell.mean_intensity_1,
    ) == (150, 150 * 317, 100, 7)
    assert (
        cells[cells.filled].frame.tolist() == [6]
        and cells[cells.filled].mean_intensity_0.isna().all()
    )


def test_shapes_agree_with_scikit_image_on_simulated_cells():
    scene = simulation(frames=1)
    lineage = link(scene.tracks, given=True)
    cells = measure(lineage, Movie(RawArray.of(scene.images), "m")).cells
    regions = regionprops(lineage.labels(0), scene.images[0])
    for ours, theirs in (
        ("major_axis", "axis_major_length"),
        ("minor_axis", "axis_minor_length"),
        ("eccentricity", "eccentricity"),
        ("mean_intensity_0", "intensity_mean"),
        ("perimeter", "perimeter"),
    ):
        assert cells[ours] == pytest.approx([region[theirs] for region in regions], rel=1e-5)
    medians = [np.median(scene.images[0][tuple(region.coords.T)]) for region in regions]
    assert cells["median_intensity_0"] == pytest.approx(medians)
    large = cells["area"] > 100
    assert cells["solidity"][large] == pytest.approx(
        np.array([r.solidity for r in regions])[large], abs=0.03
    )
    assert np.sin(np.radians(2 * cells["orientation"])) == pytest.approx(
        [np.sin(2 * region.orientation) for region in regions], abs=1e-6
    )
    assert not [name for name in cells if "_um" in name or name.endswith("_s")]


def test_tracks_csv_and_the_pooled_table(tmp_path):
    tables.write(tmp_path / "t.csv", measure(LINEAGE, MOVIE).tracks)
    (tmp_path / "t.csv").rename(tmp_path / "tracks.csv")
    movies = [("=1+1", "+drug", {"Dose": "-1", "fate": "=x"}), ("b", "", {})]
    write_tracks(
        tmp_path / "all.csv",
        [{"name": n, "group": g, "columns": c, "path": tmp_path} for n, g, c in movies],
    )
    tracks, pooled = pd.read_csv(tmp_path / "tracks.csv"), pd.read_csv(tmp_path / "all.csv")
    assert tracks[["parent", "root", "generation", "start", "end"]].values.tolist() == [
        [0, 1, 0, 0, 2],
        [1, 1, 1, 3, 13],
        [1, 1, 1, 3, 10],
        [3, 1, 2, 11, 13],
        [3, 1, 2, 11, 13],
    ]
    assert tracks.cycle_time_s.dropna().to_dict() == {2: 8 * 60}
    assert (tracks.path_length[0], tracks.displacement_um[0]) == (10, 5)
    assert (pooled.movie[0], pooled.group[0], len(pooled)) == ("'=1+1", "'+drug", 10)
    assert (pooled.Dose[0], pooled.sheet_fate[0], pooled.fate[0]) == (-1, "'=x", "divided")


def test_the_challenge_s_format_splits_a_track_at_a_gap(tmp_path):
    lineage = link(discs(*[[(60, x, 6), (60, 100)] for x in (22, 17, 12, 12, 17, 22)]), border=20)
    ctc.write(tmp_path / "ctc", lineage)
    assert validate_sequence(str(tmp_path / "ctc"), threads=1)["Valid"]
    assert np.loadtxt(tmp_path / "ctc" / "res_track.txt").tolist() == [
        [1, 0, 1, 0],
        [2, 0, 5, 0],
        [3, 4, 5, 1],
    ]
    assert tifffile.imread(tmp_path / "ctc" / "mask005.tif").dtype == np.uint16


def test_a_result_with_no_cells_has_every_export_and_a_score(tmp_path):
    save(tmp_path, simulation(frames=len(LABELS), shape=LABELS.shape[1:]))
    empty = link(0 * LABELS)
    ctc.write(tmp_path / "ctc", empty)
    ome_zarr.write(tmp_path / "m.zarr", empty, MOVIE)
    geff_export.write(tmp_path / "t.geff", empty, MOVIE, None)
    trackmate.write(tmp_path / "t.xml", empty, MOVIE)
    tables.write(tmp_path / "t.csv", measure(empty, MOVIE).tracks)
    assert (
        pd.read_csv(tmp_path / "t.csv").empty
        and not geff.read(tmp_path / "t.geff", backend="networkx")[0]
    )
    assert (
        score(empty, Truth.load(tmp_path / "truth", Window(empty.shape, (0, 0)), empty.shape))["OP"]
        == 0
    )


def test_ome_zarr(tmp_path):
    ome_zarr.write(path := tmp_path / "movie.ome.zarr", LINEAGE, MOVIE)
    yaozarrs.validate_zarr_store(path)
    image, _, labels = Reader(parse_url(path))()
    assert np.array_equal(image.data[0], IMAGE) and np.array_equal(labels.data[0], painted(LINEAGE))
    again = Movie.open(path)
    assert (again.pixel_size, again.frame_interval) == (0.5, 60)


def test_geff_points_at_its_labels(tmp_path):
    ome_zarr.write(tmp_path / "movie.ome.zarr", LINEAGE, MOVIE)
    geff_export.write(tmp_path / "tracks.geff", LINEAGE, MOVIE, "movie.ome.zarr")
    graph, about = geff.read(tmp_path / "tracks.geff", backend="networkx")
    assert set(graph.edges) == edges(LINEAGE) and nx.is_branching(graph)
    related = about.related_objects[0]
    labels = zarr.open_array((tmp_path / "tracks.geff" / related.path).resolve(), mode="r")
    for cell in graph.nodes.values():
        assert labels[cell["t"], round(cell["y"]), round(cell["x"])] == cell[related.node_prop]


def test_trackmate(tmp_path):
    trackmate.write(tmp_path / "t.xml", LINEAGE, MOVIE)
    from_trackmate_xml_to_geff(tmp_path / "t.xml", tmp_path / "t.geff")
    graph, about = geff.read(tmp_path / "t.geff", backend="networkx")
    assert set(graph.edges) == edges(LINEAGE)
    assert [graph.nodes[1][key] for key in ("POSITION_X", "POSITION_Y", "POSITION_T", "FRAME")] == [
        36.5,
        17,
        60,
        1,
    ]
    assert {axis.unit for axis in about.axes} == {"micron", "sec"}


def test_more_than_65535_tracks(tmp_path):
    labels = np.arange(1, 260 * 260 + 1).reshape(1, 260, 260)
    lineage, movie = link(labels, given=True), Movie(RawArray.of(labels), "m")
    ome_zarr.write(tmp_path / "m.zarr", lineage, movie)
    geff_export.write(tmp_path / "t.geff", lineage, movie, None)
    trackmate.write(tmp_path / "t.xml", lineage, movie)
    assert np.array_equal(list(Reader(parse_url(tmp_path / "m.zarr"))())[2].data[0], labels)
    assert (
        geff.core_io.read_to_memory(tmp_path / "t.geff")["node_props"]["track"]["values"].max()
        == 67600
    )
    assert 'CELLTRAIL_TRACK="67600"' in (tmp_path / "t.xml").read_text()
    assert measure(lineage, movie).cells["track"].max() == 67600
    with pytest.raises(InputError, match="cannot hold 67,600 tracks"):
        ctc.write(tmp_path / "ctc", lineage)
