"""The choices that turn a performance into notation: key, spelling, staves and note values."""

import sys
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amtzoo.notes import Performance, Table
from amtzoo.rhythm import Grid, Metre
from amtzoo.rhythm.paths import best_path
from amtzoo.rhythm.quantising import TICKS, Ticks, snap

PROFILES = {
    "major": np.array([5, 2, 3.5, 2, 4.5, 4, 2, 4.5, 2, 3.5, 1.5, 4]),
    "minor": np.array([5, 2, 3.5, 4.5, 2, 4, 2, 4.5, 3.5, 2, 1.5, 4]),
}
"""How well each semitone above the tonic suits a key (Temperley 1999)."""
CLEFS = {"treble": (60, 81), "bass": (40, 60)}
"""The pitches that each clef shows with one ledger line at most."""
MIDDLE_C = 60
SPLITS = np.arange(48, 73)
REACH = 12
LEGATO = 0.6
"""A note that fills this share of the time to the next one is written up to it."""
VALUES = (192, 144, 96, 72, 48, 36, 32, 24, 18, 16, 12, 9, 8, 6, 4, 3)
"""The ticks that one symbol can last. Those that 3 does not divide are triplets."""


class Key(NamedTuple):
    sharps: int
    """Flats count as negative."""
    mode: str

    def spell(self, pitch: int) -> tuple[str, int, int]:
        """Letter, alteration in semitones, and octave: the name closest to the key, in fifths."""
        flattest = self.sharps - (3 if self.mode == "major" else 2)
        fifths = flattest + (7 * pitch - flattest) % 12
        alteration, letter = divmod(fifths + 1, 7)
        return "FCGDAEB"[letter], alteration, (pitch - alteration) // 12 - 1


class Chord(NamedTuple):
    """Times are ticks from the first bar line. With no pitches, it is a rest."""

    start: int
    end: int
    pitches: tuple[int, ...] = ()


class Staff(NamedTuple):
    clef: str
    chords: list[Chord]


def find_key(notes: Table) -> Key:
    if not len(notes):
        return Key(0, "major")
    weights = np.sqrt(np.minimum(notes[:, 1] - notes[:, 0], 2))
    classes = notes[:, 2].astype(int) % 12
    heard = np.sqrt(np.bincount(classes, weights, 12) / weights.sum())
    last = notes[notes[:, 0] > notes[-1, 0] - 0.1, 2].min() % 12

    def fit(key: Key) -> float:
        tonic = (7 * key.sharps + (9 if key.mode == "minor" else 0)) % 12
        profile = np.roll(PROFILES[key.mode], tonic)
        return float(heard @ profile + 0.05 * (tonic == last) - 0.01 * abs(key.sharps))

    return max((Key(sharps, mode) for sharps in range(-6, 7) for mode in PROFILES), key=fit)


def staves_of(performance: Performance, grid: Grid) -> list[Staff]:
    """Two staves for a piano, or for anything else whose chords overflow one."""
    notes = performance.note_table()
    starts, ends = snap(notes, grid)
    pitches = notes[:, 2].astype(np.int64)
    if len(notes) and (performance.pedals or _overflows(starts, ends, pitches)):
        upper = _right_hand(starts, ends, pitches)
        hands = {"treble": upper, "bass": ~upper}
        return [
            Staff(clef, _chords(starts[own], ends[own], pitches[own], grid.metre))
            for clef, own in hands.items()
        ]
    clef = min(CLEFS, key=lambda name: _outside(pitches, name).sum())
    return [Staff(clef, _chords(starts, ends, pitches, grid.metre))]


def written_values(chord: Chord, metre: Metre) -> Iterator[Chord]:
    """`chord` as tied notes or as rests, cut so that bar lines and beats stay in view."""
    bar, start = round(metre.bar * TICKS), chord.start
    while start < chord.end:
        room = min(chord.end - start, bar - start % bar)
        reads_well = _note_reads_well if chord.pitches else _rest_reads_well
        fitting = (value for value in (bar, *VALUES) if value <= room)
        length = next(
            (value for value in fitting if reads_well(start % bar, value, room, metre)), room
        )
        yield Chord(start, start + length, chord.pitches)
        start += length


