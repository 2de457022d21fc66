"""The harmonic frontend: three bins a semitone, seen through three lengths of window."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.notes import LOWEST_PITCH, pitch_to_hz
from amtzoo.training.modules import FeatureSpec, Frontend
from amtzoo.training.spectrum import power_spectrum, triangular_filters

SAMPLE_RATE = 16000
HOP = 512
BINS_PER_SEMITONE = 3
SEMITONES = 99
FREQUENCIES = pitch_to_hz(
    LOWEST_PITCH + (np.arange(SEMITONES * BINS_PER_SEMITONE) - 1.0) / BINS_PER_SEMITONE
)
FLOOR_DB = -150.0
RESOLUTIONS = ((512, 1), (1536, 2), (4096, 8))
"""Window and decimation. Long windows serve only low notes, so they run on decimated audio."""
REACH = 5
USABLE_BAND = 0.4
"""The share of a decimated rate that is clear of aliasing."""


class Harmonic(Frontend):
    """Power in dB relative to a full-scale sine, with a channel for each window, shortest first.

    Above the band that a window covers, its channel repeats the one before.
    """

    def __init__(self) -> None:
        super().__init__()
        self.spec = FeatureSpec(
            SAMPLE_RATE, HOP, len(RESOLUTIONS), FREQUENCIES, FLOOR_DB, 0.0, REACH
        )
        self.centres = nn.Buffer(torch.tensor(FREQUENCIES, dtype=torch.float32), persistent=False)

    def forward(self, audio: Tensor) -> Tensor:
        channels: list[Tensor] = []
        decimated = 1
        for window, decimation in RESOLUTIONS:
            audio, decimated = _decimate(audio, decimation // decimated), decimation
            top = USABLE_BAND * SAMPLE_RATE / decimation if channels else math.inf
            covered = int((top > FREQUENCIES).sum())
            level = self._level(audio, window, decimation, covered)
            channels.append(
                torch.cat([level, channels[-1][..., covered:]], 2) if channels else level
            )
        return torch.stack(channels, 1)

    def _level(self, audio: Tensor, window: int, decimation: int, covered: int) -> Tensor:
        size, spacing = window // decimation, SAMPLE_RATE / window
        bins = min(size // 2 + 1, math.ceil(1.02 * FREQUENCIES[covered - 1] / spacing) + 1)
        power = power_spectrum(audio, size, HOP // decimation, bins)
        centres = self.centres[:covered]
        # Narrow filters interpolate between the spectrum's bins, and wide ones pool them.
        reach = (centres * (2 ** (1 / 12 / BINS_PER_SEMITONE) - 1)).clamp(min=spacing)
        filters = triangular_filters(centres - reach, centres, centres + reach, bins, spacing)
        pooled = power @ (filters * (4 / size) ** 2)
        return pooled.clamp(10 ** (FLOOR_DB / 10), 1).log() * (10 / math.log(10))


def _decimate(audio: Tensor, factor: int, block: int = 64) -> Tensor:
    """Low-pass and keep every `factor`th sample, with no delay.

    The filter runs as a matrix product over blocks, which is far quicker than a convolution with
    one channel.
    """
    if factor == 1:
        return audio
    reach = 8 * factor
    blocks = functional.pad(audio, (reach, block - reach)).reshape(audio.shape[0], -1, block)
    spans = torch.cat([blocks[:, :-1], blocks[:, 1:, : 2 * reach]], 2)
    lags = np.arange(block + 2 * reach)[:, None] - reach - np.arange(0, block, factor)
    taper = np.cos(np.pi / 2 * np.clip(lags / reach, -1, 1)) ** 2
    kernel = torch.tensor(np.sinc(lags / factor) * taper / factor, dtype=torch.float32)
    return (spans @ kernel.to(audio.device, non_blocking=True)).flatten(1)
