"""Events that the graph infers from the network's rolls, each of shape (batch, frames, keys)."""

import torch
from torch import Tensor
from torch.nn import functional

from amtzoo.training.modules import Tensors

SETTLING_FRAMES = 8
ARRIVAL_FRAMES = 20
SURE, SILENT, STRUCK = 0.9, 0.15, 0.5
ARRIVAL_CONFIDENCE = 0.7


def with_arrivals(rolls: Tensors) -> Tensors:
    """Give an onset to a note that a slow slide has reached, and that has no attack of its own.

    Such a key was lately silent, has sounded steadily since, and was not struck meanwhile.
    """
    arrived = (
        (_recent(rolls["frame"] > SURE, SETTLING_FRAMES) >= SETTLING_FRAMES)
        & (_recent(rolls["frame"] < SILENT, ARRIVAL_FRAMES) > 0)
        & (_recent(rolls["onset"] > STRUCK, ARRIVAL_FRAMES) < 1)
    )
    return rolls | {
        "onset": torch.where(arrived, ARRIVAL_CONFIDENCE, rolls["onset"]),
        "onset_shift": torch.where(arrived, 1.0 - SETTLING_FRAMES, rolls["onset_shift"]),
    }


def pedal_lifts(offsets: Tensor) -> Tensor:
    """Dampers can fall only while the pedal is up, so it lifts where the keys' offsets peak."""
    falling = offsets.sum(2, keepdim=True)
    padded = functional.pad(falling, (0, 0, 1, 1))
    return falling.clamp(max=1) * ((falling > padded[:, :-2]) & (falling >= padded[:, 2:]))


def _recent(marks: Tensor, frames: int) -> Tensor:
    """How many of the last `frames` are marked, the present one included."""
    total = functional.pad(marks.float(), (0, 0, frames, 0)).cumsum(1)
    return total[:, frames:] - total[:, :-frames]
