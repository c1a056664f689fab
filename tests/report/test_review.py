"""The report's review, in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from playwright.sync_api import expect
from running import celltrail
from scenes import discs

from celltrail.io.corrections import read_corrections

STILL = [(25, 30), (25, 60), (95, 40)]
MASKS = discs(
    *[[*STILL, (60, 100)]] * 3,
    *[[*STILL[1:], (60, 100)]] * 2,
    *[[*STILL, (60, 91, 7)]] * 2,
    *[[*STILL, (60, 91, 7), (60, 122, 7)]] * 3,
).astype(np.uint8)
LINES = "action,frame,y,x,frame2,y2,x2,frame3,y3,x3\ndivide,4,60,100,5,60,91,7,60,122\njoin,9,25,30,9,25,60\n"
QUICK = ["--outputs", "tables,report"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    tifffile.imwrite(folder / "m.tif", MASKS, imagej=True, metadata={"axes": "TYX"})
    (folder / "c.csv").write_text(LINES)
    celltrail(folder, "run", "--masks", "m.tif", "--corrections", "c.csv", *QUICK)
    return folder


def visit(page, folder, name="m"):
    page.goto((folder / "results" / name / "report.html").as_uri())
    page.evaluate("ready.then(() => 0)")


def ask_about(page, frame, y, x):
    page.evaluate(f"ready.then(({{film, review}}) => review.open(film.cellAt({frame}, {y}, {x})))")


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return download.value.path()


def answers(page):
    return [(line.action, line.places) for line in read_corrections(downloaded(page))[2:]]


def test_answers_stay_with_their_position(page, tmp_path):
    with tifffile.TiffWriter(tmp_path / "m.ome.tif") as file:
        for masks in (MASKS, MASKS[::-1]):
            file.write(masks, metadata={"axes": "TYX"})
    for position in "01":
        celltrail(tmp_path, "run", "--masks", "m.ome.tif", "--position", position, *QUICK)
    first, second = sorted(path.parent.name for path in tmp_path.glob("results/*/report.html"))
    visit(page, tmp_path, first)
    ask_about(page, 0, 95, 40)
    page.keyboard.press("t")
    shutil.copy(downloaded(page), tmp_path / "c.csv")
    visit(page, tmp_path, second)
    expect(page.locator("#saved")).to_contain_text("0 new")
    words = ["run", "--masks", "m.ome.tif", "--position", "1", "--corrections", "c.csv"]
    assert "for another movie" in celltrail(tmp_path, *words, *QUICK, ok=False)


def test_two_tabs_share_their_answers(folder, page):
    tabs = [page, page.context.new_page()]
    for tab in tabs:
        visit(tab, folder)
    for frame, tab in enumerate(tabs):
        ask_about(tab, frame, 95, 40)
        tab.keyboard.press("r")
    expect(page.locator("#saved")).to_contain_text("2 new")
    assert answers(page) == [("remove", [[t, 95, 40]]) for t in (0, 1)]


def test_a_line_deleted_from_the_file_stays_deleted(folder, page, tmp_path):
    folder = shutil.copytree(folder, tmp_path / "copy")
    visit(page, folder)
    for frame in (0, 1):
        ask_about(page, frame, 95, 40)
        page.keyboard.press("r")
    lines = downloaded(page).read_text().splitlines(keepends=True)
    (folder / "results" / "m" / "corrections.csv").write_text("".join(lines[:-1]))
    celltrail(folder, "update", "results/m")
    visit(page, folder)
    assert answers(page) == [("remove", [[0, 95, 40]])]


def test_keys_stay_with_the_control_that_has_them(folder, page):
    page.set_viewport_size({"width": 1366, "height": 2000})
    visit(page, folder)
    ask_about(page, 0, 95, 40)
    page.focus("#scrub")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#clock")).to_contain_text("frame 1")
    page.focus("#play")
    page.keyboard.press("Enter")
    expect(page.locator("#play")).to_have_text("Pause")
    page.focus("#download")
    with page.expect_download():
        page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("0 new")


def test_enter_takes_the_picked_cell_and_spares_the_last_fix(folder, page):
    visit(page, folder)
    ask_about(page, 0, 25, 30)
    for key in ("7", "Enter"):
        page.keyboard.press(key)
    ask_about(page, 1, 95, 40)
    for key in ("u", "ArrowLeft", *["Enter"] * 2):
        page.keyboard.press(key)
    assert answers(page)[:2] == [
        ("link", [[0, 25, 30], [1, 25, 60]]),
        ("unlink", [[1, 95, 40], [2, 95, 40]]),
    ]


def test_answers_are_listed_and_withdrawn_when_all_is_done(folder, page):
    visit(page, folder)
    ask_about(page, 0, 95, 40)
    for key in ("x", *["ArrowRight"] * 20, "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#question")).to_contain_text("Done")
    expect(page.locator("#answers li")).to_contain_text(["Death, frame 0"])
    page.get_by_role("button", name="Withdraw").click()
    assert answers(page) == []


def test_a_late_daughter_and_both_pieces_of_a_mask_are_shown(folder, page):
    visit(page, folder)
    ask_about(page, 4, 60, 100)
    cells = pd.read_csv(folder / "results" / "m" / "cells.csv")
    births = cells[cells.parent > 0].groupby("track").frame.min()
    assert len(births) == 2
    expect(page.locator("#strip .active")).to_have_text(
        [f"frame {t}" for t in range(4, births.max() + 1)]
    )
    one, other = page.evaluate("ready.then(({film}) => [30, 60].map((x) => film.cellAt(9, 25, x)))")
    assert one == other >= 0


def test_a_thinned_page_asks_about_the_true_frames(page, tmp_path):
    """More cells than a page carries. Some jump, and some are missing for a frame."""
    rng, masks = np.random.default_rng(0), np.zeros((260, 400, 400), np.uint16)
    for t, frame in enumerate(masks):
        for label, corner in enumerate(np.ndindex(25, 25), 1):
            y, x = 16 * np.array(corner) + (rng.integers(0, 9, 2) if label % 200 == 0 else 4)
            frame[y : y + 8, x : x + 8] = label * (label % 200 > 0 or t % 7 != 3)
    tifffile.imwrite(tmp_path / "m.tif", masks, imagej=True, metadata={"axes": "TYX"})
    celltrail(tmp_path, "run", "--masks", "m.tif", *QUICK)
    visit(page, tmp_path)
    expect(page.locator("#notes")).to_contain_text("of the 260 frames")
    carried = set(page.evaluate("ready.then(({film}) => film.frames)"))
    doubts = page.evaluate(
        "DATA.doubts.map(({frames, crops}) => [frames, Object.keys(crops).map(Number)])"
    )
    for frames, crops in doubts:
        assert (
            frames == list(range(frames[0], frames[-1] + 1)) and set(crops) == set(frames) - carried
        )
    assert any(crops for _, crops in doubts)

    page.locator("#strip").scroll_into_view_if_needed()
    for _ in doubts:
        page.keyboard.press("Enter")
    cells = pd.read_csv(tmp_path / "results" / "m" / "cells.csv").set_index(["frame", "y", "x"])
    links = [line.places for line in read_corrections(downloaded(page)) if line.action == "link"]
    tracks = cells.track.to_dict()
    assert all(tracks[tuple(a)] == tracks[tuple(b)] for a, b in links)
    assert any(b[0] - a[0] == 2 for a, b in links), "a link across a gap"

    ask_about(page, min(t for t in carried if t + 1 not in carried), 8, 8)
    expect(page.locator("#answer")).to_contain_text("celltrail view")
