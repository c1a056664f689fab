import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from running import ROOT, run

from celltrail.core import heads
from celltrail.core.cells import EVIDENCE
from celltrail.core.errors import InputError
from celltrail.core.frames import HEAD_STEPS
from celltrail.core.params import PRESETS, EmbedParams, NetworkParams
from celltrail.network import predict
from celltrail.network.device import cpu_has_bfloat16
from celltrail.network.hourglass import StackedHourglass
from celltrail.network.loss import cosine_loss
from celltrail.network.model import Model, shipped
from celltrail.network.weights import build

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


def foreground(network):
    return network(0, IMAGES, BOXES, [{}] * 3, STILL)[0][0].foreground > 0


@pytest.mark.parametrize("private_calls", [True, False])
def test_bfloat16_agrees_with_float32_on_any_cpu(monkeypatch, private_calls):
    """Where the hardware lacks it, torch emulates it."""
    if not private_calls:
        monkeypatch.setattr(torch.ops, "mkldnn", object())
    found = []
    for dtype in (torch.float32, torch.bfloat16):
        monkeypatch.setattr(
            "celltrail.network.device.cpu_has_bfloat16", lambda d=dtype: d == torch.bfloat16
        )
        network = predict.Predictor(Model.load("general"), EmbedParams(device="cpu"))
        assert network.dtype == dtype
        found.append(foreground(network))
    assert found[0].sum() > 300 and (found[0] != found[1]).sum() <= 5


def test_the_cpu_s_precision_is_known_without_torch_s_private_call(monkeypatch):
    known = cpu_has_bfloat16()
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported", raising=False)
    assert cpu_has_bfloat16() == known


def test_a_network_without_heads_has_seen_no_mitosis():
    sizes = NetworkParams(filters=(8, 8), heads=False)
    network = predict.Predictor(Model(sizes, {}, {}), EmbedParams(device="cpu"))
    told = network(0, IMAGES, BOXES, [{}] * 3, STILL)[0][0].heads / HEAD_STEPS
    assert len(told) and (told[:, [heads.NEWBORN, heads.DIVIDING]] == EVIDENCE["newborn"]).all()


def test_the_batch_halves_when_memory_runs_out(monkeypatch):
    network = predict.Predictor(Model.load("general"), EmbedParams(device="cpu"))
    alone, states = network(0, IMAGES, BOXES, [{}] * 3, STILL)
    alone, _ = network(1, IMAGES, BOXES, states, STILL)
    step, network.batch = network.step, 4

    def small_memory(batch, state):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return step(batch, state)

    monkeypatch.setattr(network, "step", small_memory)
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


def test_the_network_needs_only_torch_and_numpy():
    others = ["zarr", "cv2", "numba", "scipy", "pandas", "safetensors", "tifffile", "snakemake"]
    code = f"import sys, celltrail.stages.embed, celltrail.network.fit; print([m for m in {others} if m in sys.modules])"
    assert run([sys.executable, "-c", code], ROOT).strip() == "[]"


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
