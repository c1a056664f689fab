"""Results of a whole movie and of a part, opened by the tools that they are for."""

import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import geff
import numpy as np
import pytest
import tifffile
from ctc_metrics import validate_sequence
from funtracks.import_export import import_from_geff
from napari.components import ViewerModel
from napari_geff import get_geff_reader
from running import celltrail as command
from running import simulation, stacks, write_config, write_stacks

import celltrail

PIXELS = simulation(shape=(120, 160)).recorded()
STACKS = stacks().recorded()
MOVIES = {
    "hyperstack": {"path": "hyperstack.tif"},
    "resized": {"path": "hyperstack.tif", "pixel_size": 0.3, "frame_interval": 60},
    "plain": {"path": "plain.tif"},
    "part": {"path": "channels", "frames": [2, 7], "crop": [20, 30, 110, 150], "pixel_size": 2},
    "stacks": {"path": "stacks.tif"},
    "part of stacks": {
        "path": "stacks.tif",
        "frames": [1, 5],
        "crop": [4, 6, 80, 90],
        "z_step": 1.6,
    },
}
IMAGEJ = Path("/usr/share/java/ij.jar")
OPEN = """
public class Open {
    public static void main(String[] words) {
        ij.ImagePlus image = ij.IJ.openImage(words[0]);
        System.out.println(image.getNSlices() + " " + image.getNFrames());
        double size = image.getCalibration().pixelWidth;
        for (int i = 1; i < words.length; i += 4) {
            long z = Math.round(Double.parseDouble(words[i + 3]) / image.getCalibration().pixelDepth);
            int plane = image.getStackIndex(1, (int) z + 1, Integer.parseInt(words[i]) + 1);
            long x = Math.round(Double.parseDouble(words[i + 1]) / size);
            long y = Math.round(Double.parseDouble(words[i + 2]) / size);
            System.out.println(image.getStack().getProcessor(plane).getPixel((int) x, (int) y));
        }
    }
}
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    about = {"axes": "TYX", "unit": "um"}
    tifffile.imwrite(
        folder / "hyperstack.tif", PIXELS, imagej=True, resolution=(2, 2), metadata=about
    )
    tifffile.imwrite(folder / "plain.tif", PIXELS)
    write_stacks(folder / "stacks.tif", STACKS)
    (folder / "channels").mkdir()
    for t, frame in enumerate(PIXELS):
        for c in (1, 2):
            tifffile.imwrite(folder / "channels" / f"t{t}_ch{c}.tif", frame // c)
    movies = [movie | {"name": name, "diameter": 24} for name, movie in MOVIES.items()]
    write_config(folder, movies=movies, outputs=["ctc", "tables", "ome_zarr", "geff", "trackmate"])
    command(folder, "run")
    return folder / "results"


@pytest.fixture(params=MOVIES)
def result(results, request):
    return results / request.param


def places_of(cells):
    return cells[[axis for axis in ("frame", "z", "y", "x") if axis in cells]].round().to_numpy(int)


def under_cells(cells):
    return (STACKS if "z" in cells else PIXELS)[tuple(places_of(cells).T)]


def value_at(layer, point):
    place = np.rint(layer.world_to_data(point)).astype(int)
    return int(np.asarray(layer.data[tuple(place)]))


def test_napari_geff(result):
    viewer, path = ViewerModel(), str(result / "tracks.geff")
    for layer in get_geff_reader(path)(path):
        viewer._add_layer_from_data(*layer)
    image, labels, tracks = viewer.layers
    cells = celltrail.load(result).cells
    assert viewer.dims.ndim == 3 + ("z" in cells) and len(tracks.data) == len(cells)
    places = [tracks.data_to_world(row) for row in places_of(cells)]
    assert [value_at(labels, place) for place in places] == cells.track.tolist()
    assert [value_at(image, place) for place in places] == under_cells(cells).tolist()


def test_funtracks(result):
    path = result / "tracks.geff"
    about = geff.GeffMetadata.read(path)
    labels = next(path / each.path for each in about.related_objects if each.type == "labels")
    tracks = import_from_geff(
        path, segmentation_path=labels, scale=[axis.scale or 1 for axis in about.axes]
    )
    cells = celltrail.load(result).cells
    assert tracks.graph_solution.num_nodes() == len(cells)
    for t, own in cells.groupby("frame"):
        _, areas = np.unique(np.asarray(tracks.segmentation[t]), return_counts=True)
        assert sorted(areas[1:]) == sorted(own.get("volume", own.area))


def test_image_and_masks_share_napari_s_time_slider(result):
    viewer, loaded = ViewerModel(), celltrail.load(result)
    image = viewer.add_image(loaded.image, translate=loaded.origin)
    labels = viewer.add_labels(loaded.masks, translate=loaded.origin)
    places = [[0] * (image.ndim - labels.ndim) + row for row in places_of(loaded.cells).tolist()]
    assert [value_at(labels, place) for place in places] == loaded.cells.track.tolist()
    assert [value_at(image, place) for place in places] == under_cells(loaded.cells).tolist()


def test_imagej_finds_each_of_trackmate_s_spots_on_its_cell(result, tmp_path):
    """TrackMate opens the image as here, and divides a spot's position by that image's pixel size."""
    if not (IMAGEJ.exists() and shutil.which("javac")) and "CI" not in os.environ:
        pytest.skip("needs Debian's imagej and a JDK")
    tree = ElementTree.parse(result / "trackmate.xml")
    about = tree.find(".//ImageData")
    image = Path(about.get("folder") or result, about.get("filename"))
    assert (image.parent != result) == (result.name in ("hyperstack", "stacks"))
    spots = [
        spot.get(key)
        for spot in tree.iter("Spot")
        for key in ("FRAME", "POSITION_X", "POSITION_Y", "POSITION_Z")
    ]
    (tmp_path / "Open.java").write_text(OPEN)
    java = [
        "java",
        "-Djava.awt.headless=true",
        "-cp",
        IMAGEJ,
        tmp_path / "Open.java",
        image,
        *spots,
    ]
    slices, frames, *found = map(int, subprocess.check_output(java).split())
    cells = celltrail.load(result).cells
    assert (slices, frames) == (STACKS.shape[1] if "z" in cells else 1, cells.frame.max() + 1)
    assert sorted(found) == sorted(under_cells(cells))


def test_the_challenge_s_format_is_valid_and_serves_as_masks(result):
    assert validate_sequence(str(result / "ctc"), threads=1)["Valid"]
    movie = result.parents[1] / MOVIES[result.name]["path"]
    again = celltrail.track(movie, masks=result / "ctc").cells
    assert sorted(again[["frame", "area"]].values.tolist()) == sorted(
        celltrail.load(result).cells[["frame", "area"]].values.tolist()
    )
