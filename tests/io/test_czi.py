"""Files from Zeiss's own writer; czi/write.py says what is in each."""

import re
from pathlib import Path

import numpy as np
import pytest
from running import opened, pixels

from celltrail.core.errors import InputError
from celltrail.io.readers.movie import Movie

FILES = Path(__file__).with_name("czi")
PIXELS = np.arange(4 * 20 * 30, dtype=np.uint16).reshape(4, 20, 30)


def test_colour_is_stored_blue_first():
    movie = Movie.open(FILES / "colour.czi", channel="red")
    assert np.array_equal(pixels(movie), PIXELS) and movie.times is None


def test_each_scene_is_a_movie_of_its_tiles(tmp_path):
    found = opened(tmp_path, {"path": str(FILES / "scenes.czi"), "channel": "gfp"})
    assert len(found) == 2
    for scene, movie in enumerate(found.values()):
        assert np.array_equal(pixels(movie), PIXELS + 10000 * scene)
        assert movie.pixel_size == pytest.approx(0.5)


def test_a_channel_is_black_where_it_was_not_taken():
    found = pixels(Movie.open(FILES / "scenes.czi", position=0, channel="DIC"))
    assert np.array_equal(found[::2], PIXELS[::2] + 3000) and not found[1::2].any()


def test_a_stack_has_its_planes_and_their_step():
    movie = Movie.open(FILES / "stack.czi", z="volume")
    assert np.array_equal(pixels(movie), np.stack([PIXELS + 3000 * z for z in range(3)], 1))
    assert movie.spacing == pytest.approx((4, 1, 1))


def test_frames_keep_their_own_times_into_summer_time(tmp_path):
    clock = iter(["01:40:00+01:00", "01:50:00+01:00", "03:00:00+02:00", "03:30:00+02:00"])

    def stamp(tag):  # in the room of a tag that the writer does make
        text = f"<AcquisitionTime>2024-03-31T{next(clock)}</AcquisitionTime>"
        return text.encode().ljust(len(tag[0]))

    stamped = re.sub(rb"<RetilingId>.*?</RetilingId>", stamp, (FILES / "colour.czi").read_bytes())
    (file := tmp_path / "m.czi").write_bytes(stamped)
    assert Movie.open(file, channel="red").times.tolist() == [0, 600, 1200, 3000]


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6, 0.8])
def test_a_truncated_file_is_refused(tmp_path, share):
    whole = (FILES / "stack.czi").read_bytes()
    (file := tmp_path / "m.czi").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match="truncated"):
        Movie.open(file)
