from dataclasses import replace

import numpy as np
import pytest
import tifffile
from ctc_metrics import evaluate_sequence
from running import simulation
from scenes import link

from celltrail.core.geometry import Window
from celltrail.evaluate.scores import score
from celltrail.evaluate.truth import Truth
from celltrail.exports import ctc
from celltrail.io.readers.movie import Movie
from celltrail.pipeline.run import Run
from celltrail.training.simulate.export import save


def test_scores_equal_py_ctcmetrics_own(tmp_path):
    scene = simulation(frames=14)
    save(tmp_path, scene)
    flawed = np.roll(scene.tracks, 2, axis=2)
    flawed[5] = flawed[5] > 0
    lineage = link(flawed)
    ctc.write(tmp_path / "ctc", lineage)
    theirs = evaluate_sequence(
        str(tmp_path / "ctc"),
        str(tmp_path / "truth"),
        ["Valid", "SEG", "DET", "TRA", "BC", "CT"],
        1,
    )
    ours = score(
        lineage, Truth.load(tmp_path / "truth", Window(lineage.shape, (0, 0)), lineage.shape)
    )
    for name in ("SEG", "DET", "TRA", "BC(1)", "CT"):
        assert 0 < ours[name] < 1 and ours[name] == pytest.approx(theirs[name], abs=1e-4)


@pytest.mark.parametrize("crop", [[20, 30, 130, 150], [0, 90, 160, 200], [50, 0, 110, 200]])
def test_a_crop_is_scored_against_the_truth_inside_it(tmp_path, crop):
    """As if the movie and its truth had been cut beforehand."""
    scene, (top, left, bottom, right) = simulation(frames=12, shape=(160, 200)), crop
    save(tmp_path / "whole", scene)
    tifffile.imwrite(tmp_path / "cut.tif", scene.recorded()[:, top:bottom, left:right])
    part = (slice(None), slice(top, bottom), slice(left, right))
    save(tmp_path / "cut", replace(scene, images=scene.images[part], tracks=scene.tracks[part]))

    def scores(movie, truth):
        truth = Truth.load(tmp_path / truth / "truth", movie.window, movie.shape)
        return score(Run(movie, diameter=24).lineage(), truth)

    ours = scores(Movie.open(tmp_path / "whole" / "movie.tif", crop=crop), "whole")
    cut = scores(Movie.open(tmp_path / "cut.tif"), "cut")
    assert ours["OP"] > 0.6 and ours["Valid"]
    for name in ("SEG", "DET", "TRA", "BC"):
        assert ours[name] == pytest.approx(cut[name], abs=0.005)
