"""The checkpoints are generated here, from the authors' names and their kinds of layer."""

import pytest
import torch
from torch import nn
from torch.nn import functional

import amtzoo
from amtzoo import AmtzooError, registry
from amtzoo_reconvat.importer import import_reconvat
from sounds import RATE, SCALE, tones


def attention(inputs, outputs):
    layer = nn.ModuleDict({f"W_{part}": nn.Linear(inputs, outputs, bias=False) for part in "qkv"})
    layer.rel = nn.Parameter(torch.randn(1, outputs, 31))
    return layer


def attend(layer, heads, sequence):
    def windows(values):
        return functional.pad(values, (0, 0, 15, 15)).unfold(1, 31, 1)

    keys = (windows(layer.W_k(sequence)) + layer.rel).unflatten(2, (heads, -1))
    values = windows(layer.W_v(sequence)).unflatten(2, (heads, -1))
    queries = layer.W_q(sequence).unflatten(2, (heads, -1))[..., None]
    return ((queries * keys).sum(3, keepdim=True).softmax(4) * values).sum(4).flatten(2)


def norm(channels):
    layer = nn.BatchNorm2d(channels)
    for tensor in (layer.weight, layer.bias, layer.running_mean, layer.running_var):
        nn.init.uniform_(tensor, 0.3, 1.5)
    return layer


class Theirs(nn.Module):
    def __init__(self, onsets):
        super().__init__()
        self.Unet1_encoder, self.Unet1_decoder = nn.ModuleDict(), nn.ModuleDict()
        for number, (i, o) in enumerate([(1, 16), (16, 32), (32, 64), (64, 128)], 1):
            self.Unet1_encoder[f"block{number}"] = nn.ModuleDict(
                {"conv1": nn.Conv2d(i, o, 3, 1, 1), "conv2": nn.Conv2d(o, o, 3, 1, 1)}
                | {"bn1": norm(o), "bn2": norm(o)}
                | {"skip": nn.Conv2d(i, o, 1), "ds": nn.Conv2d(o, o, 2, 2)}
            )
        for number, size in enumerate([64, 32, 16], 1):
            self.Unet1_encoder[f"conv{number}"] = nn.Conv2d(size, size, 3, 1, 1)
        sizes = [(128, 192, 64), (64, 96, 32), (32, 48, 16), (16, 16, 1 + onsets)]
        for number, (i, both, o) in enumerate(sizes, 1):
            self.Unet1_decoder[f"d_block{number}"] = nn.ModuleDict(
                {"us": nn.ConvTranspose2d(i, i, 2, 2), "bn2d": norm(both // 2)}
                | {"conv2d": nn.ConvTranspose2d(both, both // 2, 3, 1, 1)}
                | {"conv1d": nn.ConvTranspose2d(both // 2, o, 3, 1, 1)}
                | ({"bn1d": norm(o)} if number < 4 else {})
            )
        self.lstm1, self.linear1 = attention(229, 916), nn.Linear(916, 88)
        if onsets:
            self.linear_onset, self.linear_feature = nn.Linear(229, 88), nn.Linear(229, 88)
            self.combine_stack = nn.ModuleDict(
                {"attention": attention(176, 768), "linear": nn.Linear(768, 88)}
            )

    def forward(self, x):
        act, received = functional.leaky_relu, []
        for number in range(1, 5):
            received.append(x)
            b = self.Unet1_encoder[f"block{number}"]
            x = b.ds(act(b.bn2(b.conv2(act(b.bn1(b.conv1(x)))))) + b.skip(x))
        for number, matching in enumerate(reversed(received), 1):
            b = self.Unet1_decoder[f"d_block{number}"]
            x = b.us(x, output_size=matching.shape[2:])
            if number < 4:
                x = torch.cat([x, self.Unet1_encoder[f"conv{number}"](matching)], 1)
            x = b.conv1d(act(b.bn2d(b.conv2d(x))))
            x = act(b.bn1d(x)) if number < 4 else x
        if x.shape[1] == 1:
            return {"frame": self.linear1(attend(self.lstm1, 4, x[:, 0]))}
        onset, stack = self.linear_onset(x[:, 0]), self.combine_stack
        both = torch.cat([onset.sigmoid(), self.linear_feature(x[:, 1])], 2)
        return {"onset": onset, "frame": stack.linear(attend(stack.attention, 6, both))}


def generated(onsets):
    torch.manual_seed(0)
    theirs = Theirs(onsets).eval()
    unused = {"spectrogram.mel_basis": torch.ones(3), "reconstructor.linear2.bias": torch.ones(229)}
    return theirs, theirs.state_dict(prefix="transcriber.") | unused


@pytest.mark.parametrize("onsets", [False, True])
def test_imported_weights_compute_what_they_did(onsets):
    theirs, checkpoint = generated(onsets)
    features = torch.rand(1, 1, 32, 229)
    ours = import_reconvat(checkpoint).system.network.eval()
    torch.testing.assert_close(ours(features), theirs(features))


def test_the_command_writes_a_model_that_loads(cli, tmp_path):
    _, checkpoint = generated(onsets=False)
    checkpoint["transcriber.linear1.bias"][:] = -50
    checkpoint["transcriber.linear1.bias"][39] = 50
    torch.save(checkpoint, tmp_path / "weight.pt")
    assert cli("import", tmp_path / "weight.pt", "--output", tmp_path / "strings").returncode == 0
    model = amtzoo.load(tmp_path / "strings")
    assert model.config.name == "strings"
    assert {note.pitch for note in model.transcribe(tones(SCALE), RATE).notes} == {60}


def test_a_missing_or_misshapen_weight_is_named():
    _, checkpoint = generated(onsets=False)
    key = "transcriber.lstm1.W_q.weight"
    for wrong in (None, torch.ones(916, 176)):
        with pytest.raises(AmtzooError, match=key):
            import_reconvat(checkpoint | {key: wrong})


def test_another_layout_is_left_to_another_importer():
    assert registry.importers.get("reconvat")({"model": {}}) is None
