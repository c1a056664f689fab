from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
import tifffile
import torch
from running import simulation

from celltrail.core import heads
from celltrail.core.params import PreprocessParams, TrainParams
from celltrail.io.readers.movie import Movie
from celltrail.network.fit import fit
from celltrail.network.model import Model
from celltrail.network.weights import arrays, build
from celltrail.stages.preprocess import plan
from celltrail.stages.preprocess.normaliser import Normaliser
from celltrail.training.batches import Batches
from celltrail.training.clips import UNKNOWN, Clip
from celltrail.training.general_clips import GeneralClips
from celltrail.training.held_out import HeldOut
from celltrail.training.labelled import LabelledMovie
from celltrail.training.labelled_clips import clips_of
from celltrail.training.simulate.export import save, visible_tracks
from celltrail.training.stills import animate
from celltrail.training.targets import targets
from celltrail.training.train import train

SCENE = simulation(shape=(160, 200))
LABELS, TRACKS = visible_tracks(SCENE)
GENERAL = Model.load("general")
QUICK = TrainParams(steps=40, crop=64, clips=2)


@pytest.fixture
def labelled(tmp_path):
    save(tmp_path, SCENE)

    def labelled(labels=None, truth=False):
        if labels is not None:
            tifffile.imwrite(tmp_path / "labels.tif", labels)
        paths = (
            None if labels is None else str(tmp_path / "labels.tif"),
            str(tmp_path / "truth") if truth else None,
        )
        return LabelledMovie.open(Movie.open(tmp_path / "movie.tif"), *paths, 26, 0, GENERAL)

    return labelled


def clips(labelled):
    frames, params = labelled.frames(1), GENERAL.complete(PreprocessParams())
    found = labelled.segment(GENERAL, frames, 1)
    complete = {t: labelled.is_complete(t, found[t], "auto") for t in labelled.outlines}
    normalise = Normaliser(
        [labelled.movie.image(0)], plan(labelled.movie.shape, 26, params), params
    )
    return clips_of(labelled, normalise, frames, found, complete, {})


def shuffled(labels):
    rng = np.random.default_rng(0)
    return np.stack(
        [np.r_[0, rng.permutation(labels.max()) + 3_000_000][frame] for frame in labels]
    ).astype(np.uint32)


def test_step_1_outlines_take_the_id_of_their_marker(labelled):
    (clip,) = clips(labelled(shuffled(LABELS), truth=True))
    assert np.array_equal(clip.labels, LABELS)
    assert (
        clip.births
        == {label: (parent, first) for label, first, _, parent in TRACKS.tolist() if parent}
        != {}
    )


def test_a_marked_cell_that_the_outlines_leave_out_is_still_taught(labelled):
    left_out = LABELS[:, 50:110, 70:130].max() == LABELS
    (clip,) = clips(labelled(LABELS * ~left_out, truth=True))
    assert np.mean(np.array(clip.labels)[left_out] == LABELS[left_out]) > 0.7


def test_an_outline_around_two_markers_teaches_nothing(labelled):
    first, second = np.unique(LABELS[0])[1:3]
    both = np.isin(LABELS[0], [first, second])
    joined = LABELS.copy()
    joined[0][both] = first
    (clip,) = clips(labelled(joined, truth=True))
    assert set(np.unique(clip.labels[0][both])) <= {UNKNOWN, first, second}


def test_ids_that_change_are_linked_by_overlap(labelled):
    (clip,) = clips(labelled(shuffled(LABELS)))
    both = (LABELS[0] == LABELS[1]) & (LABELS[0] > 0)
    assert np.mean(clip.labels[0][both] == clip.labels[1][both]) > 0.95
    assert not clip.knows_births


def test_cells_and_frames_that_were_not_outlined_are_not_background(labelled):
    labels = np.zeros_like(LABELS)
    labels[1], labels[3] = LABELS[1], LABELS[3] * (LABELS[3] % 3 == 0)
    (clip,) = clips(labelled(labels))
    assert np.array_equal(clip.labels[1] == 0, LABELS[1] == 0)
    assert (clip.labels[2] == UNKNOWN).all()
    assert np.mean(clip.labels[3][(LABELS[3] > 0) & (labels[3] == 0)] == UNKNOWN) > 0.85


def test_markers_alone_get_the_model_s_outlines(labelled, tmp_path):
    for file in (tmp_path / "truth" / "SEG").iterdir():
        file.unlink()
    (clip,) = clips(labelled(truth=True))
    assert clip.guessed == set(range(8))
    assert np.mean(np.array(clip.labels)[LABELS > 0] == LABELS[LABELS > 0]) > 0.8


