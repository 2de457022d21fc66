"""A network that slides learned combs along the keyboard."""

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from amtzoo.errors import PluginError
from amtzoo.notes import KEYS, LOWEST_PITCH, pitch_to_hz
from amtzoo.store.config import Positive, Window
from amtzoo.training.modules import FeatureSpec, Network, Tensors
from amtzoo.training.targets import Targets


class Comb(Network):
    def __init__(self, spec: FeatureSpec, *, width: Positive = 16) -> None:
        super().__init__()
        keys = pitch_to_hz(LOWEST_PITCH + np.arange(spec.bins, dtype=np.float64))
        if spec.bins < KEYS or not np.allclose(spec.frequencies, keys):
            raise PluginError("comb needs a bin for each key, as the frontend semitones gives")
        self.window = Window(size=500, before=8, after=8)
        self.thresholds = {"onset": 0.4, "frame": 0.3}
        self.layers = nn.Sequential(
            nn.Conv2d(spec.channels, width, (3, 57), padding=(1, 28)),
            nn.ReLU(),
            nn.Conv2d(width, width, (5, 1), padding=(2, 0)),
            nn.ReLU(),
            nn.Conv2d(width, 2, (3, 1), padding=(1, 0)),
        )

    def forward(self, features: Tensor) -> Tensors:
        logits = self.layers(features)[..., :KEYS] - 4  # Notes are rare.
        return {"onset": logits[:, 0], "frame": logits[:, 1]}

    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        return {
            "onset": 4 * cross_entropy(logits["onset"], targets.onsets(width=3)),
            "frame": cross_entropy(logits["frame"], targets.frames()),
        }
