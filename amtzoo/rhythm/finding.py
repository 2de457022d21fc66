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

    times, quarters, opening = [0.0], [0.0], 0.0
    for number, (strokes, beats) in enumerate(passages):
        beat = np.median(np.diff(beats))
        if number == 0 and upbeat is not None:
            lead = metre.beat * round(upbeat / metre.beat - (beats[0] - strokes.times[0]) / beat)
        else:
            lead = metre.beat * first_downbeat(strokes, beats, metre)
        knots, counts = _knots(beats)
        silence = metre.beat * (knots[0] - times[-1]) / beat
        if number == 0:
            step = metre.beat if silence > 0.75 * metre.beat else THIRTY_SECOND
            start = step * round(silence / step)
            opening = (start + lead) % metre.bar
        else:
            bars = round((quarters[-1] + silence + lead - opening) / metre.bar)
            start = opening + bars * metre.bar - lead
            start += metre.bar * (start <= quarters[-1])
        times += knots[start == 0 :].tolist()
        quarters += (start + metre.beat * counts[start == 0 :]).tolist()
    # A take that was played to a click needs no tempo of its own for the silence before it.
    if len(times) == 3 and abs(times[1] - times[2] * quarters[1] / quarters[2]) < STEADY:
        del times[1], quarters[1]
    return Grid(np.array(times), np.array(quarters), metre, opening, float(seconds))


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
