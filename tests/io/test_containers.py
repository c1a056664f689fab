"""Sets of files, vendors' formats, video, and each frame's own time."""

import uuid

import av
import cv2
import numpy as np
import pytest
import tifffile
import zarr
from ome_zarr.writer import write_image
from running import opened, pixels
from scenes import discs
from vendor_files import write_lif, write_nd2

import celltrail
from celltrail.core.errors import InputError
from celltrail.io.readers.movie import Movie

PIXELS = np.random.default_rng(0).integers(0, 4096, (12, 20, 30), np.uint16)
SECONDS = np.cumsum([0] + [600] * 6 + [3600] * 5)


def movies(*paths):
    return opened(paths[0].parent / "work", *({"path": str(path)} for path in paths))


def write_ome_set(folder, positions, planned):
    """Each position is its files' pixels by their names. Every file describes them all."""
    images = ""
    for i, files in enumerate(positions):
        pages = [(name, page) for name, part in files.items() for page in range(len(part))]
        planes = "".join(
            f'<TiffData FirstT="{t}" IFD="{page}" PlaneCount="1"><UUID FileName="{name}">{uuid.uuid5(uuid.NAMESPACE_OID, name).urn}</UUID></TiffData>'
            for t, (name, page) in enumerate(pages)
        )
        sizes = f'SizeX="30" SizeY="20" SizeC="1" SizeZ="1" SizeT="{planned}"'
        images += f'<Image ID="Image:{i}"><Pixels DimensionOrder="XYCZT" Type="uint16" {sizes}><Channel/>{planes}</Pixels></Image>'
    folder.mkdir()
    for name, part in (item for files in positions for item in files.items()):
        xml = f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{uuid.uuid5(uuid.NAMESPACE_OID, name).urn}">{images}</OME>'
        tifffile.imwrite(
            folder / name, part, description=xml, metadata=None, photometric="minisblack"
        )


@pytest.mark.parametrize("given", ["folder", "pattern", "files"])
def test_a_set_with_a_file_for_each_position_of_which_one_goes_on_and_one_stops_early(
    tmp_path, given
):
    first = {"a_MMStack_Pos0.ome.tif": PIXELS[:9]}
    second = {"a_MMStack_Pos1.ome.tif": PIXELS[:7] + 1, "a_MMStack_Pos1_1.ome.tif": PIXELS[7:] + 1}
    write_ome_set(folder := tmp_path / "run", [first, second], 12)
    paths = {"folder": [folder], "pattern": [folder / "*.tif"], "files": sorted(folder.iterdir())}
    short, long = movies(*paths[given]).values()
    assert np.array_equal(pixels(short), PIXELS[:9]) and np.array_equal(pixels(long), PIXELS + 1)
    assert "Only 9 of the 12 planned" in short.notes[0] and not long.notes


def test_speeds_and_cycle_times_use_each_frame_s_own_time(tmp_path):
    frames = [[(60, 40 + 2 * t)] for t in range(3)]
    frames += [[(48, 40 + 2 * t, 7), (72, 40 + 2 * t, 7)] for t in range(3, 9)]
    frames += [
        [(48, 40 + 2 * t, 7), (72, 31 + 2 * t, 5), (72, 49 + 2 * t, 5)] for t in range(9, 12)
    ]
    about = {
        "axes": "TYX",
        "TimeIncrement": 1,
        "Plane": {"DeltaT": (SECONDS / 60).tolist(), "DeltaTUnit": ["min"] * 12},
    }
    tifffile.imwrite(tmp_path / "m.ome.tif", discs(*frames).astype(np.uint8), metadata=about)
    result = celltrail.track(masks=tmp_path / "m.ome.tif", pixel_size=1)
    upper = result.cells[result.cells.y == 48]
    assert upper.time_s.tolist() == SECONDS[3:].tolist()
    assert upper.speed_um_per_s[1:].tolist() == pytest.approx(2 / np.diff(SECONDS[3:]))
    assert result.tracks.cycle_time_s.dropna().tolist() == [SECONDS[9] - SECONDS[3]]
    assert Movie.open(tmp_path / "m.ome.tif", frame_interval=5).times[-1] == 55


