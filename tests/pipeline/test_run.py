from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from running import STAGES, simulation
from scenes import painted

from celltrail.core.corrections import Correction
from celltrail.core.params import EmbedParams, StageParams, TileParams
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.pipeline.run import Cancelled, Run

MOVIE = Movie(RawArray.of(simulation().recorded()), "movie")


def test_a_change_pays_only_for_the_stages_that_it_affects():
    reported = []
    run = Run(MOVIE, diameter=24, progress=lambda *step: reported.append(step))
    whole = run.lineage()
    assert {("preprocess", 8, 8), ("merge", 8, 8), ("lineage", 8, 8)} <= set(reported)

    def computed(**changes):
        reported.clear()
        result = run.changed(**changes).lineage()
        np.testing.assert_equal(
            result.tracks, Run(MOVIE, **{"diameter": 24} | changes).lineage().tracks
        )
        return {stage for stage, _, _ in reported}, result

    stages, result = computed(
        corrections=[Correction(2, "remove_track", [[0, *whole.cells["centre"][0]]])]
    )
    assert stages == {"lineage"} and len(result.cells) < len(whole.cells)
    params = run.params
    assert computed(params=replace(params, lineage=replace(params.lineage, division_cost=99)))[
        0
    ] == {"lineage"}
    assert computed(params=replace(params, cluster=replace(params.cluster, foreground=0.6)))[0] == {
        "merge",
        "lineage",
    }
    assert computed(diameter=30)[0] == {"preprocess", "merge", "lineage"}
    assert run.lineage() is whole


def test_a_cancelled_run_stops_and_can_be_taken_up_again():
    reported = []

    def progress(*step):
        reported.append(step)
        if step == ("merge", 3, 8):
            run.cancel()

    run = Run(MOVIE, diameter=24, progress=progress)
    with pytest.raises(Cancelled):
        run.lineage()
    assert reported[-1] == ("merge", 3, 8)
    again = run.changed()
    assert again.frames() is run.frames() and len(again.lineage().cells) > 20


def test_stage_by_stage_through_stores_equals_all_in_memory(tmp_path):
    parts = {"embed": (0, 0), "cluster": (0, 0), "merge": (0,)}
    for i, stage in enumerate(STAGES):
        Run(MOVIE, diameter=24, work=tmp_path, stored=STAGES[:i]).save(stage, *parts.get(stage, ()))
    stored = Run(work=tmp_path, stored=STAGES).lineage()
    assert np.array_equal(painted(stored), painted(Run(MOVIE, diameter=24).lineage()))


def test_a_video_s_frames_are_always_stored(tmp_path):
    """Or each block's job would decode it from the start."""
    video = Movie(replace(MOVIE.source, seeks=False), "video")
    Run(video, diameter=12, work=tmp_path).save("preprocess")
    assert (tmp_path / "preprocess.zarr" / "image").exists()


@pytest.mark.parametrize("diameter, stored", [(26, True), (12, False)])
def test_enlarged_frames_take_no_room_and_come_back_the_same(tmp_path, diameter, stored):
    (run := Run(MOVIE, diameter=diameter, work=tmp_path)).save("preprocess")
    assert (tmp_path / "preprocess.zarr" / "image").exists() == stored
    part = np.s_[10:50, 20:90]
    again = Run(MOVIE, work=tmp_path, stored=["preprocess"]).frames().read([2, 7], part)
    assert np.array_equal([frame.image for frame in again], run.frames().images[[2, 7]][:, *part])


def test_the_second_look_needs_no_gpu_when_embed_is_given_one():
    on_cpu, on_gpu = (
        Run(MOVIE, StageParams(embed=EmbedParams(device=device)), diameter=24).second_look()
        for device in ("cpu", "cuda")
    )
    assert len(on_cpu.cells) > 10
    np.testing.assert_equal(asdict(on_gpu), asdict(on_cpu))


@pytest.mark.parametrize("device", ["cpu"] + ["cuda"] * torch.cuda.is_available())
def test_time_blocks_side_by_side_give_what_they_give_in_turn(device):
    movie = Movie(RawArray.of(simulation().recorded()[np.resize(np.r_[0:8, 6:0:-1], 64)]), "long")
    params = StageParams(tile=TileParams(block=0.1), embed=EmbedParams(device=device))
    in_turn, together = (Run(movie, params, diameter=24, threads=n).lineage() for n in (1, 4))
    assert len(in_turn.cells) > 200
    np.testing.assert_equal(asdict(together), asdict(in_turn))