def _note_reads_well(place: int, value: int, room: int, metre: Metre) -> bool:
    """`place` counts from the bar line, and `room` is what is left of the note in this bar."""
    beat = round(metre.beat * TICKS)
    if value not in VALUES:
        return False
    if value <= beat - place % beat:
        # A plain value leaves a plain remainder, and a triplet a triplet.
        span = min(room, beat - place % beat)
        return value == span or (value % 3 == 0) == (span % 3 == 0)
    if place % beat == 0:
        return value % beat == 0 or (value == room and not metre.compound)
    # Short, long, short across two beats is the one syncopation that needs no tie.
    return not metre.compound and value == room == beat and place % (2 * beat) == beat // 2


def _rest_reads_well(place: int, value: int, room: int, metre: Metre) -> bool:
    bar, beat = round(metre.bar * TICKS), round(metre.beat * TICKS)
    if value >= beat:
        return value % beat == 0 and place % value == 0 and bar % value == 0
    return (
        value in VALUES
        and beat % value == 0
        and place % value == 0
        and _note_reads_well(place, value, room, metre)
    )


def _outside(pitches: Ticks, clef: str) -> Ticks:
    return np.asarray(np.abs(pitches - pitches.clip(*CLEFS[clef])))


def _overflows(starts: Ticks, ends: Ticks, pitches: Ticks) -> bool:
    """Whether notes often sound together, and reach both below G3 and above F sharp 4."""
    held = np.maximum.accumulate((starts + ends) // 2)[:-1] > starts[1:]
    low, high = (pitches < 55).mean(), (pitches > 66).mean()
    return bool(held.sum() > 0.15 * len(starts) and min(low, high) > 0.03)


def _right_hand(starts: Ticks, ends: Ticks, pitches: Ticks) -> NDArray[np.bool_]:
    """Parts the hands at a pitch that stays near middle C and moves little.

    It costs to stretch a hand, to crowd the thumbs, to cut a held note short (in the tune above
    all), and to leave one hand idle while the other spans more than a fifth.
    """
    moments, rows = np.unique(starts, return_inverse=True)
    struck, held = np.zeros((2, len(moments), 128), np.bool_)
    struck[rows, pitches] = True
    for row, last, pitch in zip(rows, np.searchsorted(moments, ends), pitches, strict=True):
        held[row + 1 : last, pitch] = True

    def by_hand(keys: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Shape (2, moments, splits): whether any of `keys` falls to each hand."""
        below = keys.cumsum(axis=1, dtype=np.uint8)
        return np.array([below[:, SPLITS - 1] > 0, below[:, SPLITS - 1] < below[:, -1:]])

    sounding, numbers = struck | held, np.arange(128, dtype=np.int16)
    below = np.maximum.accumulate(np.where(sounding, numbers, -128), axis=1)
    above = np.minimum.accumulate(np.where(sounding, numbers, 255)[:, ::-1], axis=1)[:, ::-1]
    left_thumb, right_thumb = below[:, SPLITS - 1], above[:, SPLITS]
    stretch = (left_thumb - above[:, :1] - REACH).clip(min=0)
    stretch += (below[:, -1:] - right_thumb - REACH).clip(min=0)
    crowding = (5 - (right_thumb - left_thumb)).clip(min=0)
    cuts = (by_hand(struck) & by_hand(held)) * np.array([0.3, 1])[:, None, None]
    idle = (below[:, -1:] - above[:, :1] > 7) & ~by_hand(sounding).all(axis=0)
    costs = stretch + 0.3 * crowding + cuts.sum(axis=0) + 0.7 * idle
    costs += 0.03 * np.abs(SPLITS - MIDDLE_C)
    splits = SPLITS[best_path(-costs, 0.2 * np.abs(SPLITS[:, None] - SPLITS))]
    return np.asarray(pitches >= splits[rows])


def _chords(starts: Ticks, ends: Ticks, pitches: Ticks, metre: Metre) -> list[Chord]:
    """One voice: a chord lasts until the next at most, and a short gap is no rest."""
    notes = sorted(zip(starts.tolist(), pitches.tolist(), ends.tolist(), strict=True))
    groups = [(start, list(group)) for start, group in groupby(notes, lambda note: note[0])]
    beat, chords = round(metre.beat * TICKS), []
    for (start, group), (following, _) in pairwise([*groups, (sys.maxsize, [])]):
        end = max(end for _, _, end in group)
        if end - start >= LEGATO * (following - start) and following - end <= beat:
            end = following
        elif end - start < beat or -end % beat <= beat / 2:
            end += -end % beat
        chords.append(Chord(start, min(end, following), tuple(sorted({p for _, p, _ in group}))))
    return chords