@pytest.mark.parametrize(
    ("length", "size", "time", "seconds"),
    [
        ("micrometers", 1, "seconds", 1),
        ("\\u00C5", 1e-4, "Minutes", 60),
        ("nanometres", 1e-3, "hrs", 3600),
        ("\\u00B5m", 1, "hours", 3600),
    ],
)
def test_units_in_any_spelling(tmp_path, length, size, time, seconds):
    about = {"axes": "TYX", "unit": length, "finterval": 2, "tunit": time}
    tifffile.imwrite(tmp_path / "m.tif", PIXELS, imagej=True, resolution=(4, 4), metadata=about)
    movie = Movie.open(tmp_path / "m.tif")
    assert (movie.pixel_size, movie.frame_interval) == pytest.approx((size / 4, 2 * seconds))


def test_an_unknown_unit_is_named(tmp_path):
    tifffile.imwrite(
        tmp_path / "m.tif", PIXELS, imagej=True, metadata={"axes": "TYX", "unit": "ell"}
    )
    assert "`ell` is unknown" in Movie.open(tmp_path / "m.tif").notes[0]


@pytest.mark.parametrize("size", [None, 0.3])
def test_nd2_with_its_frames_own_times_and_stopped_early(tmp_path, size):
    data = np.stack([np.stack([PIXELS + p, PIXELS // 2], 1) for p in range(2)], 1)
    write_nd2(tmp_path / "m.nd2", data, SECONDS[:, None] + [3, 9], size, planned=20)
    found = movies(tmp_path / "m.nd2")
    assert list(found) == ["m_B2", "m_B3"] and np.array_equal(
        pixels(movie := found["m_B3"]), PIXELS + 1
    )
    assert np.array_equal(movie.planes(4)[1], PIXELS[4] // 2) and movie.channels == ["H2B", "KTR"]
    assert movie.times.tolist() == SECONDS.tolist() and movie.pixel_size == size


def test_lif_without_its_snapshots(tmp_path):
    write_lif(
        file := tmp_path / "m.lif",
        {"snap": PIXELS[:1], "left": PIXELS, "right": PIXELS + 1},
        SECONDS,
        0.4,
    )
    found = movies(file)
    assert list(found) == ["m_left", "m_right"] and np.array_equal(
        pixels(found["m_right"]), PIXELS + 1
    )
    assert found["m_left"].times.tolist() == SECONDS.tolist()
    assert found["m_left"].pixel_size == pytest.approx(0.4)
    file.write_bytes(file.read_bytes()[:-900])
    with pytest.raises(InputError, match="truncated"):
        Movie.open(file, "right")


def test_ndtiff_from_micro_manager_s_writer(tmp_path):
    from ndstorage import NDTiffDataset

    dataset = NDTiffDataset(
        str(tmp_path), name="run", summary_metadata={"PixelSize_um": 0.65}, writable=True
    )
    for t, frame in enumerate(PIXELS):
        dataset.put_image({"time": t}, frame, {"ElapsedTime-ms": 1000 * int(SECONDS[t])})
    dataset.finish()
    (movie,) = movies(next(tmp_path.iterdir())).values()
    assert np.array_equal(pixels(movie), PIXELS)
    assert movie.pixel_size == 0.65 and movie.times.tolist() == SECONDS.tolist()


def test_lsm_has_a_thumbnail_after_each_plane(tmp_path):
    info = np.zeros((), tifffile.TIFF.CZ_LSMINFO)
    sizes = {
        "DimensionX": 30,
        "DimensionY": 20,
        "DimensionZ": 1,
        "DimensionChannels": 1,
        "DimensionTime": 12,
    }
    steps = {"VoxelSizeX": 2e-7, "VoxelSizeY": 2e-7, "TimeIntervall": 90}
    for key, value in (
        sizes | steps | {"MagicNumber": 0x0400494C, "StructureSize": info.nbytes, "ScanType": 3}
    ).items():
        info[key] = value
    with tifffile.TiffWriter(tmp_path / "m.lsm") as file:
        for t, frame in enumerate(PIXELS):
            file.write(
                frame, metadata=None, extratags=[(34412, 1, info.nbytes, info.tobytes())] * (t == 0)
            )
            file.write(
                np.zeros((3, 8, 8), np.uint8),
                metadata=None,
                subfiletype=1,
                photometric="rgb",
                planarconfig="separate",
            )
    (movie,) = movies(tmp_path / "m.lsm").values()
    assert np.array_equal(pixels(movie), PIXELS)
    assert (movie.pixel_size, movie.frame_interval) == pytest.approx((0.2, 90))


def test_bioformats2raw_s_list_of_series(tmp_path):
    root = zarr.open_group(
        tmp_path / "m.zarr", mode="w", zarr_format=2, attributes={"bioformats2raw.layout": 3}
    )
    root.create_group("OME", attributes={"series": ["right", "left"]})
    for name, part in (("left", PIXELS[:5]), ("right", PIXELS[5:]), ("0", PIXELS[:2])):
        write_image(part, root.create_group(name), axes="tyx", scale_factors=[])
    assert [(name, m.length) for name, m in movies(tmp_path / "m.zarr").items()] == [
        ("m_right", 7),
        ("m_left", 5),
    ]


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [("m.avi", "mjpeg", "yuvj420p"), ("m.mp4", "h264", "yuv420p"), ("m.mkv", "ffv1", "gray")],
)
def test_video_in_any_order_and_with_no_frame_rate(tmp_path, name, codec, layout):
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream(codec, 7, width=32, height=24, pix_fmt=layout)
        for t in range(40):
            file.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((24, 32, 3), 6 * t, np.uint8)))
            )
        file.mux(stream.encode())
    movie = Movie.open(tmp_path / name)
    assert (movie.length, movie.channels, movie.frame_interval) == (40, [""], None)
    assert not movie.source.seeks
    assert [round(movie.image(t).mean() / 6) for t in (39, 2, 1, 20)] == [39, 2, 1, 20]


def test_jpegs(tmp_path):
    for t in range(4):
        cv2.imwrite(str(tmp_path / f"frame{t}.JPG"), np.full((24, 32), 50 * t, np.uint8))
    assert pixels(Movie.open(tmp_path))[:, 0, 0].tolist() == [0, 50, 100, 150]


@pytest.mark.parametrize(
    ("name", "said"), [("m.ims", "an Imaris file"), ("m.xyz", "does not read")]
)
def test_a_format_that_is_not_read_is_not_called_damaged(tmp_path, name, said):
    (tmp_path / name).write_bytes(bytes(99))
    with pytest.raises(InputError, match=said) as fault:
        Movie.open(tmp_path / name)
    assert "truncated" not in str(fault.value)


@pytest.mark.parametrize(
    "saved",
    [
        lambda ids: ids > 0,
        lambda ids: (ids > 0) * np.uint8(255),
        lambda ids: (ids > 0) + np.uint8(1),
        lambda ids: (ids * 16000).astype(np.int16),
        lambda ids: -ids,
        lambda ids: ids - 1,
    ],
    ids=["bool", "255", "two classes", "outgrown", "negative", "ground of -1"],
)
def test_masks_that_are_binary_or_signed(saved):
    ids = discs(*[[(30, 30 + t), (30, 90), (80, 60 - t), (80, 120)] for t in range(3)])
    result = celltrail.track(masks=saved(ids))
    assert len(result.tracks) == 4 and np.array_equal(result.masks > 0, ids > 0)
