"""The log-mel spectrogram, in the three forms that the papers use and one that ignores the gain."""

import math
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from amtzoo.notes import Table
from amtzoo.store.config import Positive
from amtzoo.training.modules import FeatureSpec, Frontend
from amtzoo.training.spectrum import power_spectrum, triangular_filters

SAMPLE_RATE = 16000
LOWEST_HZ = 30
RELATIVE_FLOOR = 1e-8
RANGES = {
    "min-max": (0.0, 1.0),
    "relative": (0.0, 1.0),
    "log-magnitude": (math.log(1e-5), 5.0),
    "decibels": (-100.0, 50.0),
}


class Mel(Frontend):
    """Area-normalised mel bands from 30 Hz to 8 kHz. `scale` is one of:

    - "min-max" (ReconVAT): log power on Slaney's scale, stretched to 0..1 over each window;
    - "relative": the same, but 0..1 is the 80 dB below each window's peak, at any gain;
    - "log-magnitude" (Onsets and Frames): log magnitude on the HTK scale;
    - "decibels" (Kong et al.): power in dB on Slaney's scale.
    """

    def __init__(
        self,
        *,
        scale: Literal["min-max", "relative", "log-magnitude", "decibels"] = "min-max",
        hop: Positive = 512,
        window: Positive = 2048,
        bands: Positive = 229,
    ) -> None:
        super().__init__()
        self._scale, self._window = scale, window
        edges = _band_edges(bands + 2, htk=scale == "log-magnitude")
        reach = None if scale in ("min-max", "relative") else math.ceil(window / hop / 2) + 1
        self.spec = FeatureSpec(SAMPLE_RATE, hop, 1, edges[1:-1], *RANGES[scale], reach)
        self.edges = torch.nn.Buffer(torch.from_numpy(edges.astype(np.float32)), persistent=False)

    def forward(self, audio: Tensor) -> Tensor:
        power = power_spectrum(audio, self._window, self.spec.hop)[:, None]
        below, centres, above = self.edges[:-2], self.edges[1:-1], self.edges[2:]
        bins = self._window // 2 + 1
        filters = triangular_filters(below, centres, above, bins, SAMPLE_RATE / self._window)
        filters = filters * (2 / (above - below))
        if self._scale == "log-magnitude":
            return (power.sqrt() @ filters).clamp(min=1e-5).log()
        if self._scale == "decibels":
            return (power @ filters).clamp(min=1e-10).log() * (10 / math.log(10))
        if self._scale == "relative":
            bands = power @ filters
            shares = bands / bands.amax((2, 3), keepdim=True).clamp(min=1e-10)
            return 1 - shares.clamp(min=RELATIVE_FLOOR).log() / math.log(RELATIVE_FLOOR)
        level = (power @ filters + 1e-5).log()
        lowest = level.amin((2, 3), keepdim=True)
        return (level - lowest) / (level.amax((2, 3), keepdim=True) - lowest).clamp(min=1e-3)


def _band_edges(count: int, htk: bool) -> Table:
    """Frequencies in Hz that are evenly spaced in mels."""
    if htk:
        return np.geomspace(700 + LOWEST_HZ, 700 + SAMPLE_RATE / 2, count) - 700
    # Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
    step = math.log(6.4) / 27
    mels = np.linspace(LOWEST_HZ * 0.015, 15 + math.log(SAMPLE_RATE / 2000) / step, count)
    return np.where(mels < 15, mels / 0.015, 1000 * np.exp(step * (mels - 15)))
