import struct

import numpy as np
import pytest
import running
import tifffile
import zarr
from ome_zarr.writer import write_image, write_plate_metadata, write_well_metadata
from PIL import Image

from celltrail.core.errors import InputError
from celltrail.io.readers.labels import Labels
from celltrail.io.readers.movie import Movie
from celltrail.project.project import Project

PIXELS = np.random.default_rng(0).integers(0, 4096, (12, 20, 30), np.uint16)


def frames(folder, names, pixels=PIXELS):
    folder.mkdir(exist_ok=True)
    for name, frame in zip(names, pixels, strict=False):
        Image.fromarray(frame).save(folder / name) if name.endswith("png") else tifffile.imwrite(
            folder / name, frame
        )
    return folder


def read(path, **options):
    return running.pixels(Movie.open(path, **options))


def entries(path, tmp_path, **fields):
    return Project(
        {"movies": [{"path": str(path), **fields}], "work": str(tmp_path / "work")}
    ).movies


def fault(path, tmp_path, **fields):
    (entry,) = entries(path, tmp_path, **fields).values()
    return entry.header["fault"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metadata": None},
        {"bigtiff": True},
        {"byteorder": ">"},
        {"compression": "lzw"},
        {"compression": "zlib", "tile": (16, 16)},
        {"ome": True, "metadata": {"axes": "TYX"}},
        {"imagej": True, "truncate": True, "metadata": {"axes": "TYX"}},
        *({"imagej": True, "metadata": {"axes": axes}} for axes in ("TYX", "ZYX", "CYX")),
    ],
    ids=str,
)
def test_tiff_stacks(tmp_path, options):
    tifffile.imwrite(tmp_path / "é movie.TIF", PIXELS, **options)
    assert np.array_equal(read(tmp_path / "é movie.TIF"), PIXELS)
    assert "fault" not in entries(tmp_path / "é movie.TIF", tmp_path)["é movie"].header


@pytest.mark.parametrize("count", [1, 3, 4])
def test_stacks_that_were_saved_as_colour_planes(tmp_path, count):
    tifffile.imwrite(
        tmp_path / "m.tif",
        PIXELS[:count],
        **{"photometric": "rgb", "planarconfig": "separate"} if count > 1 else {},
    )
    assert np.array_equal(read(tmp_path / "m.tif"), PIXELS[:count])


def test_a_stack_written_a_frame_at_a_time(tmp_path):
    for frame in PIXELS:
        tifffile.imwrite(tmp_path / "m.tif", frame, append=True)
    assert np.array_equal(read(tmp_path / "m.tif"), PIXELS)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_time_last(tmp_path, compression):
    tifffile.imwrite(tmp_path / "m.tif", PIXELS.transpose(1, 2, 0), compression=compression)
    assert np.array_equal(read(tmp_path / "m.tif", axes="YXT"), PIXELS)


def test_z_beside_time_is_kept_or_projected_and_said_so(tmp_path):
    volume = PIXELS.reshape(2, 3, 2, 20, 30)
    tifffile.imwrite(tmp_path / "m.tif", volume, imagej=True, metadata={"axes": "TZCYX"})
    assert np.array_equal(read(tmp_path / "m.tif", channel=1, z="project"), volume[:, :, 1].max(1))
    assert np.array_equal(read(tmp_path / "m.tif", channel=1, z="volume"), volume[:, :, 1])
    assert "3 Z planes" in Movie.open(tmp_path / "m.tif", z="project").notes[-1]


