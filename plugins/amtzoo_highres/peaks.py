"""Reading regressed triangles, shape (batch, frames, keys), inside the graph.

Each function is continuous, so that rounding cannot make torch and ONNX Runtime disagree.
"""

import torch
from torch import Tensor
from torch.nn import functional

FLAT = 5e-3
"""Differences between frames that are smaller than this count as no slope."""


def summits(curve: Tensor, reach: int) -> Tensor:
    """The curve where it never rises going outward for `reach` frames, and 0 elsewhere."""
    rises = [
        _moved(curve, side * (distance + 1)) - _moved(curve, side * distance)
        for side in (-1, 1)
        for distance in range(reach)
    ]
    return curve * (1 - torch.stack(rises).amax(0) / FLAT).clamp(0, 1)


def shifts(curve: Tensor) -> Tensor:
    """At a summit, how many frames later the tip of its triangle lies: from -0.5 to 0.5."""
    before, after = _moved(curve, -1), _moved(curve, 1)
    slope = (curve - torch.minimum(before, after)).clamp(min=FLAT)
    return ((after - before) / (2 * slope)).clamp(-0.5, 0.5)


def lingering(peaks: Tensor, frames: int) -> Tensor:
    """Each peak, kept up for `frames` more."""
    padded = functional.pad(peaks, (0, 0, frames, 0))
    return functional.max_pool2d(padded[:, None], (frames + 1, 1), stride=1)[:, 0]


def _moved(curve: Tensor, frames: int) -> Tensor:
    """The value `frames` later, and 0 beyond the ends."""
    if frames < 0:
        return functional.pad(curve, (0, 0, -frames, 0))[:, :frames]
    return functional.pad(curve, (0, 0, 0, frames))[:, frames:] if frames else curve
