"""Folders as microscopes write them."""

import random
import uuid
from datetime import datetime, timedelta
from itertools import product

import numpy as np
import pandas as pd
import pytest
import tifffile
from running import celltrail as command
from running import opened, simulation

import celltrail
from celltrail.core.errors import InputError
from celltrail.io.readers.movie import Movie
from celltrail.project.project import Project

NOON = datetime(2024, 2, 29, 12)
WELLS, DYES = ["B2", "B10", "C2"], ["DAPI", "GFP 469,525"]
PLATES = {
    "MetaMorph": lambda w, s, c, z, t: (
        f"exp 3_w{c + 1}{['H2B', 'Cy5'][c]}_s{2 * w + s + 1}_t{t + 1}.TIF"
    ),
    "MetaXpress": lambda w, s, c, z, t: (
        f"TimePoint_{t + 1}/P1_{'BBC'[w]}{[2, 10, 2][w]:02}_s{s + 1}_w{c + 1}{str(uuid.uuid4()).upper()}.tif"
    ),
    "Harmony": lambda w, s, c, z, t: (
        f"Images/r0{[2, 2, 3][w]}c{[2, 10, 2][w]:02}f0{s + 1}p0{z + 1}-ch{c + 1}sk{t + 1}fk1fl1.tiff"
    ),
    "Incucyte": lambda w, s, c, z, t: (
        f"{['Green', 'Red'][c]}/VID12_{WELLS[w]}_{s + 1}_{NOON + timedelta(hours=5 * t, minutes=w):%Yy%mm%dd_%Hh%Mm}.tif"
    ),
    "Micro-Manager 2": lambda w, s, c, z, t: (
        f"Pos{2 * w + s}/img_channel00{c}_position00{2 * w + s}_time{t:09}_z00{z}.tif"
    ),
    "Micro-Manager 1.4": lambda w, s, c, z, t: (
        f"Pos{2 * w + s}/img_{t:09}_{['Cy5', 'DAPI'][c]}_00{z}.tif"
    ),
    "ScanR": lambda w, s, c, z, t: (
        f"data/{WELLS[w]}--W{[14, 22, 26][w]:05}--P0000{s + 1}--Z0000{z}--T{t:05}--{['DAPI', 'FITC'][c]}.tif"
    ),
    "Cytation": lambda w, s, c, z, t: f"{WELLS[w]}_02_{c + 1}_{s + 1}Z{z}_{DYES[c]}_{t + 1:03}.tif",
    "Yokogawa": lambda w, s, c, z, t: (
        f"Plate_{'BBC'[w]}{[2, 10, 2][w]:02}_T{t + 1:04}F00{s + 1}L01A0{c + 1}Z0{z + 1}C0{c + 1}.tif"
    ),
}
FLAT = ("MetaMorph", "MetaXpress", "Incucyte")


def write(folder, name, pixels, **options):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(folder / name, pixels, **options)


def plane(value):
    return np.full((8, 9), value, np.uint16)


def movies(path, **fields):
    work = (path if "*" not in path.name else path.parent).with_name("work")
    return opened(work, {"path": str(path), **fields})


def values(movie):
    """(t, channel)"""
    return [movie.planes(t)[:, 0, 0].tolist() for t in range(movie.length)]


@pytest.mark.parametrize("wells", [1, 3])
@pytest.mark.parametrize("maker", PLATES)
def test_a_plate_opens_as_it_is(tmp_path, maker, wells):
    slices = 1 if maker in FLAT else 2
    for w, s, c, z, t in product(range(wells), range(2), range(2), range(slices), range(11)):
        write(
            tmp_path / "p",
            PLATES[maker](w, s, c, z, t),
            plane(1000 * (2 * w + s) + 100 * c + t + 20 * z),
        )
    write(tmp_path / "p", "exp_w1H2B_s1_thumb_t1.tif", plane(0)[:4])
    found = movies(tmp_path / "p")
    top = 20 * (slices - 1)
    assert [values(movie) for movie in found.values()] == [
        [[1000 * i + t + top, 1000 * i + 100 + t + top] for t in range(11)]
        for i in range(2 * wells)
    ]
    if maker == "Incucyte":
        assert all(movie.frame_interval == 5 * 3600 for movie in found.values())


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d_%H-%M",
        "A1_%Y%m%d_%H%M%S",
        "%d-%m-%Y %H.%M.%S",
        "%m.%d.%Y_%I-%M-%S %p",
        "%d%b%Y_%Hh%M",
        "x%y%m%d_%H%M%S",
        "%Y%m%dT%H%M",
        "cam_%H-%M-%S",
    ],
)
def test_clocks_in_any_spelling_past_midnight_and_with_a_gap(tmp_path, layout):
    minutes = [80 * t + 160 * (t > 5) for t in range(11)]
    for t, minute in enumerate(minutes):
        write(tmp_path, f"{NOON + timedelta(minutes=minute):{layout}}.tif", plane(t))
    movie = Movie.open(tmp_path)
    assert values(movie) == [[t] for t in range(11)] and movie.times.tolist() == [
        60 * m for m in minutes
    ]
    assert "before frame 6 is 14,400 s" in movie.remarks()[-1]


