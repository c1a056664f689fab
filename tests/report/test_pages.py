"""The reports, in a real browser."""

import json
import shutil
from xml.etree import ElementTree

import geff
import numpy as np
import pandas as pd
import pytest
import tifffile
from playwright.sync_api import expect
from running import rules_run, snakemake, stacks, write_config, write_movie, write_stacks

import celltrail
from celltrail.report.overview import oddities

NAME, FOLDER = "<b>x</b>", "_b_x__b_"
MOVIE = {
    "name": NAME,
    "path": "m.tif",
    "diameter": 24,
    "group": "<i>drug</i>",
    "pixel_size": 0.5,
    "frame_interval": 600,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_movie(folder / "m.tif", frames=12, shape=(160, 200))
    write_config(folder, movies=[MOVIE])
    snakemake(folder)
    return folder


def test_names_stay_text(folder, page):
    page.goto((folder / "results" / "report.html").as_uri())
    expect(page.locator("#movies td").nth(1)).to_have_text("<i>drug</i>")
    expect(page.locator(".xtick text", has_text="drug").first).to_have_text("<i>drug</i>")
    page.get_by_role("link", name=NAME).click()
    expect(page.locator("h1")).to_have_text(NAME)
    expect(page.locator("#charts")).to_contain_text("Median speed (µm/h)")
    summary = json.loads((folder / "results" / FOLDER / "summary.json").read_text())
    expect(page.locator("#verdict")).to_have_class(summary["verdict"])
    assert page.locator("b, i").count() == 0


def test_play_click_fix_download_and_rerun(folder, page, tmp_path):
    folder = shutil.copytree(folder, tmp_path / "copy")
    result = folder / "results" / FOLDER
    page.goto((result / "report.html").as_uri())
    page.click("#play")
    expect(page.locator("#clock")).not_to_contain_text("frame 0")
    page.click("#play")
    page.fill("#scrub", "5")

    # The most central cell of frame 5 that goes on into frame 6.
    cells = pd.read_csv(result / "cells.csv")
    now, then = (cells[cells.frame == t].set_index("track") for t in (5, 6))
    now = now[now.index.isin(then.index)]
    track = np.hypot(now.y - 80, now.x - 100).idxmin()
    cell, box = now.loc[track], page.locator("#film").bounding_box()
    zoom = min(box["width"] / 200, box["height"] / 160)
    page.mouse.click(
        box["x"] + box["width"] / 2 + (cell.x - 99.5) * zoom,
        box["y"] + box["height"] / 2 + (cell.y - 79.5) * zoom,
    )
    expect(page.locator("#tree-title")).to_have_text(f"Family of track {track}")

    # Link it to the second nearest cell of the next frame, and not to the one that it had.
    page.click("#fix-cell")
    page.keyboard.press("7")
    page.keyboard.press("l")
    page.reload()
    expect(page.locator("#saved")).to_contain_text("1 new")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(folder / "corrections.csv")
    other = then.loc[np.hypot(then.y - cell.y, then.x - cell.x).sort_values().index[1]]
    assert other.name != track

    write_config(folder, movies=[MOVIE | {"corrections": "corrections.csv"}])
    assert rules_run(snakemake(folder)) == {
        "lineage",
        "measure",
        "summary",
        "ctc",
        "tables",
        "ome_zarr",
        "geff",
        "trackmate",
        "report",
        "pool",
        "overview",
    }
    places = [(5, round(cell.y), round(cell.x)), (6, round(other.y), round(other.x))]
    loaded = celltrail.load(result)
    (joined,) = {int(loaded.masks[place]) for place in places}
    assert {tifffile.imread(result / "ctc" / f"mask{t:03}.tif")[y, x] for t, y, x in places} == {
        joined
    }
    assert loaded.cells.query("track == @joined and frame in (5, 6)").x.tolist() == [
        cell.x,
        other.x,
    ]
    graph, _ = geff.read(result / "tracks.geff", backend="networkx")
    a, b = (
        node
        for node, about in graph.nodes.items()
        if about["track"] == joined and about["t"] in (5, 6)
    )
    assert graph.has_edge(a, b)
    assert (
        ElementTree.parse(result / "trackmate.xml").find(
            f".//Edge[@SPOT_SOURCE_ID='{a}'][@SPOT_TARGET_ID='{b}']"
        )
        is not None
    )

    # The new page knows the correction as applied, and keeps it in the next download.
    page.reload()
    expect(page.locator("#saved")).to_contain_text("0 new")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_text() == (folder / "corrections.csv").read_text()


def test_every_key_writes_a_line_that_the_pipeline_reads(folder, page):
    from celltrail.io.corrections import read_corrections

    page.goto((folder / "results" / FOLDER / "report.html").as_uri())
    rows = page.evaluate(
        "ready.then(({film}) => film.frames.slice(0, 11).map((t) => film.rows.get(t).toSorted((a, b) => film.distance(a, 80, 100) - film.distance(b, 80, 100))[0]))"
    )
    for row, keys in zip(
        rows, ["Enter", "6 l", "6 u", "6 7 d", "n", "x", "r", "t", "s", "6 7 j", "x z"], strict=True
    ):
        page.evaluate(f"ready.then(({{review}}) => review.open({row}))")
        for key in keys.split():
            page.keyboard.press(key)
    with page.expect_download() as download:
        page.click("#download")
    actions = [line.action for line in read_corrections(download.value.path())]
    assert actions[1:] == [
        "link",
        "unlink",
        "divide",
        "undivide",
        "death",
        "remove",
        "remove_track",
        "split",
        "join",
    ]


def test_a_tree_click_pauses_and_pans_and_the_panel_follows_the_cell(folder, page):
    cells, tracks = (
        pd.read_csv(folder / "results" / FOLDER / f"{n}.csv") for n in ("cells", "tracks")
    )
    page.goto((folder / "results" / FOLDER / "report.html").as_uri())
    page.locator("#film").hover()
    page.mouse.wheel(0, -600)
    page.click("#play")
    track = tracks[(tracks.parent > 0) & (tracks.length > 3)].iloc[0]
    cell = cells[cells.track == track.track].iloc[1]
    x, y = page.evaluate(
        """([track, hours]) => ready.then(({trees}) => {
            const {xaxis, yaxis} = trees.node._fullLayout, box = trees.node.getBoundingClientRect();
            return [box.x + xaxis._offset + xaxis.d2p(hours), box.y + yaxis._offset + yaxis.d2p(trees.forest.rows[track - 1])];
        })""",
        [int(track.track), cell.time_s / 3600],
    )
    page.mouse.move(x, y)
    page.wait_for_selector("#tree .hovertext")
    page.mouse.click(x, y)
    expect(page.locator("#play")).to_have_text("Play")
    view = page.evaluate("ready.then(({viewer}) => viewer.view)")
    assert (view["y"], view["x"]) == pytest.approx((cell.y, cell.x), abs=0.01)
    expect(page.locator("#cell-info")).to_contain_text(f"mother: {track.parent}")
    expect(page.locator("#plot-signal_0")).to_contain_text(f"track {track.track}")
    later = cells[cells.track == track.track].iloc[-1]
    page.fill("#scrub", str(later.frame))
    assert float(page.inner_text("#cell-info").split()[-2]) == pytest.approx(
        later.area_um2, rel=0.01
    )
    page.select_option("#tree-colour", label="Speed (µm/h)")
    expect(page.locator("#tree .colorbar")).to_be_visible()


def test_no_empty_plots_a_legend_a_way_back_and_a_phone(folder, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((folder / "results" / FOLDER / "report.html").as_uri())
    page.evaluate("ready.then(() => 0)")
    assert page.locator("h1").bounding_box()["height"] < 45
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    cycles = pd.read_csv(folder / "results" / FOLDER / "tracks.csv").cycle_time.count()
    assert page.locator("#plot-cycle_times").count() == bool(cycles)
    page.get_by_role("link", name="All movies").click()
    expect(page.locator("#plot-cells .legend")).to_have_text("<i>drug</i>")


def test_a_stack_is_stepped_through_and_fixed_with_its_z(page, tmp_path):
    from celltrail.io.corrections import read_corrections

    write_config(
        tmp_path,
        movies=[{"path": str(write_stacks(tmp_path / "m.tif", stacks().recorded()))}],
        outputs=["tables", "report"],
    )
    snakemake(tmp_path)
    page.goto((tmp_path / "results" / "m" / "report.html").as_uri())
    cells, box = (
        pd.read_csv(tmp_path / "results" / "m" / "cells.csv"),
        page.locator("#film").bounding_box(),
    )
    cell, zoom = cells.iloc[0], min(box["width"] / 96, box["height"] / 80)
    page.locator("#film").click(
        position={
            "x": box["width"] / 2 + (cell.x - 47.5) * zoom,
            "y": box["height"] / 2 + (cell.y - 39.5) * zoom,
        }
    )
    page.click("#step-z")
    z = int(page.locator("#z").inner_text().split()[1])
    assert abs(z - cell.z) <= 1
    page.keyboard.press("ArrowRight")
    expect(page.locator("#z")).not_to_have_text(f"z {z}")
    page.click("#fix-cell")
    expect(page.locator("#strip figure").first).to_have_text(f"frame 0, z {z}")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#strip figure").first).not_to_have_text(f"frame 0, z {z}")
    page.keyboard.press("x")
    with page.expect_download() as download:
        page.click("#download")
    (line,) = read_corrections(download.value.path())
    assert line.places == [pytest.approx([0, cell.z, cell.y, cell.x], abs=0.06)]


def test_snakemake_s_own_report(folder):
    snakemake(folder, "--report", "all.html")
    assert "tracks.csv" in (folder / "all.html").read_text("utf-8")


def test_the_odd_one_out_is_judged_within_its_group():
    movies = [
        {"group": group, "figures": {"Divisions": n}}
        for group, counts in (("a", [90, 100, 104, 97, 12]), ("b", [10, 12, 9, 14]))
        for n in counts
    ]
    assert [i for i, movie in enumerate(movies) if oddities(movie, movies)] == [4]
