"""The multi-instrument U-net (Wu, Chen and Su 2020), as ReconVAT's authors ported it."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.store.config import Positive, Share
from amtzoo.training.heads import RARE_FRAME, key_head
from amtzoo.training.modules import FeatureSpec, Network, Tensors
from amtzoo.training.targets import Targets
from amtzoo_reconvat.attention import GridAttention
from amtzoo_reconvat.grid import LEVELS, WINDOW, to_unit_range, to_whole_strides


class MultiUNet(Network):
    """Gives `frame`. The defaults are the published ones."""

    window = WINDOW

    def __init__(self, spec: FeatureSpec, *, width: Positive = 32, dropout: Share = 0.4) -> None:
        super().__init__()
        self._spec = spec
        self.thresholds = {"frame": 0.5}
        bins = [math.ceil(spec.bins / 2**level) for level in range(LEVELS)]
        encoded = [width, *(width << level for level in range(LEVELS))]
        decoded = [2 * width, 2 * width, 2 * width, 4 * width, 8 * width]
        self.stem = nn.Conv2d(spec.channels, width, 7, padding=3)
        self.down = nn.ModuleList(
            nn.Sequential(
                _Halving(encoded[level], encoded[level + 1], bins[level], dropout),
                *(_Residual(encoded[level + 1], dropout) for _ in range(level + 1)),
            )
            for level in range(LEVELS)
        )
        self.attention = nn.Sequential(
            GridAttention(8 * width, 2 * width),
            _prepare(2 * width),
            GridAttention(2 * width, 4 * width),
            _prepare(4 * width),
        )
        self.mix = nn.Conv2d(12 * width, 8 * width, 1)
        self.up = nn.ModuleList(
            _Doubling(decoded[level + 1], decoded[level], bins[level], dropout)
            for level in range(LEVELS)
        )
        self.merges = nn.ModuleList(
            _Merge(decoded[level], encoded[level], dropout) for level in range(1, LEVELS)
        )
        self.head = nn.Sequential(_prepare(2 * width, dropout), nn.Conv2d(2 * width, 1, 1))
        self.frame = key_head(spec.bins, RARE_FRAME)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor) -> Tensors:
        hidden, levels = self.stem(to_whole_strides(to_unit_range(features, self._spec))), []
        for down in self.down:
            levels.append(hidden := down(hidden))
        hidden = hidden + self.mix(torch.cat([hidden, self.attention(hidden)], 1))
        for level in range(LEVELS - 1, 0, -1):
            hidden = self.merges[level - 1](self.up[level](hidden), levels[level - 1])
        salience = self.head(self.up[0](hidden))[:, 0, : features.shape[2]]
        return {"frame": self.frame(salience).float()}

    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        entropy = functional.binary_cross_entropy_with_logits(logits["frame"], targets.frames())
        return {"frame": entropy}


class _Residual(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.body = nn.Sequential(_stage(width, width, dropout), _stage(width, width, dropout))

    def forward(self, grid: Tensor) -> Tensor:
        change: Tensor = self.body(grid)
        return grid + change


class _Halving(nn.Module):
    """Padded as in TensorFlow: sizes round up, and the odd cell goes at the end."""

    def __init__(self, inputs: int, outputs: int, bins: int, dropout: float) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _prepare(inputs, dropout),
            nn.ZeroPad2d((bins % 2, 1, 0, 1)),
            nn.Conv2d(inputs, outputs, 3, stride=2),
            _stage(outputs, outputs, dropout),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1)

    def forward(self, grid: Tensor) -> Tensor:
        # Not a strided 1 x 1 kernel, whose gradient can crash oneDNN in bfloat16.
        halved: Tensor = self.body(grid) + self.shortcut(grid[:, :, ::2, ::2])
        return halved


class _Doubling(nn.Module):
    """Undoes the change of size of the `_Halving` that received `bins`."""

    def __init__(self, inputs: int, outputs: int, bins: int, dropout: float) -> None:
        super().__init__()
        self._bins, odd = bins, bins % 2
        self.body = nn.Sequential(
            _stage(inputs, outputs, dropout),
            _prepare(outputs, dropout),
            nn.ConvTranspose2d(outputs, outputs, 3, stride=2, padding=(0, odd)),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, bias=False)

    def forward(self, grid: Tensor) -> Tensor:
        # A 1 x 1 transposed convolution of stride 2, spelt out for the same reason.
        spread = functional.pad(self.shortcut(grid)[:, :, :, None, :, None], (0, 1, 0, 0, 0, 1))
        spread = spread.flatten(4).flatten(2, 3)
        doubled: Tensor = self.body(grid)[:, :, :-1, : self._bins] + spread[..., : self._bins]
        return doubled


class _Merge(nn.Module):
    def __init__(self, width: int, skipped: int, dropout: float) -> None:
        super().__init__()
        both = width + skipped
        self.body = nn.Sequential(_prepare(both, dropout), nn.Conv2d(both, width, 1))

    def forward(self, grid: Tensor, skip: Tensor) -> Tensor:
        change: Tensor = self.body(torch.cat([grid, skip], 1))
        return grid + change


def _stage(inputs: int, outputs: int, dropout: float) -> nn.Module:
    return nn.Sequential(_prepare(inputs, dropout), nn.Conv2d(inputs, outputs, 3, padding=1))


def _prepare(width: int, dropout: float = 0.0) -> nn.Module:
    return nn.Sequential(nn.ReLU(), nn.BatchNorm2d(width), nn.Dropout(dropout))
