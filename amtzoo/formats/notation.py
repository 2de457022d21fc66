"""The choices that turn a performance into notation: key, spelling, staves and note values."""

from collections.abc import Iterator
from itertools import groupby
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
PLAIN_VALUES = (96, 72, 48, 36, 24, 18, 12, 9, 6, 3)
TRIPLET_VALUES = (16, 8, 4)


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
    bar, beat = round(metre.bar * TICKS), round(metre.beat * TICKS)
    start = chord.start
    while start < chord.end:
        room = min(chord.end - start, bar - start % bar)
        length = next(_values(start % bar, room, bar, beat, metre, rest=not chord.pitches))
        yield Chord(start, start + length, chord.pitches)
        start += length


def _values(place: int, room: int, bar: int, beat: int, metre: Metre, rest: bool) -> Iterator[int]:
    """The lengths that may be written at `place` in a bar, the longest first."""
    within, to_beat = place % beat, beat - place % beat
    if rest and room == bar:
        yield bar
    if within % 3 or (room < to_beat and room % 3):
        yield from (value for value in (12, *TRIPLET_VALUES) if value == min(room, to_beat))
        yield from (value for value in TRIPLET_VALUES if value <= min(room, to_beat))
    for value in PLAIN_VALUES:
        if value > room:
            continue
        if value <= to_beat:
            if not rest or (within % value == 0 and (value % 9 or metre.compound)):
                yield value
        elif within == 0 and (room == value or value % beat == 0):
            whole_beats = value % beat == 0
            if rest:
                if whole_beats and place % value == 0 and bar % value == 0:
                    yield value
            elif whole_beats or not metre.compound:
                yield value
        elif (
            not rest
            and not metre.compound
            and room == value == beat
            and place % (2 * beat) == beat // 2
        ):
            yield value  # Quaver, crotchet, quaver: the one syncopation that needs no tie.
    yield min(room, to_beat)


def _outside(pitches: Ticks, clef: str) -> Ticks:
    return np.abs(pitches - pitches.clip(*CLEFS[clef]))


def _overflows(starts: Ticks, ends: Ticks, pitches: Ticks) -> bool:
    """Whether notes often sound together, and reach too low for one clef and too high for the other."""
    held = np.maximum.accumulate((starts + ends) // 2)[:-1] > starts[1:]
    low, high = (pitches < 55).mean(), (pitches > 66).mean()
    return bool(held.sum() > 0.15 * len(starts) and min(low, high) > 0.03)


def _right_hand(starts: Ticks, ends: Ticks, pitches: Ticks) -> NDArray[np.bool_]:
    """Parts the hands at a pitch that moves little, falls in a gap and leaves each in reach."""
    moments, rows = np.unique(starts, return_inverse=True)
    sounding = np.zeros((len(moments), 128), np.bool_)
    for first, last, pitch in zip(rows, np.searchsorted(moments, ends), pitches, strict=True):
        sounding[first:last, pitch] = True
    keys = np.arange(128, dtype=np.int16)
    below = np.maximum.accumulate(np.where(sounding, keys, -128), axis=1)
    above = np.minimum.accumulate(np.where(sounding, keys, 255)[:, ::-1], axis=1)[:, ::-1]
    thumb_left, thumb_right = below[:, SPLITS - 1], above[:, SPLITS]
    stretch = (thumb_left - above[:, :1] - REACH).clip(min=0)
    stretch += (below[:, -1:] - thumb_right - REACH).clip(min=0)
    crowding = (5 - (thumb_right - thumb_left)).clip(min=0)
    costs = stretch + 0.3 * crowding + 0.03 * np.abs(SPLITS - MIDDLE_C)
    splits = SPLITS[best_path(-costs, 0.2 * np.abs(SPLITS[:, None] - SPLITS))]
    return np.asarray(pitches >= splits[rows])


def _chords(starts: Ticks, ends: Ticks, pitches: Ticks, metre: Metre) -> list[Chord]:
    """One voice: a chord lasts until the next at most, and a short gap is no rest."""
    notes = sorted(zip(starts.tolist(), pitches.tolist(), ends.tolist(), strict=True))
    groups = [(start, list(group)) for start, group in groupby(notes, lambda note: note[0])]
    beat, chords = round(metre.beat * TICKS), []
    for number, (start, group) in enumerate(groups, 1):
        end = max(end for _, _, end in group)
        following = groups[number][0] if number < len(groups) else None
        next_beat = -(-end // beat) * beat
        if (
            following is not None
            and end - start >= LEGATO * (following - start) >= 0
            and following - end <= beat
        ):
            end = following
        elif end - start < beat or next_beat - end <= beat / 2:
            end = next_beat
        end = end if following is None else min(end, following)
        chords.append(Chord(start, end, tuple(sorted({pitch for _, pitch, _ in group}))))
    return chords
