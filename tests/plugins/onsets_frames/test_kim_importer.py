import numpy as np
import pytest
import torch
from torch import nn

from amtzoo import AmtzooError
from amtzoo.runtime.graph import Graph
from amtzoo.store.folder import GRAPH
from amtzoo.training.importing import import_checkpoint
from amtzoo_onsets_frames.importer import import_kim
from amtzoo_standard.mel import Mel
from sounds import SCALE, tones

WIDTH = 2
FEATURES = 16 * WIDTH


class Stack(nn.Module):
    def __init__(self):
        super().__init__()
        layers = []
        for inputs, outputs in [(1, WIDTH), (WIDTH, WIDTH), (WIDTH, 2 * WIDTH)]:
            layers += [nn.Conv2d(inputs, outputs, 3, 1, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
            layers += [nn.MaxPool2d((1, 2)), nn.Dropout()] * (inputs > 1)
        self.cnn = nn.Sequential(*layers)
        self.fc = nn.Sequential(nn.Linear(2 * WIDTH * 57, FEATURES))

    def forward(self, mel):
        return self.fc(self.cnn(mel).transpose(1, 2).flatten(2))


class Recurrent(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.rnn = nn.LSTM(inputs, FEATURES // 2, batch_first=True, bidirectional=True)

    def forward(self, sequence):
        return self.rnn(sequence)[0]


@pytest.fixture
def port():
    """A network in the port's key layout."""
    torch.manual_seed(0)

    def head(*layers):
        return nn.Sequential(*layers, nn.Linear(FEATURES, 88), nn.Sigmoid())

    stacks = {
        "onset_stack": head(Stack(), Recurrent(FEATURES)),
        "offset_stack": head(Stack(), Recurrent(FEATURES)),
        "frame_stack": head(Stack()),
        "combined_stack": head(Recurrent(3 * 88)),
        "velocity_stack": head(Stack())[:-1],
    }
    return nn.ModuleDict(stacks).eval().requires_grad_(False)


def test_an_imported_folder_computes_what_the_port_does(port, tmp_path):
    torch.save(port.state_dict(), tmp_path / "kim.pt")
    folder = import_checkpoint(tmp_path / "kim.pt", tmp_path / "kim")
    samples = tones(SCALE)[: 60 * 512]
    mel = Mel(scale="log-magnitude")(torch.from_numpy(samples)[None])
    found = [port[f"{head}_stack"](mel) for head in ("onset", "offset", "frame")]
    expected = {
        "onset": found[0],
        "frame": port["combined_stack"](torch.cat(found, 2)),
        "velocity": port["velocity_stack"](mel).clamp(0, 1),
    }
    exported = Graph(folder.read(GRAPH))(samples)
    for name, roll in expected.items():
        np.testing.assert_allclose(exported[name], roll[0], atol=2e-3)


def test_a_missing_weight_is_named(port):
    weights = port.state_dict()
    del weights["combined_stack.1.bias"]
    with pytest.raises(AmtzooError, match=r"no weights under combined_stack\.1\.bias"):
        import_kim(weights)


def test_another_layout_is_left_to_others():
    assert import_kim({"model": {}}) is None
