"""Running a recurrent layer under mixed precision."""

import torch
from torch import Tensor, nn


def in_float32(layer: nn.RNNBase, sequence: Tensor) -> Tensor:
    """The layer's outputs. Autocast would run cuDNN's in float16, where small gradients vanish."""
    with torch.autocast(sequence.device.type, enabled=False):
        outputs: Tensor = layer(sequence.float())[0]
    return outputs
