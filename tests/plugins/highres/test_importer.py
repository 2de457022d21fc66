"""The authors' network is written out here under their names, apart from the plugin's layers."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import amtzoo
from amtzoo.errors import ModelError
from amtzoo_highres.importer import import_kong
from sounds import SCALE, tones

NOTE_BRANCHES = ("frame_model", "reg_onset_model", "reg_offset_model", "velocity_model")
PEDAL_BRANCHES = ("reg_pedal_onset_model", "reg_pedal_offset_model", "reg_pedal_frame_model")


def gru(inputs, hidden, layers):
    return nn.GRU(inputs, hidden, layers, batch_first=True, bidirectional=True)


def branch(outputs):
    layers = {}
    for number, (a, b) in enumerate([(1, 2), (2, 3), (3, 4), (4, 5)], 1):
        layers[f"conv_block{number}"] = nn.ModuleDict(
            {
                "conv1": nn.Conv2d(a, b, 3, padding=1, bias=False),
                "conv2": nn.Conv2d(b, b, 3, padding=1, bias=False),
                "bn1": nn.BatchNorm2d(b, 0.01),
                "bn2": nn.BatchNorm2d(b, 0.01),
            }
        )
    layers |= {"fc5": nn.Linear(5 * 14, 12, bias=False), "bn5": nn.BatchNorm1d(12)}
    return nn.ModuleDict(layers | {"gru": gru(12, 6, 2), "fc": nn.Linear(12, outputs)})


def run_branch(model, name, mel):
    layers, x = model[name], model.bn0(mel.transpose(1, 3)).transpose(1, 3)
    for block in (layers[f"conv_block{number}"] for number in (1, 2, 3, 4)):
        x = block.bn1(block.conv1(x)).relu()
        x = functional.avg_pool2d(block.bn2(block.conv2(x)).relu(), (1, 2))
    x = layers.fc5(x.transpose(1, 2).flatten(2))
    x = layers.bn5(x.transpose(1, 2)).transpose(1, 2).relu()
    return layers.fc(layers.gru(x)[0]).sigmoid()


def run(notes, pedal, mel):
    frame, onset, offset, velocity = (run_branch(notes, name, mel) for name in NOTE_BRANCHES)
    onset = notes.reg_onset_gru(torch.cat([onset, onset.sqrt() * velocity], 2))[0]
    onset = notes.reg_onset_fc(onset).sigmoid()
    frame = notes.frame_fc(notes.frame_gru(torch.cat([frame, onset, offset], 2))[0]).sigmoid()
    pedals = (run_branch(pedal, name, mel) for name in PEDAL_BRANCHES)
    outputs = {"onset": onset, "offset": offset, "frame": frame, "velocity": velocity}
    return outputs | dict(zip(("pedal_onset", "pedal_offset", "pedal"), pedals, strict=True))


@pytest.fixture
def authors():
    torch.manual_seed(0)
    notes = {name: branch(88) for name in NOTE_BRANCHES}
    notes |= {"reg_onset_gru": gru(176, 7, 1), "reg_onset_fc": nn.Linear(14, 88)}
    notes |= {"frame_gru": gru(264, 7, 1), "frame_fc": nn.Linear(14, 88)}
    pedal = {name: branch(1) for name in PEDAL_BRANCHES}
    shared = lambda: {"bn0": nn.BatchNorm2d(229, 0.01), "logmel_extractor": nn.Linear(2, 2)}  # noqa: E731
    models = [nn.ModuleDict(layers | shared()).eval() for layers in (notes, pedal)]
    for model in models:
        for name, variance in model.named_buffers():
            if name.endswith("running_var"):
                # Small variances, at which a wrong epsilon shows.
                variance.uniform_(*((300, 900) if name.startswith("bn0") else (0.05, 0.3)))
    return models


def checkpoint(notes, pedal):
    return {"model": {"note_model": notes.state_dict(), "pedal_model": pedal.state_dict()}}


def test_the_imported_network_computes_what_the_authors_does(authors):
    system = import_kong(checkpoint(*authors)).system.eval()
    mel = system.features(torch.from_numpy(tones(SCALE))[None, :9600])
    found = {name: logits.sigmoid() for name, logits in system.network(mel).items()}
    torch.testing.assert_close(found, run(*authors, mel))


def test_the_command_makes_a_folder_that_runs_on_onnx_runtime(authors, cli, tmp_path):
    torch.save(checkpoint(*authors), tmp_path / "kong.pth")
    assert cli("import", tmp_path / "kong.pth", "-o", tmp_path / "mine").returncode == 0
    model, audio = amtzoo.load(tmp_path / "mine"), tones(SCALE)[:9600]
    padded = torch.from_numpy(np.pad(audio, 250 * 160))[None]
    expected = run(*authors, import_kong(checkpoint(*authors)).system.features(padded))
    found = model.activations(audio)[0]["velocity"]
    assert found[30:] == pytest.approx(expected["velocity"][0, 280:-250].detach().numpy(), abs=2e-3)
    assert model.config.thresholds["frame"] == 0.1


@pytest.mark.parametrize("other", [{}, {"model": 3}, {"model": {"weight": torch.zeros(1)}}])
def test_other_layouts_are_left_to_other_importers(other):
    assert import_kong(other) is None


@pytest.mark.parametrize("key", ["reg_onset_model.fc5.weight", "frame_fc.bias"])
def test_a_missing_weight_is_an_error(authors, key):
    damaged = checkpoint(*authors)
    del damaged["model"]["note_model"][key]
    with pytest.raises(ModelError, match=r"project\.weight|linear\.bias"):
        import_kong(damaged)
