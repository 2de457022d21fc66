"""When notes are struck, and how much each stroke sounds like the start of a beat or a bar."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amtzoo.notes import Table

TOGETHER = 0.04
"""Onsets within this many seconds of each other are one chord."""
CONTEXT = 0.6
CUE_WEIGHTS = np.array(
    [  # For a beat, and for a bar line.
        [0.45, 0.3],  # Many notes
        [1.2, 0.8],  # A long note
        [0.0, -0.2],  # A long wait for the next stroke
        [0.6, 0.4],  # A bass below its neighbours
        [0.3, 0.6],  # A change of harmony
        [0.2, 0.1],  # A loud note
    ]
)


class Strokes(NamedTuple):
    """Chords and single notes: their `times` in seconds, and their accents, which are near 1."""

    times: Table
    beat_accents: Table
    bar_accents: Table


def chord_starts(onsets: Table) -> NDArray[np.intp]:
    """The index of the first note of each chord, among sorted onsets."""
    return np.flatnonzero(np.diff(onsets, prepend=-np.inf) > TOGETHER)


def strokes_of(notes: Table) -> Strokes:
    """Takes a note table that is sorted by onset and not empty."""
    times, cues = _cues(notes)
    cues = np.tanh((cues - cues.mean(axis=0)) / (cues.std(axis=0) + 0.2))
    return Strokes(times, *np.exp(cues @ CUE_WEIGHTS).T)


def _cues(notes: Table) -> tuple[Table, Table]:
    """The time of each stroke, and its cues in the order of `CUE_WEIGHTS`."""
    onsets, offsets, pitches, velocities = notes.T
    starts = chord_starts(onsets)
    sizes = np.diff(starts, append=len(notes))
    times = np.add.reduceat(onsets, starts) / sizes
    lengths = np.clip(offsets - onsets, 0.05, 2)
    gaps = np.diff(times, append=np.inf).clip(max=2)
    bass = np.minimum.reduceat(pitches, starts)
    neighbours = np.pad(bass, 1, mode="edge")
    cues = (
        np.log(sizes),
        np.log(np.maximum.reduceat(lengths, starts)),
        np.log(gaps),
        ((neighbours[:-2] + neighbours[2:]) / 2 - bass) / 12,
        3 * _change_of_harmony(onsets, pitches, lengths, starts),
        np.maximum.reduceat(velocities, starts) / 32,
    )
    return times, np.column_stack(cues)


def _change_of_harmony(
    onsets: Table, pitches: Table, lengths: Table, starts: NDArray[np.intp]
) -> Table:
    """The cosine distance between the pitch classes struck just before and just after."""
    struck = np.zeros((len(onsets) + 1, 12))
    struck[np.arange(len(onsets)) + 1, pitches.astype(int) % 12] = np.sqrt(lengths)
    struck = struck.cumsum(axis=0)
    first = np.searchsorted(onsets, onsets[starts] - CONTEXT)
    last = np.searchsorted(onsets, onsets[starts] + CONTEXT)
    before, after = struck[starts] - struck[first], struck[last] - struck[starts]
    norms = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return np.asarray(1 - (before * after).sum(axis=1) / (norms + 1e-9))
