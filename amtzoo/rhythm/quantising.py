"""Moving notes onto the simplest division of each beat that explains them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from amtzoo.notes import Pedal, Performance, Table
from amtzoo.rhythm.accents import chord_starts
from amtzoo.rhythm.grid import THIRTY_SECOND, Grid

TICKS = 24
"""To a quarter note: enough for thirty-seconds and for triplets."""
SIMPLE_COSTS = {1: 0.0, 2: 1.0, 4: 2.5, 3: 4.5, 6: 9.0, 8: 10.0}
COMPOUND_COSTS = {1: 0.0, 3: 1.0, 6: 3.5, 12: 10.0}
"""The parts into which a beat may divide, and how much squared error each must save."""
TIMING = 0.03
"""How far a player strays, in seconds."""
SHORTEST_PART = 0.06
"""Seconds. Finer divisions of a beat would only write down the errors."""

Ticks = NDArray[np.int64]


def snap(notes: Table, grid: Grid) -> tuple[Ticks, Ticks]:
    """The onsets and offsets of a sorted note table, in ticks from the grid's first bar line."""
    if not len(notes):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    starts = chord_starts(notes[:, 0])
    sizes = np.diff(starts, append=len(notes))
    strokes = _in_beats(np.add.reduceat(notes[:, 0], starts) / sizes, grid)
    struck, parts = _divisions(strokes, grid)

    def parts_at(places: Table) -> Ticks:
        """A beat with nothing struck inside it may still end a note on its plainest division."""
        row = np.searchsorted(struck, np.floor(places)).clip(max=len(struck) - 1)
        found = np.where(struck[row] == np.floor(places), parts[row], 1)
        return np.where(found > 1, found, 3 if grid.metre.compound else 2)

    own = parts[np.searchsorted(struck, np.floor(strokes))]
    onsets = np.repeat(np.round(strokes * own) / own, sizes)
    ends = _in_beats(notes[:, 1], grid)
    # Players let go early more often than late.
    offsets = np.floor(ends * parts_at(ends) + 0.7) / parts_at(ends)
    offsets = np.maximum(offsets, onsets + 1 / parts_at(onsets))
    first, last = np.round(np.array([onsets, offsets]) * grid.metre.beat * TICKS).astype(np.int64)
    return first, last


def quantise(performance: Performance, grid: Grid) -> Performance:
    """The same notes on the grid, still in seconds. Pedals move with the notes around them."""
    played = performance.note_table()
    if not len(played):
        return performance
    quarters = np.array(snap(played, grid)) / TICKS + grid.opening
    quarters -= quarters[0].clip(max=0)  # The recording may start just after a beat.
    onsets, offsets = grid.to_seconds(quarters)
    notes = [
        replace(note, onset=onset, offset=offset)
        for note, onset, offset in zip(
            performance.notes, onsets.tolist(), offsets.tolist(), strict=True
        )
    ]
    presses = performance.pedal_table()
    presses += np.interp(presses, played[:, 0], onsets - played[:, 0])
    pedals = [Pedal(down, up) for down, up in presses.clip(min=0).tolist() if up > down]
    return Performance(notes, pedals, program=performance.program)


def _in_beats(seconds: Table, grid: Grid) -> Table:
    return (grid.to_quarters(seconds) - grid.opening) / grid.metre.beat


def _divisions(strokes: Table, grid: Grid) -> tuple[Table, Ticks]:
    """The beats that hold `strokes`, and the number of parts in each."""
    costs = COMPOUND_COSTS if grid.metre.compound else SIMPLE_COSTS
    options = np.array([parts for parts in costs if grid.metre.beat / parts >= THIRTY_SECOND])
    struck, rows = np.unique(np.floor(strokes), return_inverse=True)
    opens = grid.opening + grid.metre.beat * struck
    seconds = grid.to_seconds(opens + grid.metre.beat) - grid.to_seconds(opens)
    errors = strokes[:, None] - np.round(strokes[:, None] * options) / options
    totals = np.tile([costs[parts] for parts in options], (len(struck), 1))
    np.add.at(totals, rows, (errors * seconds[rows, None] / TIMING) ** 2)
    totals[:, 1:][seconds[:, None] / options[1:] < SHORTEST_PART] = np.inf
    return struck, options[totals.argmin(axis=1)]
