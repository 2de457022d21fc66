from itertools import pairwise

import pytest
import torch

from amtzoo.errors import PluginError
from amtzoo.store.config import Component
from amtzoo.training.assembly import TorchModel
from amtzoo.training.graph import export_graph
from amtzoo.training.recipe import read_recipe
from amtzoo.training.targets import Targets

NARROW = {
    "channels": [2, 2],
    "embedding": 8,
    "hidden": 4,
    "heads": 2,
    "refiner_hidden": 4,
    "pedal_hidden": 2,
    "window": 20,
    "context": 5,
}
MEL = Component("mel", {"scale": "decibels", "hop": 160, "window": 512, "bands": 16})
BRANCHES = ("onset", "offset", "frame", "velocity")
SMALL = {"shared": True, "shortcuts": True, "held": True}


def build(frontend=MEL, **settings):
    torch.manual_seed(0)
    return TorchModel.build("test", frontend, Component("highres", NARROW | settings))


def losses(network, notes=((0.05, 0.1, 60, 80, 0.2),), pedals=((0.08, 0.2),)):
    targets = Targets(torch.tensor([notes]), torch.tensor([pedals]), 100, 30)
    return network.loss(network(torch.randn(1, 1, 30, 16)), targets)


def test_the_defaults_are_the_published_size():
    recipe = read_recipe("highres-maestro")
    with torch.device("meta"):
        model = TorchModel.build(recipe.name, recipe.frontend, recipe.transcriber)
    channels = (1, 48, 64, 96, 128)
    blocks = sum(9 * b * (a + b) + 4 * b for a, b in pairwise(channels))

    def gru(inputs):
        return 2 * 3 * 256 * (inputs + 256 + 2)

    branch = 2 * 229 + blocks + (1792 + 2) * 768 + gru(768) + gru(512)
    assert model.config.parameters == 7 * branch + gru(176) + gru(264) + 513 * (6 * 88 + 3)
    assert (model.config.window.size, model.config.window.before) == (500, 250)


@pytest.mark.parametrize("kind", ["gru", "transformer"])
def test_only_the_velocity_loss_reaches_the_velocity_branch(kind):
    network = build(velocity=kind).system.network
    own = [p for name, p in network.named_parameters() if ".velocity." in name]
    terms = losses(network)
    terms.pop("velocity").backward(retain_graph=True)
    assert all(p.grad is not None for p in own)
    assert all(g is None for g in torch.autograd.grad(sum(terms.values()), own, allow_unused=True))


def test_the_velocity_branch_changes_the_onsets():
    network, features = build().system.network.eval(), torch.randn(1, 1, 30, 16)
    before = network(features)
    torch.nn.init.constant_(network.branches["velocity"].linear.bias, 4)
    after = network(features)
    assert not torch.equal(before["onset"], after["onset"])
    assert torch.equal(before["offset"], after["offset"])


def test_a_transformer_hears_the_last_frame_in_the_first():
    network = build(velocity="transformer").system.network.eval()
    features = torch.randn(1, 1, 200, 16, requires_grad=True)
    network(features)["velocity"][0, 0].sum().backward()
    assert features.grad[0, 0, -1].abs().sum() > 0


def test_no_notes_and_vanishing_onsets_leave_the_gradients_finite():
    network = build(**SMALL).system.network
    torch.nn.init.constant_(network.branches["onset"].linear.bias, -200)
    terms = losses(network, notes=[[-1e4] * 5], pedals=[[-1e4] * 2])
    sum(terms.values()).backward()
    assert terms["velocity"] == 0
    assert all(p.grad.isfinite().all() for p in network.parameters())


def test_weights_scale_their_own_terms():
    plain, weighted = (losses(build(weights=w).system.network) for w in ({}, {"onset": 3}))
    assert weighted == plain | {"onset": 3 * plain["onset"]}


@pytest.mark.parametrize(
    "settings", [SMALL, dict.fromkeys(BRANCHES, "transformer") | {"layers": 1, "shared": True}]
)
def test_the_graph_agrees_with_torch_at_several_lengths(settings):
    graph = export_graph(build(**settings))  # It raises if they differ.
    assert {"onset_shift", "offset_shift", "pedal"} <= {each.name for each in graph.graph.output}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"channels": [2] * 5}, "32 bins"), ({"frame": "transformer", "heads": 3}, "3 heads")],
)
def test_a_shape_that_cannot_work_is_refused(settings, cause):
    with pytest.raises(PluginError, match=cause):
        build(**settings)
