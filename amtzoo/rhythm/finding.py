"""From notes to a grid: each passage is tracked alone, and silence is filled with even beats."""

import numpy as np

from amtzoo.notes import Table
from amtzoo.rhythm.accents import Strokes, strokes_of
from amtzoo.rhythm.bars import find_metre, first_downbeat
from amtzoo.rhythm.beats import track_beats
from amtzoo.rhythm.grid import PLAIN_TEMPO, THIRTY_SECOND, Grid, Metre

PAUSE = 6.0
"""Seconds with no onset, after which the music may go on in any tempo."""
FEWEST_STROKES, FEWEST_BEATS = 4, 3
STEADY = 0.02
"""Seconds by which beats may stray from one tempo, as a root mean square."""


def find_grid(
    notes: Table,
    metre: Metre | None = None,
    tempo: float | None = None,
    upbeat: float | None = None,
) -> Grid:
    """The grid that a sorted note table was played to.

    `tempo` says roughly where to look. `upbeat` counts quarter notes from the first note to the
    first bar line.
    """
    seconds = notes[:, 1].max(initial=0)
    period = 60 / tempo * (metre or Metre()).beat if tempo else None
    tracked = [(strokes, track_beats(strokes, metre, period)) for strokes in _passages(notes)]
    passages = [(strokes, beats) for strokes, beats in tracked if len(beats) >= FEWEST_BEATS]
    if not passages:
        return Grid.steady(tempo or PLAIN_TEMPO, metre or Metre(), seconds)
    if not metre:
        metre = find_metre(*max(passages, key=lambda each: len(each[1])), may_be_compound=not tempo)

    leads = [first_downbeat(strokes, beats, metre) for strokes, beats in passages]
    if upbeat is not None:
        strokes, beats = passages[0]
        leads[0] = round(upbeat / metre.beat - (beats[0] - strokes.times[0]) / _period(beats))
    return _joined([beats for _, beats in passages], leads, metre, float(seconds))


def _joined(passages: list[Table], leads: list[int], metre: Metre, seconds: float) -> Grid:
    """One grid through each passage's beats, of which `leads` come before its first bar line."""
    times, quarters, opening = [0.0], [0.0], 0.0
    for number, (beats, lead) in enumerate(zip(passages, leads, strict=True)):
        knots, counts = _knots(beats)
        start = quarters[-1] + metre.beat * (knots[0] - times[-1]) / _period(beats)
        if number == 0:
            step = metre.beat if start > 0.75 * metre.beat else THIRTY_SECOND
            start = step * round(start / step)
            opening = (start + metre.beat * lead) % metre.bar
        else:  # The pause is stretched or squeezed until the bar lines on both sides agree.
            in_step = opening - metre.beat * lead
            start = in_step + metre.bar * round((start - in_step) / metre.bar)
            start += metre.bar if start <= quarters[-1] else 0
        first = 1 if start == 0 else 0  # Music that starts at once takes the knot at 0 s.
        times += knots[first:].tolist()
        quarters += (start + metre.beat * counts[first:]).tolist()
    # A take that was played to a click needs no tempo of its own for the silence before it.
    if len(times) == 3 and abs(times[1] - times[2] * quarters[1] / quarters[2]) < STEADY:
        del times[1], quarters[1]
    return Grid(np.array(times), np.array(quarters), metre, float(opening), seconds)


def _period(beats: Table) -> float:
    return float(np.median(np.diff(beats)))


def _passages(notes: Table) -> list[Strokes]:
    runs = np.split(notes, np.flatnonzero(np.diff(notes[:, 0]) > PAUSE) + 1)
    passages = (strokes_of(run) for run in runs if len(run) >= FEWEST_STROKES)
    return [strokes for strokes in passages if len(strokes.times) >= FEWEST_STROKES]


def _knots(beats: Table) -> tuple[Table, Table]:
    """The times where the tempo changes, and the beats counted up to each."""
    counts = np.arange(len(beats), dtype=np.float64)
    even = np.polyval(np.polyfit(counts, beats, 1), counts)
    if np.std(beats - even) < STEADY:
        return even[[0, -1]].clip(min=0), counts[[0, -1]]
    return beats, counts
