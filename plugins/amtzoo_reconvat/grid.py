"""What both U-nets need around their grid of frames and bins."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.errors import PluginError
from amtzoo.notes import KEYS, LOWEST_PITCH, pitch_to_hz
from amtzoo.store.config import Window
from amtzoo.training.modules import FeatureSpec

LEVELS = 4
STRIDE = 2**LEVELS
WINDOW = Window(size=20 * STRIDE, before=2 * STRIDE, after=2 * STRIDE)
"""Whole strides, so that every window meets the downsampling in the same phase."""
PARTIALS = 6


def insist_enough_bins(spec: FeatureSpec, name: str) -> None:
    if spec.bins < STRIDE:
        raise PluginError(f"{name} needs a frontend with {STRIDE} bins or more, not {spec.bins}")


def to_unit_range(features: Tensor, spec: FeatureSpec) -> Tensor:
    return (features - spec.low) / (spec.high - spec.low)


def to_whole_strides(grid: Tensor) -> Tensor:
    """Add empty frames to (batch, channels, frames, bins) until every level halves evenly."""
    return functional.pad(grid, (0, 0, 0, -grid.shape[2] % STRIDE))


def bins_to_keys(spec: FeatureSpec, bias: float) -> nn.Linear:
    """A linear layer in which each key starts out listening to its own partials.

    From a random start, much of a short run goes into finding out where the keys are.
    """
    orders = np.arange(1, PARTIALS + 1)[:, None, None]
    hertz = orders * pitch_to_hz(LOWEST_PITCH + np.arange(KEYS, dtype=float))[:, None]
    bins = np.arange(spec.bins)
    places = np.interp(hertz, spec.frequencies, bins, left=-1, right=spec.bins)
    combs = ((1 - np.abs(places - bins)).clip(min=0) / orders).sum(0)
    linear = nn.Linear(spec.bins, KEYS)
    with torch.no_grad():
        linear.weight.copy_(torch.from_numpy(combs - combs.mean(1, keepdims=True)))
        linear.bias.fill_(bias)
    return linear
