"""The U-net inside both ReconVAT's transcriber and its reconstructor."""

import torch
from torch import Tensor, nn

from amtzoo_reconvat.grid import LEVELS, to_whole_strides


class UNet(nn.Module):
    """(batch, inputs, frames, bins) to (batch, outputs, frames, bins).

    The four levels have 1, 2, 4 and 8 times `width` channels.
    """

    def __init__(self, inputs: int, outputs: int, bins: int, width: int) -> None:
        super().__init__()
        widths = [width << level for level in range(LEVELS)]
        self.down = nn.ModuleList(map(_Down, [inputs, *widths], widths))
        self.skips = nn.ModuleList(_conv(each, each) for each in widths[:-1])
        self.up = nn.ModuleList(
            _Up(widths[level], widths[level - 1], widths[level - 1], bins >> level)
            if level
            else _Up(width, 0, outputs, bins)
            for level in range(LEVELS)
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, grid: Tensor) -> Tensor:
        hidden, levels = to_whole_strides(grid), []
        for down in self.down:
            levels.append(hidden := down(hidden))
        for level in range(LEVELS - 1, 0, -1):
            hidden = self.up[level](hidden, self.skips[level - 1](levels[level - 1]))
        restored: Tensor = self.up[0](hidden)
        return restored[:, :, : grid.shape[2]]


class _Down(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(*_stage(inputs, outputs), *_stage(outputs, outputs))
        self.shortcut = nn.Conv2d(inputs, outputs, 1)
        self.halve = nn.Conv2d(outputs, outputs, 2, stride=2)

    def forward(self, grid: Tensor) -> Tensor:
        halved: Tensor = self.halve(self.body(grid) + self.shortcut(grid))
        return halved


class _Up(nn.Module):
    """The last one takes no skip, and ends in a bare convolution."""

    def __init__(self, inputs: int, skipped: int, outputs: int, bins: int) -> None:
        super().__init__()
        self.twice = nn.ConvTranspose2d(inputs, inputs, 2, stride=2, output_padding=(0, bins % 2))
        middle = (inputs + skipped + 1) // 2
        ending = _stage(middle, outputs) if skipped else [_conv(middle, outputs)]
        self.body = nn.Sequential(*_stage(inputs + skipped, middle), *ending)

    def forward(self, grid: Tensor, skip: Tensor | None = None) -> Tensor:
        doubled = self.twice(grid)
        merged: Tensor = self.body(doubled if skip is None else torch.cat([doubled, skip], 1))
        return merged


def _stage(inputs: int, outputs: int) -> list[nn.Module]:
    return [_conv(inputs, outputs), nn.BatchNorm2d(outputs), nn.LeakyReLU(inplace=True)]


def _conv(inputs: int, outputs: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, 3, padding=1)
