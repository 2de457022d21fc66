"""Local attention (Ramachandran et al. 2019), as matrix products that copy no neighbourhoods.

There is no scale and no output projection. Positions beyond the ends are zero vectors, which
stay in the softmax.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

TIME_REACH = 15
BLOCK = 2 * TIME_REACH + 2
GRID_REACH = 8
OUT_OF_REACH = -1e9


class _Projections(nn.Module):
    def __init__(self, inputs: int, outputs: int, reach: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(inputs, outputs, bias=False) for _ in "qkv")
        for linear in (self.query, self.key, self.value):
            nn.init.kaiming_normal_(linear.weight, mode="fan_out")
        self.offsets = nn.Parameter(torch.randn(outputs, 2 * reach + 1))


class TimeAttention(_Projections):
    """(batch, frames, inputs) to (batch, frames, heads * head_size), over 31 frames."""

    def __init__(self, inputs: int, heads: int, head_size: int) -> None:
        super().__init__(inputs, heads * head_size, TIME_REACH)
        self._heads, self._head_size = heads, head_size

    def forward(self, sequence: Tensor) -> Tensor:
        frames = sequence.shape[1]
        spare = -frames % BLOCK
        queries = self._blocks(self.query(functional.pad(sequence, (0, 0, 0, spare))))
        # Whatever a block of queries can reach lies within two blocks of the shifted keys.
        shifted = functional.pad(sequence, (0, 0, TIME_REACH, spare + BLOCK - TIME_REACH))
        keys, values = (
            torch.cat([blocks[:, :-1], blocks[:, 1:]], 3)
            for blocks in (self._blocks(self.key(shifted)), self._blocks(self.value(shifted)))
        )
        by_offset = queries @ self.offsets.reshape(self._heads, self._head_size, -1)
        scores = queries @ keys.transpose(3, 4) + _band(by_offset, 2 * BLOCK)
        mixed = (scores.softmax(4) @ values).transpose(2, 3)
        return mixed.flatten(3).flatten(1, 2)[:, :frames]

    def _blocks(self, sequence: Tensor) -> Tensor:
        """Shape (batch, blocks, heads, BLOCK, head_size)."""
        shape = sequence.shape[0], -1, BLOCK, self._heads, self._head_size
        return sequence.reshape(shape).transpose(2, 3)


class GridAttention(_Projections):
    """(batch, inputs, rows, columns) to (batch, outputs, rows, columns), over 17 x 17 cells.

    Half of the channels learn offsets along each axis. Every pair of cells is scored, which suits
    the small grid at the bottom of a U-net.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, GRID_REACH)

    def forward(self, grid: Tensor) -> Tensor:
        queries = self.query(grid.permute(0, 2, 3, 1))
        padded = functional.pad(grid, (GRID_REACH,) * 4).permute(0, 2, 3, 1)
        keys, values = self.key(padded).flatten(1, 2), self.value(padded).flatten(1, 2)
        half = len(self.offsets) // 2
        by_row = queries[..., :half].transpose(1, 2) @ self.offsets[:half]
        by_row = _band(by_row, padded.shape[1]).transpose(1, 2)
        by_column = _band(queries[..., half:] @ self.offsets[half:], padded.shape[2])
        by_offset = (by_row.unsqueeze(4) + by_column.unsqueeze(3)).flatten(3)
        scores = queries @ keys.transpose(1, 2)[:, None] + by_offset
        mixed: Tensor = scores.softmax(3) @ values[:, None]
        return mixed.permute(0, 3, 1, 2)


def _band(scores: Tensor, columns: int) -> Tensor:
    """Move row i of each matrix i places to the right, and put all else out of reach."""
    *outer, rows, window = scores.shape
    # Rows that are read back one place shorter than they were written slide along.
    padded = functional.pad(scores, (0, columns + 1 - window), value=OUT_OF_REACH)
    return padded.reshape(*outer, -1)[..., : rows * columns].reshape(*outer, rows, columns)