def test_targets_point_daughters_at_their_mother():
    labels = np.zeros((2, 32, 32), np.int32)
    labels[0, 8:16, 12:20], labels[1, 8:16, 4:8], labels[1, 8:16, 24:28] = 1, 2, 3
    found = targets([Clip(labels * 1.0, labels, 8, {2: (1, 1), 3: (1, 1)})], 2, 0)
    mother, left = found["heads"][0], found["heads"][16]
    assert mother[heads.OFFSET] * heads.LENGTH == pytest.approx([3, 3])
    assert mother[heads.DIVIDING] == 1
    assert left[heads.MOTION] * heads.LENGTH == pytest.approx([0, 10]) and left[heads.NEWBORN] == 1
    assert found["sizes"].tolist() == [16, 8, 8]
    assert found["neighbours"].tolist() == [[0, 1], [0, 2], [1, 0], [2, 0]]


def test_a_still_becomes_a_clip_whose_cells_move_and_divide():
    clips = [
        animate(np.random.default_rng(seed), Clip(SCENE.images[:1], LABELS[:1].astype(int), 24), 3)
        for seed in range(12)
    ]
    assert all(
        clip.images[2][clip.labels[2] > 0].mean() > 4 * clip.images[2][clip.labels[2] == 0].mean()
        for clip in clips
    )
    assert not np.array_equal(clips[0].labels[0], clips[0].labels[2])
    clip = next(clip for clip in clips if clip.births)
    mother, t = next(iter(clip.births.values()))
    assert mother in clip.labels[t - 1] and mother not in clip.labels[t]


def test_training_learns_the_user_s_kind_of_outline(labelled, tmp_path):
    wide = np.stack([cv2.dilate(frame, np.ones((5, 5), np.uint8)) for frame in LABELS])
    outcome = train(
        [labelled(wide)],
        GENERAL,
        PreprocessParams(),
        replace(QUICK, steps=80),
        tmp_path / "c.pt",
        1,
    )
    assert outcome.after > outcome.before + 0.03
    assert not np.array_equal(
        outcome.model.weights["stem.conv.weight"], GENERAL.weights["stem.conv.weight"]
    )


def test_outlines_that_are_too_tight_are_widened(labelled, tmp_path):
    tight, still = (
        GENERAL.widened(-1.5),
        replace(QUICK, steps=1, learning_rate=1e-9, final_learning_rate=0),
    )
    outcome = train(
        [labelled(LABELS)], replace(tight, glow=0), PreprocessParams(), still, tmp_path / "c.pt", 1
    )
    assert outcome.after > outcome.before


def test_labels_that_are_worse_than_the_model_do_not_replace_it(labelled, tmp_path):
    """They are too wide, which the truth's own outlines show."""
    wide = np.stack([cv2.dilate(frame, np.ones((5, 5), np.uint8)) for frame in LABELS])
    outcome = train(
        [labelled(wide, truth=True)], GENERAL, PreprocessParams(), QUICK, tmp_path / "c.pt", 1
    )

    def area(model):
        return labelled(wide).segment(model, [0], 1)[0]["area"].sum()

    assert area(outcome.model) == pytest.approx(np.count_nonzero(LABELS[0]), rel=0.12)


def test_the_score_counts_marked_cells_that_the_outlines_leave_out(labelled):
    movie = labelled(LABELS * (LABELS % 2), truth=True)
    movie.reference = {}
    part = HeldOut(movie, {7: np.ones(len(movie.outlines[7][0]), bool)}, {7: True})
    (_, outlined), (_, marked) = part.tally(GENERAL, 1)
    assert outlined == len(movie.outlines[7][0]) < marked


def test_the_better_model_is_kept(labelled, tmp_path):
    ruinous = replace(QUICK, steps=10, learning_rate=0.5)
    outcome = train([labelled(LABELS)], GENERAL, PreprocessParams(), ruinous, tmp_path / "c.pt", 1)
    assert outcome.after < outcome.before
    np.testing.assert_equal(outcome.model.weights, GENERAL.weights)


@pytest.mark.parametrize("device", ["cpu"] + ["cuda"] * torch.cuda.is_available())
def test_steps_give_the_same_weights_on_any_cores_and_after_an_interruption(
    tmp_path, monkeypatch, device
):
    for part, image in (("images", SCENE.recorded()[0]), ("labels", LABELS[0])):
        (tmp_path / part).mkdir()
        tifffile.imwrite(tmp_path / part / "a.tif", image)
    params = replace(QUICK, steps=10, start=None, device=device)
    batches = Batches(GeneralClips({tmp_path: 1}, params), params, 2)
    monkeypatch.setattr("celltrail.network.fit.CHECKPOINT_SECONDS", 0)

    def weights(checkpoint, threads, stop=None):
        net = build(replace(GENERAL, weights={}))
        list(islice(fit(net, batches, params, tmp_path / checkpoint, threads, []), stop))
        return arrays(net)

    weights("b.pt", 2, stop=4)
    np.testing.assert_equal(weights("b.pt", 2), weights("a.pt", 1))