def test_rgb_is_averaged_unless_a_colour_is_named(tmp_path):
    rgb = (PIXELS // 16).astype(np.uint8).reshape(4, 20, 30, 3)
    folder = frames(tmp_path / "m", [f"{t}.png" for t in range(4)], rgb)
    assert np.allclose(read(folder), rgb.mean(-1))
    assert np.array_equal(read(folder, channel="Green"), rgb[..., 1])


@pytest.mark.parametrize(
    "names",
    [
        [f"t{t}.TIF" for t in range(1, 13)],
        [f"w1_s2_t{t}_c0.png" for t in range(95, 107)],
        [f"{5 * t}.tiff" for t in range(12)],
        [f"A1_{t // 4:02}d{t % 4 * 6:02}h00m.tif" for t in range(12)],
    ],
    ids=lambda names: names[0],
)
def test_folders_in_the_order_of_their_numbers_among_clutter(tmp_path, names):
    folder = frames(tmp_path / "día 1", names)
    for name in ("Thumbs.db", f"._{names[0]}", "notes.txt", "overview.png"):
        (folder / name).write_text("clutter")
    assert np.array_equal(read(folder), PIXELS)


@pytest.mark.parametrize(
    ("options", "units"),
    [
        (
            {
                "imagej": True,
                "resolution": (2, 2),
                "metadata": {"axes": "TYX", "unit": "um", "finterval": 5, "tunit": "min"},
            },
            (0.5, 300),
        ),
        (
            {
                "ome": True,
                "metadata": {
                    "axes": "TYX",
                    "PhysicalSizeX": 650,
                    "PhysicalSizeXUnit": "nm",
                    "PhysicalSizeY": 0.65,
                    "TimeIncrement": 30,
                },
            },
            (0.65, 30),
        ),
        (
            {
                "ome": True,
                "metadata": {"axes": "TYX", "Plane": {"DeltaT": [20.0 * t for t in range(12)]}},
            },
            (None, 20),
        ),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, (None, None)),
    ],
)
def test_units_come_from_the_file_and_the_config_overrides_them(tmp_path, options, units):
    tifffile.imwrite(tmp_path / "m.tif", PIXELS, **options)
    movie, overridden = Movie.open(tmp_path / "m.tif"), Movie.open(tmp_path / "m.tif", pixel_size=2)
    assert (movie.pixel_size, movie.frame_interval) == pytest.approx(units)
    assert (overridden.pixel_size, overridden.frame_interval) == pytest.approx((2, units[1]))


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr_from_another_writer(tmp_path, version):
    axes = "tyx"
    group = zarr.open_group(tmp_path / "m.zarr", mode="w", zarr_format=version)
    write_image(
        PIXELS,
        group,
        axes=axes,
        scale_factors=[],
        scale={"t": 2, "y": 0.3, "x": 0.3},
        axes_units={"t": "minute", "y": "micrometer", "x": "micrometer"},
    )
    movie = Movie.open(tmp_path / "m.zarr")
    assert np.array_equal(read(tmp_path / "m.zarr"), PIXELS)
    assert (movie.pixel_size, movie.frame_interval) == (0.3, 120)


@pytest.mark.parametrize("version", [2, 3], ids=["0.4", "0.5"])
def test_each_field_of_a_plate_s_wells_is_a_movie(tmp_path, version):
    plate = zarr.open_group(tmp_path / "plate.ome.zarr", mode="w", zarr_format=version)
    write_plate_metadata(plate, ["A", "B"], ["1", "2"], ["A/1", "B/2"])
    fields = {"A/1": [PIXELS[:3]], "B/2": [PIXELS[3:7], PIXELS[7:]]}
    for name, movies in fields.items():
        well = plate.require_group(name)
        write_well_metadata(well, [str(i) for i in range(len(movies))])
        for i, pixels in enumerate(movies):
            write_image(pixels, well.require_group(str(i)), axes="tyx", scale_factors=[])
    found = entries(tmp_path / "plate.ome.zarr", tmp_path)
    assert list(found) == ["plate_A1", "plate_B2_0", "plate_B2_1"]
    frames = [read(entry.source["path"], **entry.source["options"]) for entry in found.values()]
    assert np.array_equal(np.concatenate(frames), PIXELS)


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "i2", "f4"])
@pytest.mark.parametrize(
    "layout",
    [{"rowsperstrip": 3}, {"predictor": True}, {"tile": (16, 16)}, {"bigtiff": True}],
    ids=lambda layout: next(iter(layout)),
)
def test_lzw_frames(tmp_path, dtype, layout):
    pixels = (PIXELS[:2] - 100).astype(dtype)
    for t, frame in enumerate(pixels):
        tifffile.imwrite(tmp_path / f"t{t}.tif", frame, compression="lzw", **layout)
    assert np.array_equal(read(tmp_path), pixels)


