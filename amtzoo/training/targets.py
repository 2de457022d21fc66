"""Labels as piano rolls, drawn on the training device."""

import torch
from torch import Tensor
from torch.nn import functional

from amtzoo.notes import KEYS, LOWEST_PITCH


class Targets:
    """Rolls have shape (batch, frames, 88), and widths are in frames.

    `since_onset`, `since_release` and `since_offset` have shape (batch, notes, frames): how many
    frames ago each note began, its key came up, and its sound ended. `roll` draws any function
    of them. The last two differ only under the pedal.
    """

    def __init__(self, notes: Tensor, pedals: Tensor, frame_rate: float, frames: int) -> None:
        onset, release, pitch, velocity, offset = notes[..., None].unbind(2)
        clock = torch.arange(frames, device=notes.device)
        self.since_onset = clock - onset * frame_rate
        self.since_release = clock - release * frame_rate
        self.since_offset = clock - offset * frame_rate
        self.since_press, self.since_lift = (clock - pedals[..., None] * frame_rate).unbind(2)
        self._velocity = velocity.clamp(min=0) / 127
        key = pitch.long() - LOWEST_PITCH
        # Padding, and notes off the keyboard, go to a spare row that is then dropped.
        self._row = key.where((key >= 0) & (key < KEYS), KEYS).expand(-1, -1, frames)

    def roll(self, values: Tensor) -> Tensor:
        """The greatest of each key's `values`, which are not negative and shaped like `since_*`."""
        batch, _, frames = values.shape
        rows = values.new_zeros(batch, KEYS + 1, frames, dtype=torch.float32)
        return rows.scatter_reduce_(1, self._row, values.float(), "amax")[:, :KEYS].transpose(1, 2)

    def onsets(self, width: float | None = None) -> Tensor:
        """1 on the frame nearest each onset; or a triangle that falls to 0 `width` away."""
        return self.roll(peak(self.since_onset, width))

    def offsets(self, width: float | None = None) -> Tensor:
        """The same for the ends of the sounds."""
        return self.roll(peak(self.since_offset, width))

    def frames(self) -> Tensor:
        """The share of each frame during which the key sounds."""
        return self.roll(_between(self.since_onset, self.since_offset))

    def held(self) -> Tensor:
        """The share of each frame during which the key is down."""
        return self.roll(_between(self.since_onset, self.since_release))

    def pedal(self) -> Tensor:
        """The share of each frame during which the pedal is down, shape (batch, frames, 1)."""
        return _between(self.since_press, self.since_lift).amax(1)[..., None]

    def velocities(self, width: float = 0.5) -> Tensor:
        """Velocity / 127 within `width` of an onset; 0 elsewhere and where a label has none."""
        return self.roll(self._velocity * (self.since_onset.abs() <= width))


def peak(since: Tensor, width: float | None = None) -> Tensor:
    """1 where `since` rounds to 0; or a triangle that falls from 1 to 0 over `width`."""
    if width is None:
        return ((since > -0.5) & (since <= 0.5)).float()
    return (1 - since.abs() / width).clamp(min=0)


def soft_peak(since: Tensor) -> Tensor:
    """1 on the nearest frame, with neighbours that put the `centroid` on the event itself."""
    return (1.5 - since.abs()).clamp(0, 1)


def centroid(roll: Tensor) -> Tensor:
    """Where the weight of each frame and its two neighbours lies, in frames from -1 to 1."""
    padded = functional.pad(roll, (0, 0, 1, 1))
    before, after = padded[:, :-2], padded[:, 2:]
    return (after - before) / (before + roll + after + 1e-3)


def masked_mean(values: Tensor, weights: Tensor) -> Tensor:
    """The weighted mean of `values`, which is 0 where nothing has weight."""
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _between(since_start: Tensor, since_end: Tensor) -> Tensor:
    return ((since_start + 0.5).clamp(0, 1) - (since_end + 0.5).clamp(0, 1)).clamp(min=0)
