import numpy as np
import pytest
import torch

from amtzoo import AmtzooError, registry
from amtzoo.runtime.decoding import NoteDecoder
from amtzoo.runtime.graph import Graph
from amtzoo.store.config import Component
from amtzoo.training.assembly import TorchModel
from amtzoo.training.batch import Batch, Clip
from amtzoo.training.graph import export_graph, run_in_torch
from amtzoo.training.recipe import read_recipe
from amtzoo.training.targets import Targets
from sounds import SCALE, assert_same_notes, tones

FRAME_RATE, FRAMES = 31.25, 140
NOTES = np.array([[n.onset, n.offset, n.pitch, n.velocity, n.offset] for n in SCALE])
BATCH = Batch.of([Clip(tones(SCALE, FRAMES / FRAME_RATE), NOTES, np.zeros((0, 2)))])
TARGETS = Targets(BATCH.notes, BATCH.pedals, FRAME_RATE, FRAMES)


def build(bands=48, **settings):
    torch.manual_seed(0)
    mel = Component("mel", {"scale": "log-magnitude", "bands": bands})
    return TorchModel.build("test", mel, Component("onsets-frames", settings))


def test_the_default_is_the_published_size():
    with torch.device("meta"):
        assert round(build(bands=229).config.parameters / 1e6) == 26


def test_the_baseline_has_no_offset_or_velocity_head():
    system = build(width=2, offset=False, velocity=False).system
    assert set(system.network(system.features(BATCH.audio))) == {"onset", "frame"}
    assert system.network.frame[0].rnn.input_size == 176


@pytest.mark.parametrize("pass_logits", [False, True])
def test_each_loss_trains_only_its_own_head(pass_logits):
    system = build(width=2, pass_logits=pass_logits).system
    network = system.network
    heads = {
        "onset": [network.events["onset"]],
        "offset": [network.events["offset"]],
        "frame": [network.activation, network.frame],
        "velocity": [network.velocity],
    }
    for name, term in network.loss(network(system.features(BATCH.audio)), TARGETS).items():
        network.zero_grad()
        term.backward()
        reached = {weight for weight in network.parameters() if weight.grad is not None}
        assert reached == {weight for part in heads.pop(name) for weight in part.parameters()}
    assert not heads


@pytest.mark.parametrize(("soft", "tolerance"), [(False, 0.0161), (True, 0.001)])
def test_the_logits_that_minimise_the_loss_decode_to_the_notes(soft, tolerance):
    network = build(width=1, soft_targets=soft, offset=False, velocity=False).system.network
    logits = {name: torch.zeros(1, FRAMES, 88, requires_grad=True) for name in ("onset", "frame")}
    sum(network.loss(logits, TARGETS).values()).backward()
    # At a logit of 0, the gradient of the cross-entropy is a half less the target.
    ideal = {name: (0.5 - x.grad * x.numel()).logit(1e-6) for name, x in logits.items()}
    decoder = NoteDecoder(FRAME_RATE, network.thresholds)
    notes = decoder.feed({k: roll[0].numpy() for k, roll in network.activations(ideal).items()})
    assert_same_notes(notes, SCALE, tolerance)
    assert [n.offset for n in notes] == pytest.approx([n.offset for n in SCALE], abs=0.016)


def test_a_clip_without_notes_has_no_velocity_loss():
    system = build(width=1).system
    silent = Batch.of([Clip(np.zeros(8 * 512, np.float32), np.zeros((0, 5)), np.zeros((0, 2)))])
    logits = system.network(system.features(silent.audio))
    terms = system.network.loss(logits, Targets(silent.notes, silent.pedals, FRAME_RATE, 8))
    assert terms["velocity"] == 0
    assert all(term.isfinite() for term in terms.values())


def test_the_graph_agrees_with_torch_at_any_length():
    model = build(width=2)
    for head in (model.system.network.events["onset"][2], model.system.network.frame[1]):
        torch.nn.init.zeros_(head.bias)  # A saturated sigmoid would hide a difference.
    graph, audio = Graph(export_graph(model).SerializeToString()), tones(SCALE, 14)
    for frames in (1, 2, 37, 400):
        samples = audio[4800 : 4800 + frames * 512]
        exported, expected = graph(samples), run_in_torch(model.system, samples)
        assert set(exported) == {"onset", "onset_shift", "frame", "velocity"}
        for name, roll in expected.items():
            np.testing.assert_allclose(exported[name], roll, atol=2e-3)


def test_too_few_bins_are_refused():
    with pytest.raises(AmtzooError, match="onsets-frames needs 4 bins"):
        build(bands=3)


@pytest.mark.parametrize("name", [n for n in registry.recipes.names() if "onsets-frames" in n])
def test_recipes_build(name):
    recipe = read_recipe(name)
    with torch.device("meta"):
        model = TorchModel.build(name, recipe.frontend, recipe.transcriber)
    assert model.config.frame_rate == FRAME_RATE
