import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from running import ROOT, run, simulation

from celltrail.core import gpu, heads
from celltrail.core.cells import EVIDENCE
from celltrail.core.errors import InputError
from celltrail.core.frames import HEAD_STEPS
from celltrail.core.params import PRESETS, EmbedParams, NetworkParams
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.network import integer, predict
from celltrail.network.export import export
from celltrail.network.floating import Floating
from celltrail.network.hourglass import StackedHourglass
from celltrail.network.loss import cosine_loss
from celltrail.network.model import Model, shipped
from celltrail.network.weights import arrays, build
from celltrail.pipeline.run import Run

IMAGES = np.random.default_rng(0).normal(0, 2, (3, 50, 70)).astype(np.int8)
IMAGES[:, np.hypot(*(np.indices((50, 70)) - 25)) < 12] += 60
BOXES, STILL = np.array([[0, 0, 50, 70]] * 3), np.zeros(2)


def test_the_loss_matches_values_worked_by_hand():
    # Cell 0 has (1, 0) and (0, 1): mean at 45°, so each has cos² 1/2. Cell 1 has (1, 0) twice.
    # Cell 2 points at (0, 1) and is nobody's neighbour.
    embedding = torch.tensor([[2.0, 0], [0, 1], [1, 0], [5, 0], [0, 1]])
    loss = cosine_loss(embedding, torch.tensor([2, 2, 1]), torch.tensor([[0, 1], [1, 0]]))
    assert loss.tolist() == pytest.approx([0.5 + 0.5, 0 + (1 + 0) / 2, 0], abs=1e-6)


@pytest.mark.parametrize("sizes", [[], [3]])
def test_a_batch_without_neighbours_or_without_cells_has_a_gradient(sizes):
    embedding = torch.rand(sum(sizes), 4, requires_grad=True)
    none = torch.zeros((0, 2), dtype=int)
    cosine_loss(embedding, torch.tensor(sizes, dtype=int), none).sum().backward()
    assert embedding.grad.isfinite().all()


def test_the_published_network_has_its_published_size():
    net = StackedHourglass(NetworkParams(**PRESETS["published"]["network"]))
    assert sum(p.numel() for p in net.parameters()) == pytest.approx(4.1e6, rel=0.05)


@torch.no_grad()
def test_a_clip_at_once_equals_frame_by_frame_and_the_state_matters():
    net, clip, state = build(Model.load("general")), torch.rand(3, 1, 64, 64), {}
    stepwise = [net(frame[None], state)[1].embedding for frame in clip]
    assert torch.allclose(net(clip, {})[1].embedding, torch.cat(stepwise), atol=1e-2)
    assert not torch.allclose(net(clip[2:], {})[1].embedding, stepwise[2], atol=1e-1)


def outputs(engine, images, jolt):
    states = [{}]
    for t, image in enumerate(images):
        maps, states = engine(image[None], states, jolt * (t == len(images) - 1))
    return maps


@pytest.mark.parametrize("jolt", [(0, 0), (32, -32), (500, 0)])
def test_int8_agrees_with_torch_over_several_frames(jolt):
    """On a movie that took no part in setting the ranges."""
    images = Run(Movie(RawArray.of(simulation().recorded()), "movie"), diameter=26).frames().images
    model, jolt = Model.load("general"), np.array(jolt)
    ours, theirs = (
        outputs(engine, images, jolt) for engine in (integer.Integer(model), Floating(model, "cpu"))
    )
    a, b = ours.foreground > 0, theirs.foreground > 0
    assert b.sum() > 1000 and (a & b).sum() > 0.98 * (a | b).sum()
    inside = b[:, ::2, ::2]
    assert np.abs(ours.heads[inside] - theirs.heads[inside].astype(int)).mean() < 1.5
    e, f = (maps.embedding[inside].astype(float) for maps in (ours, theirs))
    assert np.mean((e * f).sum(1) / np.linalg.norm(e, axis=1) / np.linalg.norm(f, axis=1)) > 0.98


@pytest.mark.parametrize(
    "sizes",
    [
        {"stride": 1, "first_gru": 0, "gate_kernel": 3},
        {"stride": 2, "dimensions": 3, "norm": False, "least_update": 0.0},
        {"previous_frame": False, "first_gru": 2, "slices": (3.0,)},
    ],
)
def test_a_user_s_architecture_is_exported(sizes):
    sizes = NetworkParams(filters=(10, 12), **sizes)
    model = Model(sizes, {}, arrays(build(Model(sizes, {}, {}))))
    images = np.repeat(IMAGES[:, None, :48, :64], 1 + 2 * len(sizes.slices), 1)
    ours, theirs = (
        outputs(engine, images, STILL).heads.astype(int)
        for engine in (integer.Integer(model), Floating(model, "cpu"))
    )
    assert np.abs(ours - theirs).mean() < 0.15 * theirs.std() + 0.3


