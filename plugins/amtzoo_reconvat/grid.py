"""What both U-nets need around their grid of frames and bins."""

from torch import Tensor
from torch.nn import functional

from amtzoo.errors import PluginError
from amtzoo.store.config import Window
from amtzoo.training.modules import FeatureSpec

LEVELS = 4
STRIDE = 2**LEVELS
WINDOW = Window(size=20 * STRIDE, before=2 * STRIDE, after=2 * STRIDE)
"""Whole strides, so that every window meets the downsampling in the same phase."""


def insist_enough_bins(spec: FeatureSpec, name: str) -> None:
    if spec.bins < STRIDE:
        raise PluginError(f"{name} needs a frontend with {STRIDE} bins or more, not {spec.bins}")


def to_unit_range(features: Tensor, spec: FeatureSpec) -> Tensor:
    return (features - spec.low) / (spec.high - spec.low)


def to_whole_strides(grid: Tensor) -> Tensor:
    """Add empty frames to (batch, channels, frames, bins) until every level halves evenly."""
    return functional.pad(grid, (0, 0, 0, -grid.shape[2] % STRIDE))
