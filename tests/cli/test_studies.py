"""The manual's four studies, by its own commands."""

import re
import shlex
from itertools import product
from xml.etree import ElementTree

import av
import numpy as np
import pandas as pd
import pytest
import tifffile
from running import ROOT, celltrail
from studies import reporter, walks

from celltrail.training.simulate import simulate
from celltrail.training.simulate.world import Culture

PAGE = (ROOT / "docs" / "studies.md").read_text("utf-8")


def write(path, pixels, minutes, **about):
    units = {"PhysicalSizeX": 0.65, "PhysicalSizeY": 0.65, "TimeIncrement": 60 * minutes}
    tifffile.imwrite(path, pixels, ome=True, metadata={"axes": "TYX"} | units | about)


def crawling(seed, count, frames, step, side):
    places = walks(seed, count, frames, step, 0.7, side / (count**0.5 + 1))
    return reporter(places, (side, side), np.ones((frames, count)), seed)[0][:, 0]


def study(folder, heading):
    """Runs its command, and gives the texts of the figures that it names."""
    section = PAGE.split(f"## {heading}")[1].split("\n## ")[0]
    celltrail(folder, *shlex.split(re.search(r"^celltrail (.*)", section, re.MULTILINE)[1]))
    files = [next(folder.rglob(name)) for name in re.findall(r"(\w+\.svg)`", section)]
    return {
        file.stem: [node.text for node in ElementTree.parse(file).iterfind(".//{*}text")]
        for file in files
    }


def test_migration(tmp_path):
    write(tmp_path / "migration.tif", crawling(0, 16, 24, 2, 320), 10)
    texts = study(tmp_path, "Migration")
    assert {"MSD (µm²)", "Lag (h)", "Mean squared displacement"} <= set(
        texts["msd"]
    ) and "x (µm)" in texts["origins"]
    (movie,) = pd.read_csv(tmp_path / "results" / "movies.csv").itertuples()
    assert movie.median_speed_um_per_h == pytest.approx(2 * (np.pi / 2) ** 0.5 * 0.65 * 6, rel=0.15)
    with av.open(tmp_path / "results" / "migration" / "figures" / "overlay.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 24 and np.ptp(frames[9], axis=2).max() > 80
    # 50 µm, at two pixels of the video for each of 0.65 µm.
    assert (frames[9][-23].min(1) > 200).sum() == pytest.approx(50 / 0.65 * 2, abs=6)


def test_the_cell_cycle(tmp_path):
    culture = Culture(
        diameter=20, cover=0.07, spacing=1.2, cycle=24, brightness_spread=0.2, death=0
    )
    write(tmp_path / "culture.tif", simulate(3, 37, (420, 420), culture).recorded(), 50)
    texts = study(tmp_path, "The cell cycle")
    tracks = pd.read_csv(tmp_path / "results" / "culture" / "tracks.csv")
    largest = tracks[tracks.root == tracks.root.mode()[0]]
    assert {*map(str, largest.track), "Time (h)", "left"} <= set(texts["trees"])
    assert pd.read_csv(tmp_path / "results" / "movies.csv").survival_cycle_time_h[
        0
    ] == pytest.approx(20, rel=0.1)


def test_a_reporter(tmp_path):
    ratios = 0.5 + 2 / (1 + np.exp(7 + np.arange(16) / 4 - np.arange(20)[:, None]))
    pixels, _ = reporter(walks(2, 16, 20, 1, apart=68), (340, 340), ratios)
    write(tmp_path / "reporter.ome.tif", pixels, 5, axes="TCYX", Channel={"Name": ["H2B", "$KTR$"]})
    assert "Ring over cell, $KTR$" in study(tmp_path, "A signalling reporter")["ring_ratio_1"]
    cells = pd.read_csv(tmp_path / "results" / "reporter" / "cells.csv")
    assert cells.groupby("frame").ring_ratio_1.median().tolist() == pytest.approx(
        np.median(ratios, 1), rel=0.1
    )


def test_a_plate(tmp_path):
    lines = [re.search(r"^path,.*", PAGE, re.MULTILINE)[0]]
    for seed, (replicate, dose) in enumerate(product((1, 2), (0, 10))):
        # Under three hours and over it: the unit is the same.
        write(tmp_path / f"A{seed}.tif", crawling(seed, 9, 8, 1 + dose / 4, 200), 15 * replicate)
        lines.append(f"A{seed}.tif,{'drug' if dose else 'control'},{replicate},A{seed},{dose}")
    (tmp_path / "plate.csv").write_text("\n".join(lines))
    (texts,) = study(tmp_path, "A plate").values()
    assert {"control", "drug", "replicate 2", "Speed (µm/h)"} <= set(texts)
    movies, tracks, differences = (
        pd.read_csv(tmp_path / "plate" / f"{n}.csv") for n in ("movies", "tracks", "comparisons")
    )
    assert movies.dose.tolist() == [0, 10, 0, 10] and set(tracks.well) == set(movies.well)
    speeds = movies.median_speed_um_per_h
    assert speeds.tolist() == pytest.approx(
        (3600 * tracks.groupby("movie").mean_speed_um_per_s.median()).tolist(), rel=1e-4
    )
    row = differences.set_index("measure").loc["median_speed_um_per_h"]
    assert row.difference == pytest.approx(speeds[1::2].mean() - speeds[::2].mean(), rel=1e-4)
    assert (row.method, row.replicates_a) == ("paired t", 2) and row.low < row.difference < row.high
    assert f'"Speed (\\u00b5m/h)": {speeds[0]}' in (tmp_path / "plate" / "report.html").read_text(
        "utf-8"
    )
    cells = pd.read_parquet(tmp_path / "plate" / "cells.parquet")
    assert cells[cells.well == "A1"].x.tolist() == pytest.approx(
        pd.read_csv(tmp_path / "plate" / "A1" / "cells.csv").x.tolist()
    )
