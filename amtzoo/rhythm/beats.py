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
WINDOWS_AT_ONCE = 32
USUAL_PERIOD = 60
OCTAVES = np.arange(-45, 52) / 36
"""The periods that are tried, around the likeliest: 38 to 238 beats a minute, with no hint."""
USUAL_PULL, HINTED_PULL = 0.3, 20.0
"""What it costs to be an octave away from the usual period, or from one that the user gave."""
TEMPO_CHANGE_COST = 3.0
TIGHTNESS = 200.0
ON_THE_BEAT = 0.05
SLOW = 0.85
"""Both in seconds."""


def track_beats(strokes: Strokes, metre: Metre | None = None, period: float | None = None) -> Table:
    """Beat times in seconds, from the first stroke to the last. `period` is a hint, in seconds."""
    origin = strokes.times[0]
    envelope = _envelope(strokes.times - origin, strokes.beat_accents)
    periods = _periods(envelope, metre, period)
    if not period and not (metre and metre.compound) and _too_slow(strokes.times, periods):
        periods /= 2
    beats = origin + _chain(envelope, periods) / RATE
    # Frames are coarse, so a beat moves to the stroke that marks it.
    marks = strokes.times[np.searchsorted((strokes.times[1:] + strokes.times[:-1]) / 2, beats)]
    return np.unique(np.where(np.abs(marks - beats) < ON_THE_BEAT, marks, beats))


def _envelope(times: Table, accents: Table) -> Table:
    pulses = np.bincount(np.round(times * RATE).astype(int), accents / accents.mean())
    bell = np.exp(-0.5 * (np.arange(-10, 11) / BLUR) ** 2)
    return np.asarray(np.convolve(pulses, bell)[10:-10], np.float64)


def _periods(envelope: Table, metre: Metre | None, hint: float | None) -> Table:
    """The length of a beat at each frame."""
    likely, pull = (hint * RATE, HINTED_PULL) if hint else (USUAL_PERIOD, USUAL_PULL)
    periods = likely * 2**OCTAVES
    padded = np.pad(envelope - envelope.mean(), WINDOW // 2)
    windows = sliding_window_view(padded, WINDOW)[::HOP]
    firsts = range(0, len(windows), WINDOWS_AT_ONCE)
    scores = np.vstack([_fit(windows[i : i + WINDOWS_AT_ONCE], periods, metre) for i in firsts])
    changes = TEMPO_CHANGE_COST * np.abs(OCTAVES[:, None] - OCTAVES)
    path = best_path(scores - pull * OCTAVES**2, changes)
    return np.interp(np.arange(len(envelope)), HOP * np.arange(len(path)), periods[path])


def _fit(windows: Table, periods: Table, metre: Metre | None) -> Table:
    """How well each period suits each window of the envelope, shape (windows, periods)."""
    echoes = np.fft.irfft(np.abs(np.fft.rfft(windows * np.hanning(WINDOW), 2048)) ** 2)
    echoes /= echoes[:, :1] + 1e-9

    def echo(beats: float) -> Table:
        return echoes[:, np.round(beats * periods).astype(int).clip(max=WINDOW)]

    # A beat recurs, divides in two or three, and groups into bars.
    halves, thirds = echo(1 / 2), np.minimum(echo(1 / 3), echo(2 / 3))
    parts = (thirds if metre.compound else halves) if metre else np.maximum(halves, thirds)
    twos, threes = echo(2) + echo(4) / 2, echo(3) + echo(2) / 2
    bars = (threes if metre.beats % 3 == 0 else twos) if metre else np.maximum(twos, threes)
    return np.asarray(echo(1) + parts + bars)


def _too_slow(times: Table, periods: Table) -> bool:
    """Whether a plain tune in quarter notes was taken for eighths at half the tempo."""
    period = np.median(periods) / RATE
    gaps = np.diff(times) / period
    return bool(period > SLOW and (abs(gaps - 0.5) < 0.08).mean() > 0.4 and gaps.mean() > 0.45)


def _chain(envelope: Table, periods: Table) -> NDArray[np.intp]:
    """The frames that collect the most accent while they stay about a period apart."""
    margin = int(2 * periods.max())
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
    last = max(len(envelope) - round(periods[-1]), 0)
    chain = [last + int(totals[margin + last :].argmax())]
    while sources[chain[-1]] >= 0:
        chain.append(sources[chain[-1]])
    return np.array(chain[::-1])
