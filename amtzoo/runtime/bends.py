"""Following a note's pitch through the audio, by the strength of its first partials."""

from collections import deque
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from amtzoo.audio import Samples
from amtzoo.notes import Bend, Note, pitch_to_hz

HOP_SECONDS = 0.02
SPACING = 0.1
CANDIDATES = np.arange(-13, 14) * SPACING
"""Semitones from the note's own pitch."""
PARTIALS = 5
LEAP = 0.5
"""Semitones. A peak this far from the frame before counts for less, so neighbours do not win."""
STEADY = 0.1
"""Semitones. A note that hardly strays further is in tune, and gets no bends."""


class Bender:
    """Holds the audio that unfinished notes may still need."""

    def __init__(self, rate: float, tuning: float) -> None:
        self._rate, self._tuning = rate, tuning
        self._blocks: deque[tuple[int, Samples]] = deque()
        self._heard = 0

    def hear(self, samples: Samples) -> None:
        self._blocks.append((self._heard, samples))
        self._heard += len(samples)

    def forget(self, before: float) -> None:
        """Let go of the audio up to `before` seconds."""
        while len(self._blocks) > 1 and self._blocks[1][0] < before * self._rate:
            self._blocks.popleft()

    def bend(self, note: Note) -> Note:
        first, last = round(note.onset * self._rate), round(note.offset * self._rate)
        pieces = [block[max(first - at, 0) : last - at] for at, block in self._blocks if at < last]
        bends = _measure(np.concatenate(pieces), self._rate, note.pitch, self._tuning)
        return replace(note, bends=bends)


def _measure(samples: Samples, rate: float, pitch: int, tuning: float) -> tuple[Bend, ...]:
    """The course of the pitch over one note's own samples."""
    probes, hop = _probes(pitch, rate, tuning), round(HOP_SECONDS * rate)
    if len(samples) < len(probes) + hop or not probes.size:
        return ()
    frames = np.ascontiguousarray(sliding_window_view(samples, len(probes))[::hop])
    partials = np.abs((frames @ probes).view(np.complex64))
    course = _follow(partials.reshape(len(frames), -1, len(CANDIDATES)).sum(axis=1))
    strays = np.abs(course)
    # A slide at one end counts, however long the rest of the note holds still.
    if np.quantile(strays, 0.9) < STEADY and np.count_nonzero(strays > 2 * STEADY) < 3:
        return ()
    times = (np.arange(len(course)) * hop + len(probes) / 2) / rate
    times[0] = 0
    return tuple(map(Bend, times.round(4).tolist(), course.round(2).tolist()))


@lru_cache(maxsize=32)
def _probes(pitch: int, rate: float, tuning: float) -> NDArray[np.float32]:
    """Windowed cosines and sines, of shape (samples, partials * candidates * 2)."""
    hertz = pitch_to_hz(pitch + CANDIDATES) * tuning / 440
    period = 1 / hertz.mean()
    # Short enough to follow vibrato, and long enough to keep the partials apart.
    length = round(rate * max(5 * period, min(32 * period, 0.064)))
    orders = np.arange(1, min(PARTIALS, int(rate / 2 / hertz[-1])) + 1)
    phases = np.outer(np.arange(length) / rate, np.outer(orders, hertz))
    waves = np.exp(2j * np.pi * phases) * np.hanning(length)[:, None]
    return waves.astype(np.complex64).view(np.float32)


def _follow(strengths: NDArray[np.float32]) -> NDArray[np.float64]:
    """A peak in each row of shape (frames, candidates), in semitones, each near the one before."""
    below, centre, above = strengths[:, :-2], strengths[:, 1:-1], strengths[:, 2:]
    peaks = centre * ((centre > below) & (centre >= above))
    vertices = (above - below) / np.maximum(2 * (2 * centre - below - above), 1e-12)
    course = [0.0]
    for heights, places in zip(peaks, CANDIDATES[1:-1] + SPACING * vertices, strict=True):
        scores = heights / (1 + ((places - course[-1]) / LEAP) ** 2)
        course.append(places[scores.argmax()] if scores.any() else course[-1])
    return np.array(course[1:])
