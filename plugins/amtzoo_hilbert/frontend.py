"""The hilbert frontend: a complex filterbank that is learned from the waveform."""

import math
from typing import Annotated, Literal

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.notes import KEYS
from amtzoo.training.modules import FeatureSpec, Frontend, Tensors
from amtzoo.training.spectrum import framed, unfolded
from amtzoo_hilbert.filters import (
    SAMPLE_RATE,
    centres,
    comb,
    convolve_circularly,
    hilbert_transform,
    variable_q,
)

HOP = 512
RANGE_DB = 80
LEAST_POWER = 1e-10
HIGHEST = 6.0
"""Where the normalised features are capped, so that they have a range to declare."""
FIRST_LOG_VARIANCE = -10.0
EPSILON = 1.19e-7


class Hilbert(Frontend):
    """The magnitudes of learned filters, in dB below the loudest, batch-normalised and rectified.

    "analytic" filters learn a real kernel and take its Hilbert transform as the imaginary one;
    "classic" ones learn both. `rate` belongs to "bernoulli" dropout and `kl_weight` to
    "variational". `scale` multiplies the first weights: the features do not depend on it, so a
    larger one only makes the filters learn more slowly than the network.
    """

    def __init__(
        self,
        *,
        filters: Literal["analytic", "classic"] = "analytic",
        start: Literal["random", "vqt", "comb"] = "vqt",
        dropout: Literal["none", "bernoulli", "variational"] = "none",
        rate: Annotated[float, Meta(ge=0, lt=1)] = 0.1,
        kl_weight: Annotated[float, Meta(ge=0)] = 0.01 / KEYS,
        per_octave: Annotated[int, Meta(gt=0, le=60)] = 36,
        scale: Annotated[float, Meta(gt=0, le=1000)] = 1.0,
    ) -> None:
        super().__init__()
        self.spec = FeatureSpec(SAMPLE_RATE, HOP, 1, centres(per_octave), 0.0, HIGHEST)
        self._analytic = filters == "analytic"
        self._rate = rate if dropout == "bernoulli" else 0.0
        self._kl_weight = kl_weight
        bank = comb(per_octave) if start == "comb" else variable_q(per_octave)
        self.taps = bank.shape[1]
        weight = bank.real if self._analytic else torch.cat([bank.real, bank.imag])
        if start == "random":
            weight = (2 * torch.rand(weight.shape) - 1) / math.sqrt(self.taps)
        self.weight = nn.Parameter(scale * weight)
        """The real kernels and then, if they are learned, the imaginary ones."""
        self.log_variance = None
        if dropout == "variational":
            first = FIRST_LOG_VARIANCE + 2 * math.log(scale)
            self.log_variance = nn.Parameter(torch.full_like(self.weight, first))
        self.norm = nn.BatchNorm1d(self.spec.bins)
        impulse = (torch.arange(self.taps) == 0).float()
        self.hilbert_kernel = nn.Buffer(hilbert_transform(impulse), persistent=False)

    def forward(self, audio: Tensor) -> Tensor:
        audio = audio / (audio.square().mean(1, keepdim=True) + LEAST_POWER).sqrt()
        real, imaginary = self._respond(framed(audio, self.taps, HOP)).chunk(2, dim=2)
        level = (real * real + imaginary * imaginary + LEAST_POWER).log() * (10 / math.log(10))
        level = (level - level.amax((1, 2), keepdim=True)).clamp(min=-RANGE_DB) / RANGE_DB + 1
        features: Tensor = self.norm(level.transpose(1, 2)).transpose(1, 2)
        return features.clamp(0, HIGHEST)[:, None]

    def penalties(self) -> Tensors:
        if self.log_variance is None:
            return {}
        log_ratio = self.log_variance - (self.weight.square() + EPSILON).log()
        return {"kl": self._kl_weight * divergence(log_ratio).mean()}

    def kernels(self) -> Tensor:
        """The filters as evaluation uses them: complex, shape (filters, taps)."""
        return torch.complex(*self._both_parts(self.weight.detach()).chunk(2))

    def _respond(self, frames: Tensor) -> Tensor:
        """(batch, frames, taps) to the real responses and then the imaginary ones."""
        weight = functional.dropout(self.weight, self._rate) if self.training else self.weight
        response = frames @ self._both_parts(weight).T
        if not self.training or self.log_variance is None:
            return response
        # Noisy weights give a Gaussian response, which is cheaper to draw than they are.
        spread = (frames.square() @ self.log_variance.exp().T + EPSILON).sqrt()
        noise = spread * torch.randn_like(spread)
        return response + functional.pad(noise, (0, response.shape[2] - noise.shape[2]))

    def _both_parts(self, weight: Tensor) -> Tensor:
        if not self._analytic:
            return weight
        if not torch.onnx.is_in_onnx_export():
            return torch.cat([weight, hilbert_transform(weight)])
        # The runtime folds this into a constant as it loads, and the file is spared it.
        return torch.cat([weight, convolve_circularly(weight, unfolded(self.hilbert_kernel))])


def divergence(log_ratio: Tensor) -> Tensor:
    """Each weight's KL divergence from the log-uniform prior, as Molchanov et al. (2017) fit it.

    `log_ratio` is the logarithm of its variance over its square.
    """
    step = torch.sigmoid(-1.87320 - 1.48695 * log_ratio)
    return 0.63576 * step + 0.5 * functional.softplus(-log_ratio)
