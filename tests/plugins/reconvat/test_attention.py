from itertools import product

import pytest
import torch
from torch.nn import functional

from amtzoo_reconvat.attention import GridAttention, TimeAttention


@pytest.mark.parametrize("frames", [1, 31, 32, 33, 70])
def test_time_attention_follows_the_formula(frames):
    torch.manual_seed(0)
    layer, sequence = TimeAttention(5, heads=2, head_size=3), torch.randn(2, frames, 5)
    padded = functional.pad(sequence, (0, 0, 15, 15))
    expected = torch.zeros(2, frames, 6)
    for clip, frame, head in product(range(2), range(frames), (slice(0, 3), slice(3, 6))):
        near = padded[clip, frame : frame + 31]
        keys = (layer.key(near) + layer.offsets.T)[:, head]
        weights = (keys @ layer.query(sequence[clip, frame])[head]).softmax(0)
        expected[clip, frame, head] = weights @ layer.value(near)[:, head]
    torch.testing.assert_close(layer(sequence), expected, atol=1e-5, rtol=1e-4)


def test_grid_attention_follows_the_formula():
    torch.manual_seed(0)
    layer, grid = GridAttention(3, 4), torch.randn(1, 3, 20, 11)
    padded = functional.pad(grid[0], (8, 8, 8, 8)).permute(1, 2, 0)
    by_row, by_column = layer.offsets.T.chunk(2, 1)
    offsets = torch.cat([by_row[:, None].expand(17, 17, 2), by_column.expand(17, 17, 2)], 2)
    expected = torch.zeros(1, 4, 20, 11)
    for row, column in product(range(20), range(11)):
        near = padded[row : row + 17, column : column + 17]
        scores = (layer.key(near) + offsets) @ layer.query(grid[0, :, row, column])
        expected[0, :, row, column] = scores.flatten().softmax(0) @ layer.value(near).flatten(0, 1)
    torch.testing.assert_close(layer(grid), expected, atol=1e-5, rtol=1e-4)
