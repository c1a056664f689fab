"""The plug-in in a real napari, by clicks and keys."""

import shutil
import signal

import numpy as np
import pandas as pd
import pytest
import tifffile
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from running import (
    celltrail,
    contents,
    held_up,
    simulation,
    stacks,
    wait_until,
    write_movie,
    write_stacks,
)

from celltrail.io.corrections import read_corrections

LEFT = Qt.MouseButton.LeftButton
QUICK = ["--outputs", "tables,ctc"]


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    write_movie(folder / "m.tif", frames=10, shape=(160, 200))
    celltrail(folder, "run", "m.tif", "--pixel-size", "0.5", "--frames", "1:10", *QUICK)
    return folder


@pytest.fixture
def result(tracked, tmp_path):
    return shutil.copytree(tracked, tmp_path / "copy") / "results" / "m"


def dropped(viewer, folder):
    viewer.open(str(folder), plugin="celltrail")
    QTest.qWait(100)
    return viewer.window.dock_widgets[f"celltrail: {folder.name}"]


def canvas(viewer):
    return viewer.window._qt_viewer.canvas.native


def click(viewer, panel, place):
    """At the middle of the canvas, with that place in the middle."""
    panel.layers.go_to(place, close_up=True)
    QTest.qWait(30)
    QTest.mouseClick(canvas(viewer), LEFT, pos=canvas(viewer).rect().center())
    QTest.qWait(30)


def press(viewer, *keys):
    for key in keys:
        QTest.keyClick(canvas(viewer), key)


def pause(seconds):
    QTest.qWait(round(1000 * seconds))


def finish(widget):
    wait_until(lambda: not widget.command.stop, pause)


def actions(result):
    return [line.action for line in read_corrections(result / "corrections.csv")]


def test_review_fix_undo_and_update(viewer, result):
    cells = pd.read_csv(result / "cells.csv")
    panel = dropped(viewer, result)
    masks, cell = viewer.layers["masks"], cells.query("frame == 4").nlargest(1, "area").iloc[0]
    assert masks.scale.tolist() == viewer.layers[0].scale.tolist() == [1, 0.5, 0.5]
    assert masks.data[4][round(cell.y), round(cell.x)] == cell.track
    assert np.array_equal(viewer.layers[0].data[4], tifffile.imread(result.parents[1] / "m.tif")[4])

    assert panel.doubt
    press(viewer, Qt.Key.Key_Return)
    assert actions(result) in (["link"], ["divide"], ["start"], ["end"])
    press(viewer, Qt.Key.Key_Escape)
    click(viewer, panel, [4, cell.y, cell.x])
    assert panel.session.lineage.tracks["number"][panel.tree.track] == cell.track
    press(viewer, "t")
    assert cell.track not in masks.data[4] and cell.track not in viewer.layers["tracks"].data[:, 0]
    press(viewer, "z")
    assert cell.track in masks.data[4] and len(actions(result)) == 1
    click(viewer, panel, [4, cell.y, cell.x])
    press(viewer, "s")
    assert actions(result)[1:] == ["split"]

    QTest.mouseClick(panel.buttons["Update"], LEFT)
    finish(panel)
    shown = masks.data[4]
    assert np.array_equal(tifffile.imread(result / "ctc" / "mask003.tif"), shown)
    updated = contents(result)
    shutil.rmtree(result.parent / "work")
    celltrail(result.parents[1], "run", "m.tif", "--pixel-size", "0.5", "--frames", "1:10", *QUICK)
    assert contents(result) == updated

    viewer.layers.clear()
    viewer.window.remove_dock_widget(panel)
    dropped(viewer, result)
    assert np.array_equal(viewer.layers["masks"].data[4], shown)


