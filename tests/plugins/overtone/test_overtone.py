import numpy as np
import pytest
import torch

from amtzoo.store.config import Component
from amtzoo.training.assembly import TorchModel
from amtzoo.training.graph import export_graph
from amtzoo_overtone.frontend import Harmonic
from sounds import RATE


@pytest.mark.parametrize("pitch", [45, 69, 93, 115])
def test_a_sine_peaks_at_its_own_bin_and_level(pitch):
    hertz = 440 * 2 ** ((pitch - 69) / 12)
    sine = 0.1 * torch.sin(2 * np.pi * hertz * torch.arange(32 * 512).double() / RATE).float()
    frontend = Harmonic()
    finest = frontend(sine[None])[0, -1, 16]
    assert frontend.spec.frequencies[finest.argmax()] == pytest.approx(hertz, rel=0.02)
    assert finest.max() == pytest.approx(-20, abs=2.5)


@pytest.mark.parametrize("causal", [False, True])
def test_the_declared_context_is_all_that_a_frame_depends_on(causal):
    torch.manual_seed(0)
    network = Component("overtone", {"blocks": 8, "causal": causal, "pedal": True, "slides": True})
    model = TorchModel.build("x", Component("harmonic"), network)
    window, audio = model.config.window, torch.randn(1, 200 * 512) * torch.linspace(1, 0, 200 * 512)
    cut = audio[:, (120 - window.before) * 512 : (121 + window.after) * 512]
    with torch.no_grad():
        alone, within = model.system(cut), model.system(audio)
    for name in alone:
        torch.testing.assert_close(alone[name][0, window.before], within[name][0, 120])


def test_it_takes_a_mel_frontend_too():
    network = Component("overtone", {"width": 8, "blocks": 2, "pedal": True})
    graph = export_graph(TorchModel.build("x", Component("mel"), network))
    assert {"onset", "frame", "pedal"} < {output.name for output in graph.graph.output}


@pytest.mark.parametrize(("scale", "live"), [("decibels", True), ("min-max", False)])
def test_it_streams_in_short_windows_only_where_they_give_the_same_frames(scale, live):
    model = TorchModel.build("x", Component("mel", {"scale": scale}), Component("overtone"))
    assert bool(model.config.window.live) == live
