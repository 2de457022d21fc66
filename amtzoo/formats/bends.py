"""Pitch bends in MIDI, where the wheel moves every note of a channel."""

from collections.abc import Sequence

MELODIC_CHANNELS = [channel for channel in range(16) if channel != 9]
WHEEL_SEMITONES = 2
WHEEL_SETUP = ((101, 0), (100, 0), (6, WHEEL_SEMITONES), (38, 0), (101, 127), (100, 127))
"""The controllers and values that state the wheel's range."""


def share_channels(spans: Sequence[Sequence[float]], bent: Sequence[bool]) -> list[int]:
    """For each note, in order of onset, the first channel where every bent note stays alone.

    The last channel takes the notes for which there is no room, and those lose their bends.
    """
    ends = dict.fromkeys(MELODIC_CHANNELS[:-1], 0.0)
    bent_ends = dict(ends)
    channels = []
    for (start, end), bends in zip(spans, bent, strict=True):
        taken = ends if bends else bent_ends
        channel = next((each for each in taken if taken[each] <= start), MELODIC_CHANNELS[-1])
        if channel in ends:
            ends[channel] = max(ends[channel], end)
            bent_ends[channel] = end if bends else bent_ends[channel]
        channels.append(channel)
    return channels


def wheel(semitones: float) -> int:
    return min(max(round(8192 * semitones / WHEEL_SEMITONES), -8192), 8191)