def test_paint_label_and_train(viewer, result):
    panel = dropped(viewer, result)
    QTest.mouseClick(panel.buttons["Next"], LEFT)
    masks, frame = viewer.layers["masks"], panel.layers.frame
    before = masks.data[frame]
    y, x = next((y, x) for y, x in np.ndindex(140, 180) if not before[y : y + 20, x : x + 20].any())
    QTest.mouseClick(panel.buttons["New cell"], LEFT)
    click(viewer, panel, [frame, y + 10, x + 10])
    click(viewer, panel, [frame, y + 13, x + 10])
    assert actions(result) == ["draw", "paint"]
    added = masks.data[frame] != before
    assert added[y + 10, x + 10] and added[y + 13, x + 10] and 50 < added.sum() < 200

    QTest.mouseClick(panel.right, LEFT, pos=QPoint(6, panel.right.height() // 2))
    panel.minutes.setValue(0.02)
    QTest.mouseClick(panel.buttons["Train"], LEFT)
    finish(panel)
    assert (result.parent / "models" / "for_m.safetensors").exists(), panel.status.text()
    assert np.array_equal(
        masks.data[frame], tifffile.imread(result / "ctc" / f"mask{frame - 1:03}.tif")
    )
    assert masks.data[frame][added].all()


def test_a_stack_is_fixed_with_its_z(viewer, tmp_path):
    write_stacks(tmp_path / "m.tif", stacks().recorded())
    celltrail(tmp_path, "run", "m.tif", *QUICK)
    cell = pd.read_csv(tmp_path / "results" / "m" / "cells.csv").iloc[0]
    panel = dropped(viewer, tmp_path / "results" / "m")
    assert viewer.layers["masks"].scale.tolist() == [1, 1.5, 0.5, 0.5]
    press(viewer, Qt.Key.Key_Escape)
    click(viewer, panel, [0, round(cell.z), cell.y, cell.x])
    press(viewer, "r")
    (line,) = read_corrections(tmp_path / "results" / "m" / "corrections.csv")
    assert line.places == [pytest.approx([0, cell.z, cell.y, cell.x], abs=0.06)]
    viewer.dims.ndisplay = 3
    assert viewer.screenshot(flash=False)[..., :3].any()


def test_a_layer_is_previewed_cancelled_and_tracked(viewer, tmp_path, request):
    movie = simulation()
    viewer.add_image(movie.recorded(), name="cells")
    _, tracker = viewer.window.add_plugin_dock_widget("celltrail")
    tracker.out.value = tmp_path / "results"
    QTest.mouseClick(tracker.preview, LEFT)
    finish(tracker)
    assert (
        viewer.layers["preview"].data.shape == (3, 96, 160) and viewer.layers["preview"].data.any()
    )

    former = signal.signal(signal.SIGINT, signal.SIG_IGN)  # as after `napari &` in a script
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, former))
    for is_time in (lambda: True, tracker.command.bar.value):  # as it starts, and in its midst
        with held_up(tmp_path / "results" / "work", "cells", "lineage"):
            QTest.mouseClick(tracker.track, LEFT)
            wait_until(is_time, pause)
            QTest.mouseClick(tracker.command.cancel, LEFT)
            finish(tracker)
        assert tracker.status.text() == "Cancelled." and "masks" not in viewer.layers

    QTest.mouseClick(tracker.track, LEFT)
    finish(tracker)
    assert tracker.command.bar.value() > 0, tracker.status.text()
    found = np.stack([viewer.layers["masks"].data[t] for t in range(8)]) > 0
    assert (found == (movie.tracks > 0)).mean() > 0.9


def test_a_typed_file_goes_on_and_is_kept_as_it_was(viewer, result):
    cell = pd.read_csv(result / "cells.csv").iloc[0]
    typed = f"Geprüft\naction;frame;y;x\ndeath;{cell.frame};{cell.y};{cell.x}\n".encode("utf-8-sig")
    (result / "corrections.csv").write_bytes(typed)
    dropped(viewer, result)
    press(viewer, Qt.Key.Key_Return, Qt.Key.Key_Return)
    assert actions(result)[0] == "death" and len(actions(result)) == 3
    assert [file.read_bytes() for file in result.glob("kept/*/corrections.csv")] == [typed]
