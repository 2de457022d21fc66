"""Labelled audio on its way to a trainer: one clip in numpy, many in torch."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from amtzoo.audio import Samples
from amtzoo.notes import Performance, Table, cut

LONG_AGO = -1e4
"""The time of the rows that pad a batch, which therefore touch no frame."""


class Clip(NamedTuple):
    """Times are seconds from the clip's start, and may lie outside it."""

    audio: Samples
    notes: Table
    """Shape (notes, 5): onset, key release, pitch, velocity, end of the sound."""
    pedals: Table
    """Shape (presses, 2): onset, offset."""

    def performance(self, sample_rate: int) -> Performance:
        """The notes that start within the clip, and its pedals, cut to its length."""
        return cut(self.notes[:, :4], self.pedals, len(self.audio) / sample_rate)


class Batch(NamedTuple):
    """Clips stacked along a first axis."""

    audio: Tensor
    notes: Tensor
    pedals: Tensor
    unlabelled: Tensor
    """Shape (clips, samples), with no clips where the recipe names no unlabelled audio."""

    @classmethod
    def of(cls, clips: Sequence[Clip], unlabelled: Sequence[Samples] = ()) -> Self:
        audio = torch.from_numpy(np.stack([clip.audio for clip in clips]))
        return cls(
            audio,
            _padded([clip.notes for clip in clips]),
            _padded([clip.pedals for clip in clips]),
            torch.from_numpy(np.stack(unlabelled)) if unlabelled else audio[:0].clone(),
        )

    def to(self, device: torch.device) -> Self:
        return type(self)(*(tensor.to(device, non_blocking=True) for tensor in self))


def _padded(tables: Sequence[Table]) -> Tensor:
    at_least_one_row = torch.full((1, tables[0].shape[1]), LONG_AGO)
    rows = [torch.from_numpy(table).float() for table in tables]
    return pad_sequence([*rows, at_least_one_row], batch_first=True, padding_value=LONG_AGO)[:-1]