def test_a_date_before_a_counter_is_no_clock(tmp_path):
    for t in range(12):
        write(tmp_path, f"20240301_{t:04}.tif", plane(t))
    assert Movie.open(tmp_path).length == 12 and Movie.open(tmp_path).times is None


def test_fields_in_any_order_with_any_separator(tmp_path):
    rng = random.Random(0)
    for case in range(25):
        tags = [
            rng.choice(words)
            for words in (("t", "T", "time"), ("ch", "c", "Channel"), ("s", "xy", "pos", "Well"))
        ]
        order, mark, width = (
            rng.sample(range(3), 3),
            rng.choice(["_", "-", " ", ""]),
            rng.randint(1, 4),
        )
        for place in product(range(1, 12), (0, 1), (1, 2)):
            name = mark.join(f"{tags[i]}{place[i]:0{width}}" for i in order)
            write(tmp_path / str(case), f"day3_{name}.tif", plane(np.dot(place, [1, 100, 1000])))
        found = [values(movie) for movie in movies(tmp_path / str(case)).values()]
        assert found == [
            [[1000 * s + t, 1000 * s + 100 + t] for t in range(1, 12)] for s in (1, 2)
        ], name


def test_a_pattern_of_names_overrules_the_rule(tmp_path):
    for a, b, t in product("xy", (1, 2), range(3)):
        write(tmp_path / "p", f"{a}_{t}_{b:03}.tif", plane(10 * b + t))
    (movie,) = movies(tmp_path / "p", names="x_{t}_{channel}.tif").values()
    assert values(movie) == [[10 + t, 20 + t] for t in range(3)]
    assert list(movies(tmp_path / "p", names="{well}_{t}_{c}")) == ["p_x", "p_y"]
    with pytest.raises(InputError, match="fits no file"):
        Movie.open(tmp_path / "p", names="z_{t}.tif")


def test_a_fault_in_one_well_spoils_no_other_and_a_frame_half_taken_is_left_out(tmp_path):
    for well, c, t in product(WELLS, (1, 2), range(4)):
        if (well, c, t) not in (("B2", 2, 3), ("C2", 1, 1)):
            write(tmp_path / "p", f"{well}_ch{c}_t{t}.tif", plane(t))
    project = Project({"movies": [{"path": str(tmp_path / "p")}], "work": str(tmp_path / "work")})
    assert [entry.header["count"] for entry in project.movies.values()][:2] == [3, 4]
    assert list(project.faults()) == ["p_C2"] and "number 1 is missing" in project.faults()["p_C2"]


def test_stacks_are_movies_unless_they_show_one_scene(tmp_path):
    for i in range(3):
        write(
            tmp_path / "wells",
            f"{i}.tif",
            simulation(seed=i).recorded(),
            imagej=True,
            metadata={"axes": "ZYX"},
        )
        write(
            tmp_path / "depth",
            f"{i}.tif",
            simulation().recorded()[i : i + 5],
            photometric="minisblack",
        )
    assert [movie.length for movie in movies(tmp_path / "wells").values()] == [8] * 3
    assert [(m.length, m.slices) for m in movies(tmp_path / "depth").values()] == [(3, 5)]


def test_the_command_on_a_plate_on_one_site_and_on_a_sheet_that_init_wrote(tmp_path):
    for s, t in product((1, 2), range(4)):
        frame = simulation(seed=s, frames=4).recorded()[t]
        write(tmp_path / "p", f"e_w1H2B_s{s}_t{t + 1}.TIF", frame)
        write(tmp_path / "p", f"e_w2KTR_s{s}_t{t + 1}.TIF", frame // 2)
    quick = ("--diameter", "24", "--outputs", "tables")
    assert "positions s1, s2; channels H2B, KTR; frames t1, t2, t3, t4" in command(
        tmp_path, "run", "p", *quick
    )
    cells = pd.read_csv(tmp_path / "results" / "p_s2" / "cells.csv")
    assert np.allclose(
        cells.mean_intensity_0 / cells.mean_intensity_1, 2, rtol=1e-3, equal_nan=True
    )
    command(tmp_path, "run", *sorted(tmp_path.glob("p/*_s2_*")), "--out", "one", *quick)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "one" / "p" / "cells.csv"), cells)
    assert len(celltrail.track(tmp_path / "p", position="s2", diameter=24).cells) == len(cells)
    assert "Listed 2 movies" in command(tmp_path, "init", "p")
    config = {"movies": str(tmp_path / "movies.csv"), "work": str(tmp_path / "w")}
    assert list(Project(config).movies) == ["p_s1", "p_s2"]
