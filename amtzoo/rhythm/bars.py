"""How beats divide, and how they group into bars."""

import numpy as np

from amtzoo.notes import Table
from amtzoo.rhythm.accents import Strokes
from amtzoo.rhythm.grid import Metre

NEAR = 0.06
"""In beats."""
TRIPLE_MARGIN = 0.12
"""How much better bars of three must fit than bars of four. 9/8 is rare, and needs more."""
HALF_BAR_MARGIN = 1.5
OPENING_BONUS = 4
"""Music more often starts on a bar line than not. That counts as much as this many accents."""


def find_metre(strokes: Strokes, beats: Table, may_be_compound: bool = True) -> Metre:
    """4/4 unless the strokes speak for 3/4, 6/8 or 9/8. `beats` are times in seconds."""
    places = _places(strokes, beats)
    busyness = np.bincount((places[places >= 0] + NEAR).astype(int), minlength=len(beats))
    patterns = (_accents(strokes, beats), busyness.astype(np.float64))
    triple = sum(_recurrence(each, 3) - _recurrence(each, 4) for each in patterns)

    def struck(*parts: float) -> int:
        return int((np.abs(places[:, None] % 1 - parts) < NEAR).sum())

    thirds, halves = struck(1 / 3, 2 / 3), struck(1 / 2)
    if may_be_compound and thirds > 2 * halves + 0.15 * len(beats):
        return Metre(9 if triple > 3 * TRIPLE_MARGIN else 6, 8)
    return Metre(3 if triple > TRIPLE_MARGIN else 4, 4)


def first_downbeat(strokes: Strokes, beats: Table, metre: Metre) -> int:
    """How many of the `beats` come before the first bar line."""
    contrasts = _contrasts(_accents(strokes, beats), metre.beats)
    contrasts[0] += OPENING_BONUS / len(beats)
    best = int(contrasts.argmax())
    # Tunes put their long notes on the third beat as gladly as on the first.
    if metre.beats == 4 and best >= 2 and contrasts[best] - contrasts[best - 2] < HALF_BAR_MARGIN:
        return best - 2
    return best


def _places(strokes: Strokes, beats: Table) -> Table:
    return np.interp(strokes.times, beats, np.arange(len(beats)), left=-0.5, right=-0.5)


def _accents(strokes: Strokes, beats: Table) -> Table:
    """The accent on each beat, as a share of their mean."""
    places = _places(strokes, beats)
    on = np.abs(places - places.round()) < 2 * NEAR
    accents = np.bincount(places[on].round().astype(int), strokes.bar_accents[on], len(beats))
    return np.asarray(accents / (accents.mean() or 1))


def _recurrence(values: Table, count: int) -> float:
    """How alike beats are that lie one or two bars of `count` apart, as a correlation."""
    centred = values - values.mean()
    echo = sum(centred[lag:] @ centred[:-lag] for lag in (count, 2 * count))
    return float(echo / (2 * centred @ centred + 1))


def _contrasts(accents: Table, count: int) -> Table:
    """How far each beat of a bar of `count` stands above the mean."""
    place = np.arange(len(accents)) % count
    return np.bincount(place, accents - 1, count) / (np.bincount(place, minlength=count) + 1)
