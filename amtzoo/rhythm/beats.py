"""Beats from strokes: a tempo curve by autocorrelation, then dynamic programming (Ellis 2007)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from amtzoo.notes import Table
from amtzoo.rhythm.accents import Strokes
from amtzoo.rhythm.grid import Metre
from amtzoo.rhythm.paths import best_path

RATE = 100
"""Frames a second. Periods and lags below are in frames."""
BLUR = 2.5
WINDOW, HOP = 1200, 200
PERIODS = np.geomspace(25, 160, 96)
USUAL_PERIOD, USUAL_OCTAVES = 60, 0.3
EXPECTED_OCTAVES = 20
TEMPO_CHANGE_COST = 6.0
TIGHTNESS = 100.0
SUBDIVISION = 0.5
GROUPING = 1.0
STRETCHES = np.geomspace(0.75, 1.33, 41)
ON_THE_BEAT = 0.05


def track_beats(strokes: Strokes, metre: Metre | None = None, period: float | None = None) -> Table:
    """Beat times in seconds, from the first stroke to the last. `period` is a hint, in seconds."""
    origin = strokes.times[0]
    envelope = _envelope(strokes.times - origin, strokes.beat_accents)
    beats = origin + _chain(envelope, _periods(envelope, metre, period)) / RATE
    # Frames are coarse, so a beat moves to the stroke that marks it.
    marks = strokes.times[nearest(strokes.times, beats)]
    return np.where(np.abs(marks - beats) < ON_THE_BEAT, marks, beats)


def nearest(times: Table, targets: Table) -> NDArray[np.intp]:
    """For each target, the index of the closest of the sorted `times`."""
    return np.searchsorted((times[1:] + times[:-1]) / 2, targets)


def _envelope(times: Table, accents: Table) -> Table:
    pulses = np.bincount(np.round(times * RATE).astype(int), accents / accents.mean())
    bell = np.exp(-0.5 * (np.arange(-10, 11) / BLUR) ** 2)
    return np.convolve(pulses, bell)[10:-10]


def _periods(envelope: Table, metre: Metre | None, hint: float | None) -> Table:
    """The length of a beat at each frame."""
    padded = np.pad(envelope - envelope.mean(), WINDOW // 2)
    windows = sliding_window_view(padded, WINDOW)[::HOP] * np.hanning(WINDOW)
    echoes = np.fft.irfft(np.abs(np.fft.rfft(windows, 2048)) ** 2)
    echoes /= echoes[:, :1] + 1e-9

    def echo(beats: float) -> Table:
        return echoes[:, np.round(beats * PERIODS).astype(int)]

    # A beat recurs, divides in two or three, and groups into bars.
    scores = echo(1) + SUBDIVISION * np.maximum(echo(1 / 2), np.minimum(echo(1 / 3), echo(2 / 3)))
    scores += GROUPING * np.maximum(echo(2) + echo(4), echo(2) + echo(3))
    likely, firmness = (hint * RATE, EXPECTED_OCTAVES) if hint else (USUAL_PERIOD, USUAL_OCTAVES)
    octaves = np.log2(PERIODS / likely)
    path = best_path(
        scores - firmness * octaves**2, TEMPO_CHANGE_COST * np.abs(octaves[:, None] - octaves)
    )
    return np.interp(np.arange(len(envelope)), HOP * np.arange(len(path)), PERIODS[path])


def _chain(envelope: Table, periods: Table) -> NDArray[np.intp]:
    """The frames that collect the most accent while they stay about a period apart."""
    margin = int(2 * PERIODS[-1])
    totals, sources = np.zeros(margin + len(envelope)), np.zeros(len(envelope), np.intp)
    start = 0
    while start < len(envelope):
        period = periods[start]
        lags = np.arange(round(0.7 * period), round(1.5 * period))
        # No frame within the shortest lag depends on another, so they are settled together.
        frames = np.arange(start, min(start + lags[0], len(envelope)))
        options = totals[margin + frames[:, None] - lags] - TIGHTNESS * np.log(lags / period) ** 2
        sources[frames] = frames - lags[options.argmax(axis=1)]
        totals[margin + frames] = envelope[frames] + options.max(axis=1)
        start += lags[0]
    last = round(periods[-1])
    chain = [len(envelope) - last + int(totals[-last:].argmax())]
    while chain[-1] >= 0 and sources[chain[-1]] >= 0:
        chain.append(sources[chain[-1]])
    return np.array(chain[::-1])
