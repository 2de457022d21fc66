"""A spectrum with one bin for each semitone."""

import numpy as np
import torch
from torch import Tensor, nn

from amtzoo.notes import LOWEST_PITCH, pitch_to_hz
from amtzoo.store.config import Positive
from amtzoo.training.modules import FeatureSpec, Frontend
from amtzoo.training.spectrum import power_spectrum, triangular_filters

RATE = 16000


class Semitones(Frontend):
    def __init__(self, *, window: Positive = 2048, hop: Positive = 320) -> None:
        super().__init__()
        self.window = window
        edges = pitch_to_hz(np.arange(LOWEST_PITCH - 1, 120.0))
        self.edges = nn.Buffer(torch.from_numpy(edges).float(), persistent=False)
        self.spec = FeatureSpec(RATE, hop, channels=1, frequencies=edges[1:-1], low=-1, high=2)

    def forward(self, audio: Tensor) -> Tensor:
        power = power_spectrum(audio, self.window, self.spec.hop)[:, None]
        edges = self.edges[:-2], self.edges[1:-1], self.edges[2:]
        filters = triangular_filters(*edges, self.window // 2 + 1, RATE / self.window)
        return ((power @ filters + 1e-3).log10() / 3).clamp(self.spec.low, self.spec.high)
