"""The parts of a branch: a convolutional encoder, a GRU or a Transformer, and a linear head."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.errors import PluginError
from amtzoo.training.modules import FeatureSpec
from amtzoo.training.recurrent import in_float32

EPSILON = 0.01
"""The authors passed their momentum in the place of epsilon, and their weights depend on it."""


class Encoder(nn.Module):
    """(batch, channels, frames, bins) to (batch, frames, embedding)."""

    def __init__(
        self, spec: FeatureSpec, channels: Sequence[int], embedding: int, dropout: bool
    ) -> None:
        super().__init__()
        if not (bins := spec.bins >> len(channels)):
            raise PluginError(f"highres needs {1 << len(channels)} bins or more, not {spec.bins}")
        sizes = zip([spec.channels, *channels], channels, strict=False)
        self.bands = nn.BatchNorm2d(spec.bins, EPSILON)
        self.blocks = nn.Sequential(*(_ConvBlock(*pair, 0.2 * dropout) for pair in sizes))
        self.project = nn.Linear(channels[-1] * bins, embedding, bias=False)
        self.norm = nn.BatchNorm1d(embedding)
        self.dropout = nn.Dropout(0.5 * dropout)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
        self.blocks.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor) -> Tensor:
        maps = self.blocks(self.bands(features.transpose(1, 3)).transpose(1, 3))
        embedded = self.project(maps.transpose(1, 2).flatten(2))
        output: Tensor = self.dropout(self.norm(embedded.transpose(1, 2)).transpose(1, 2).relu())
        return output


class Recurrent(nn.Module):
    """A bidirectional GRU: (batch, frames, inputs) to (batch, frames, 2 * hidden)."""

    def __init__(self, inputs: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.inputs, self.outputs = inputs, 2 * hidden
        self.gru = nn.GRU(inputs, hidden, layers, batch_first=True, bidirectional=True)

    def forward(self, sequence: Tensor) -> Tensor:
        return in_float32(self.gru, sequence)


class Transformer(nn.Module):
    """Non-causal blocks over sinusoidal positions: (batch, frames, inputs) to (..., width)."""

    def __init__(self, inputs: int, width: int, blocks: int, heads: int, dropout: bool) -> None:
        super().__init__()
        if width % heads:
            raise PluginError(f"highres: {heads} heads do not divide a width of {width}")
        self.inputs, self.outputs = inputs, width
        self.project = nn.Linear(inputs, width)
        self.rates = nn.Buffer(1e4 ** (-torch.arange(0, width, 2) / width), persistent=False)
        self.blocks = nn.Sequential(*(_Block(width, heads, 0.1 * dropout) for _ in range(blocks)))
        self.norm = nn.LayerNorm(width)

    def forward(self, sequence: Tensor) -> Tensor:
        angles = torch.arange(sequence.shape[1], device=sequence.device)[:, None] * self.rates
        positions = torch.cat([angles.sin(), angles.cos()], 1)
        output: Tensor = self.norm(self.blocks(self.project(sequence) + positions))
        return output


class Head(nn.Module):
    """A sequence model and its logits. With `shortcut`, they read the model's input as well."""

    def __init__(
        self,
        sequence: Recurrent | Transformer,
        outputs: int,
        bias: float,
        dropout: bool,
        shortcut: bool = False,
    ) -> None:
        super().__init__()
        self._shortcut = shortcut
        self.sequence = sequence
        self.dropout = nn.Dropout(0.5 * dropout if isinstance(sequence, Recurrent) else 0)
        self.linear = nn.Linear(sequence.outputs + shortcut * sequence.inputs, outputs)
        nn.init.constant_(self.linear.bias, bias)

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.dropout(self.sequence(inputs))
        # Sub-frame times come from differences between outputs, which bfloat16 would blur.
        with torch.autocast(inputs.device.type, enabled=False):
            hidden = torch.cat([hidden, inputs], 2) if self._shortcut else hidden
            logits: Tensor = self.linear(hidden.float())
        return logits


class _ConvBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs, EPSILON)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs, EPSILON)
        self.dropout = nn.Dropout(dropout)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu())).relu()
        pooled: Tensor = self.dropout(functional.avg_pool2d(maps, (1, 2)))
        return pooled


class _Block(nn.Module):
    """Written out, since torch's own block fixes the number of frames when it is exported."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self._split = (3, heads, width // heads)
        self.spread = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(dropout))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.ReLU(),
            nn.Linear(4 * width, width),
            nn.Dropout(dropout),
        )

    def forward(self, hidden: Tensor) -> Tensor:
        spread = self.spread(hidden).reshape(*hidden.shape[:2], *self._split)
        attended = functional.scaled_dot_product_attention(*spread.permute(2, 0, 3, 1, 4).unbind())
        hidden = hidden + self.merge(attended.transpose(1, 2).flatten(2))
        output: Tensor = hidden + self.feed_forward(hidden)
        return output