def test_a_damaged_lzw_frame_is_named(tmp_path):
    tifffile.imwrite(file := tmp_path / "t0.tif", PIXELS[0], compression="lzw")
    file.write_bytes(file.read_bytes()[:-400] + bytes([255] * 400))
    with pytest.raises(InputError, match=r"t0\.tif cannot be read"):
        read(tmp_path)


def test_each_position_is_a_movie(tmp_path):
    with tifffile.TiffWriter(tmp_path / "m.ome.tif") as file:
        for part in (PIXELS[:5], PIXELS[5:]):
            file.write(part, metadata={"axes": "TYX"})
    found = entries(tmp_path / "m.ome.tif", tmp_path)
    assert {name: entry.header["count"] for name, entry in found.items()} == {"m_p0": 5, "m_p1": 7}
    assert np.array_equal(
        read(tmp_path / "m.ome.tif", **found["m_p1"].source["options"]), PIXELS[5:]
    )


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["t1.tif", "t2.tif", "t4.tif"], "frame number 3 is missing"),
        (["t1_c1.tif", "t2_c1.tif", "t3_c1.tif", "t1_c2.tif"], "has 1 files like t1_c2.tif, but 3"),
        (["t1.tif", "t01.tif", "t2.tif"], "seem to hold the same image"),
        ([], "no TIFF, PNG"),
    ],
)
def test_faults_in_a_folder(tmp_path, names, message):
    found = fault(frames(tmp_path / "m", names), tmp_path)
    assert message in found and str(tmp_path / "m") in found


def test_frames_of_different_sizes(tmp_path):
    folder = frames(
        tmp_path / "m", ["0.tif", "1.tif", "2.tif"], [PIXELS[0], PIXELS[1], PIXELS[2, 1:]]
    )
    assert "2.tif has the size (19, 30)" in fault(folder, tmp_path)


def test_axes_that_cannot_be_told_apart(tmp_path):
    tifffile.imwrite(tmp_path / "m.tif", PIXELS.reshape(6, 2, 20, 30))
    assert "Set `axes`" in fault(tmp_path / "m.tif", tmp_path)
    assert np.array_equal(read(tmp_path / "m.tif", axes="TCYX"), PIXELS[::2])


def test_time_last_is_not_taken_for_narrow_frames(tmp_path):
    tifffile.imwrite(tmp_path / "m.tif", PIXELS[:8].transpose(1, 2, 0))
    assert "YXT" in fault(tmp_path / "m.tif", tmp_path)


@pytest.mark.parametrize("kept", [0, 0.3, 0.8])
@pytest.mark.parametrize(
    "options",
    [{}, {"imagej": True}, {"ome": True}, {"compression": "zlib", "metadata": None}],
    ids=str,
)
def test_a_truncated_file(tmp_path, options, kept):
    tifffile.imwrite(file := tmp_path / "m.tif", PIXELS, **options)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert "truncated" in fault(file, tmp_path) and "m.tif" in fault(file, tmp_path)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("side", [9000, 2_000_000])
def test_a_header_that_lies_about_its_size(tmp_path, side, compression):
    tifffile.imwrite(file := tmp_path / "m.tif", PIXELS[0], metadata=None, compression=compression)
    data = bytearray(file.read_bytes())
    with tifffile.TiffFile(file) as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            struct.pack_into("<I", data, tiff.pages[0].tags[tag].valueoffset, side)
    file.write_bytes(data)
    assert any(
        cause in fault(file, tmp_path) for cause in ("limits", "fewer pixels than its header says")
    )


def test_label_files_follow_the_numbers_of_the_movie_s_files(tmp_path):
    movie = Movie.open(frames(tmp_path / "m", [f"t{t}.tif" for t in range(1, 13)]), frames=[2, 9])
    labels = Labels.open(frames(tmp_path / "m", ["t5_cp_masks.png", "t12_cp_masks.png"]), movie)
    assert Movie.open(tmp_path / "m").length == 12
    assert labels.frames == {2} and np.array_equal(labels(2), PIXELS[0])
