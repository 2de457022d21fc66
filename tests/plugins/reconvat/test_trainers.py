import numpy as np
import pytest
import torch
from torch.nn import functional

from amtzoo.store.config import Component
from amtzoo.training.assembly import TorchModel
from amtzoo.training.batch import Batch, Clip
from sounds import SCALE, tones

MEL = Component("mel")
UNET = Component("reconvat", {"width": 4, "head_size": 4, "onsets": True})
WITH_DROPOUT = Component("multi-unet", {"width": 2})
OVERTONE = Component("overtone", {"width": 8, "blocks": 2})
RECURRENT = Component("onsets-frames", {"width": 2})
SMALL = {"width": 2, "head_size": 4}


@pytest.fixture(scope="module")
def batch():
    audio = tones(SCALE)
    first, second = audio[: 20 * 512], audio[40 * 512 : 60 * 512]
    clip = Clip(first, np.array([[0.3, 0.7, 60, 80, 0.7]]), np.zeros((0, 2)))
    return Batch.of([clip], [second])


def build(name="vat", frontend=MEL, transcriber=UNET, **settings):
    torch.manual_seed(0)
    return TorchModel.build("a", frontend, transcriber).trainer(Component(name, settings))[0]


def prepared(batch, **choices):
    trainer = build(**choices)
    features = trainer.system.features(batch.audio)
    return trainer, features, trainer.beliefs(features)


def entropy(beliefs):
    return functional.binary_cross_entropy(beliefs, beliefs) * beliefs.shape[1]


def gradients(module):
    return [parameter.grad for parameter in module.parameters() if parameter.grad is not None]


@pytest.mark.parametrize("xi", [1e-6, 0.1])
def test_each_frame_of_the_nudge_has_norm_epsilon(batch, xi):
    trainer, features, beliefs = prepared(batch, epsilon=1.3, xi=xi)
    nudge = trainer.nudge(features, beliefs)
    torch.testing.assert_close(nudge.square().sum((1, 3)).sqrt(), torch.full((1, 20), 1.3))
    assert not nudge.requires_grad
    assert not gradients(trainer)


def test_a_network_that_ignores_its_input_gets_no_nudge(batch):
    trainer = build()
    for parameter in trainer.system.network.unet.parameters():
        parameter.data.zero_()
    features = trainer.system.features(batch.audio)
    assert not trainer.nudge(features, trainer.beliefs(features)).any()


@pytest.mark.parametrize("transcriber", [UNET, WITH_DROPOUT])
def test_the_divergence_starts_at_the_entropy_and_only_rises(batch, transcriber):
    trainer, features, beliefs = prepared(batch, transcriber=transcriber)
    nudge = trainer.nudge(features, beliefs)
    at_rest = trainer.divergence(features, 0 * nudge, beliefs)[0]
    torch.testing.assert_close(at_rest, entropy(beliefs))
    assert 0 < at_rest < trainer.divergence(features, nudge, beliefs)


@pytest.mark.parametrize("transcriber", [UNET, WITH_DROPOUT])
@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_adversarial_direction_beats_a_random_one(batch, transcriber, bfloat16):
    trainer, features, beliefs = prepared(batch, transcriber=transcriber, epsilon=0.1)
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        nudge = trainer.nudge(features, trainer.beliefs(features))
    shuffled = nudge[..., np.random.default_rng(0).permutation(229)]
    worst, random = (trainer.divergence(features, each, beliefs) for each in (nudge, shuffled))
    assert worst - entropy(beliefs) > 3 * (random - entropy(beliefs))


def test_nudges_scale_with_the_frontends_range_and_stay_in_it(batch):
    decibels = Component("mel", {"scale": "decibels"})
    trainer, features, beliefs = prepared(batch, frontend=decibels)
    seen = []
    trainer.system.network.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    for size in (0.01, 5):
        trainer.divergence(features, torch.full_like(features, size), beliefs)
    torch.testing.assert_close(seen[0], features + 1.5)
    assert (seen[1] == 50).all()


@pytest.mark.parametrize(
    ("switches", "extra"),
    [
        ({"vat": False, "reconstruction": False}, set()),
        ({"vat": False}, {"reconstruction", "frame-again", "onset-again"}),
        ({"reconstruction": False}, {"vat-labelled", "vat-unlabelled"}),
    ],
)
def test_each_half_can_be_switched_off(batch, switches, extra):
    assert build("reconvat", **SMALL, **switches)(batch).keys() == {"frame", "onset"} | extra


def test_vat_needs_no_unlabelled_audio(batch):
    terms = build()(batch._replace(unlabelled=batch.unlabelled[:0]))
    assert terms.keys() == {"frame", "onset", "vat-labelled"}


@pytest.mark.parametrize(
    ("frontend", "transcriber"),
    [
        (MEL, UNET),
        (Component("harmonic"), OVERTONE),
        (Component("harmonic"), WITH_DROPOUT),
        (Component("mel", {"scale": "log-magnitude"}), RECURRENT),
    ],
)
def test_every_term_teaches_any_network_on_any_frontend(batch, frontend, transcriber):
    trainer = build("reconvat", frontend, transcriber, **SMALL)
    with torch.autocast("cpu", torch.bfloat16):
        terms = trainer(batch)
    for name in ("vat-unlabelled", "reconstruction", "frame-again"):
        trainer.zero_grad()
        terms[name].backward(retain_graph=True)
        assert 0 < sum(each.norm() for each in gradients(trainer.system)) < torch.inf, name


def test_made_up_features_stay_out_of_the_running_statistics(batch):
    plain, full = build("supervised"), build("reconvat", **SMALL)
    for trainer in (plain, full):
        trainer(batch)
    plain.system(torch.cat([batch.audio, batch.unlabelled]))
    torch.testing.assert_close(full.system.state_dict(), plain.system.state_dict())


def test_a_fresh_reconstructor_learns_before_it_pulls_on_the_network(batch):
    def pull_and_lesson(fade_in):
        trainer = build("reconvat", vat=False, fade_in=fade_in, **SMALL)
        terms = trainer(batch)
        (terms["reconstruction"] + terms["frame-again"]).backward()
        return [sum(each.norm() for each in gradients(part)) for part in trainer.children()]

    (at_once, _), (faded, lesson) = pull_and_lesson(0), pull_and_lesson(100)
    assert faded < at_once / 100
    assert lesson > 0