def test_empty_parts_are_spared_and_a_faint_newcomer_is_seen_at_once(monkeypatch):
    images = np.random.default_rng(0).normal(0, 3, (7, 640, 640)).astype(np.int8)
    y, x = np.indices((640, 640))
    for t, image in enumerate(images):
        image[np.hypot(y - 90, x - 80 - 9 * t) < 13] += 60
    images[5:, np.hypot(y - 500, x - 520) < 13] += 8
    model, looked_at, step = Model.load("general"), [], integer.Integer.__call__
    whole = [outputs(integer.Integer(model), images[:n], STILL).foreground > 0 for n in (5, 6, 7)]
    assert [found[0, 500, 520] for found in whole] == [False, True, True]

    def counted(engine, tiles, *others):
        looked_at.append(tiles.size)
        return step(engine, tiles, *others)

    monkeypatch.setattr(integer.Integer, "__call__", counted)
    for n, wanted in zip((5, 6, 7), whole, strict=True):
        looked_at.clear()
        engine = predict.Predictor(model, EmbedParams(device="cpu")).engine
        found = outputs(engine, images[:n], STILL).foreground > 0
        assert (found & wanted).sum() > 0.95 * (found | wanted).sum()
    assert sum(looked_at[2:]) < 0.25 * images[2:].size


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_graph_is_the_export_of_its_model(name):
    """Otherwise run models/export.py. Another CPU may round a bias the other way."""
    model = Model.load(name)
    graphs = export(model), (ROOT / "models" / f"{name}.{integer.file_name(model)}").read_bytes()
    new, old = (onnx.load_from_string(graph).graph for graph in graphs)
    assert new.node == old.node
    pairs = list(zip(new.initializer, old.initializer, strict=True))
    close = [np.allclose(*map(onnx.numpy_helper.to_array, pair), atol=1) for pair in pairs]
    assert np.mean(close) > 0.95


def test_torch_is_loaded_only_to_export_a_user_s_model_once_and_nothing_is_reported(
    tmp_path, monkeypatch
):
    """ONNX Runtime would keep an identifier for its telemetry in the user's cache."""
    Model.load("general").widened(0.5).save(tmp_path / "mine")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    code = "import sys, celltrail; celltrail.track([[range(9)] * 9], model=sys.argv[1], embed={'device': 'cpu'}); print('torch' in sys.modules)"
    loaded = [run([sys.executable, "-c", code, m], tmp_path) for m in ("general", "mine", "mine")]
    assert [said.split()[-1] for said in loaded] == ["False", "True", "False"]
    assert [f.suffix for f in (tmp_path / "cache").rglob("*") if f.is_file()] == [".onnx"]


def test_a_network_without_heads_has_seen_no_mitosis():
    sizes = NetworkParams(filters=(8, 8), heads=False)
    network = predict.Predictor(Model(sizes, {}, {}), EmbedParams(device="cpu"))
    told = network(0, IMAGES, BOXES, [{}] * 3, STILL)[0][0].heads / HEAD_STEPS
    assert len(told) and (told[:, [heads.NEWBORN, heads.DIVIDING]] == EVIDENCE["newborn"]).all()


def test_the_batch_halves_when_memory_runs_out(monkeypatch):
    network = predict.Predictor(Model.load("general"), EmbedParams(device="cpu"))
    network.engine = Floating(Model.load("general"), "cpu")
    alone, states = network(0, IMAGES, BOXES, [{}] * 3, STILL)
    alone, _ = network(1, IMAGES, BOXES, states, STILL)
    step, network.batch = network.engine._step, 4

    def small_memory(batch, state):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return step(batch, state)

    monkeypatch.setattr(network.engine, "_step", small_memory)
    fields, _ = network(1, IMAGES, BOXES, states, STILL)
    assert network.batch == 2
    for a, b in zip(fields, alone, strict=True):
        assert np.abs(a.foreground - b.foreground).max() <= 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_with_graphs_agrees_with_the_cpu():
    found = []
    for device in ("cpu", "cuda"):
        network, states = (
            predict.Predictor(Model.load("general"), EmbedParams(device=device)),
            [{}] * 3,
        )
        for t in range(4):
            fields, states = network(t, np.roll(IMAGES, 3 * t, 2), BOXES, states, STILL)
        found.append(fields[2].foreground > 0)
    assert (found[0] != found[1]).sum() <= 5


@pytest.mark.parametrize("frames, asks", [(8, False), (20, True)])
def test_only_a_movie_that_repays_the_start_asks_for_a_gpu(monkeypatch, frames, asks):
    asked = []
    monkeypatch.setattr(gpu, "DRIVERS", ["/"])
    monkeypatch.setattr(gpu, "WORTH_A_GPU", 10 * 96 * 160)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: asked.append(True))
    pixels = np.resize(simulation().recorded(), (frames, 96, 160))
    assert not Run(Movie(RawArray.of(pixels), "movie"), diameter=24)._network.engine.on_gpu
    assert bool(asked) == asks


def test_a_gpu_that_is_not_there_is_a_plain_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="finds no GPU"):
        predict.Predictor(Model.load("general"), EmbedParams(device="cuda"))


def test_a_model_file_carries_everything(tmp_path):
    model = replace(Model.load("general"), diameter=40.0)
    model.save(tmp_path / "m.safetensors")
    again = Model.load(tmp_path / "m.safetensors")
    assert (again.network, again.preprocess, again.diameter) == (
        model.network,
        model.preprocess,
        40,
    )
    np.testing.assert_equal(again.weights, model.weights)
    assert again.glow == model.glow
    assert shipped()["general"].stat().st_size < 5e6


def test_other_files_and_later_formats_are_refused(tmp_path, monkeypatch):
    (tmp_path / "bad").write_text("not a model")
    with pytest.raises(InputError, match="not a celltrail model"):
        Model.load(tmp_path / "bad")
    monkeypatch.setattr("celltrail.network.model.FORMAT", 0)
    with pytest.raises(InputError, match="Upgrade celltrail"):
        Model.load("general")
