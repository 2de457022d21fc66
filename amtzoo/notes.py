"""Notes and pedals as plain data, and the rule by which a pedal lengthens notes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from amtzoo.errors import DataError

LOWEST_PITCH = 21
KEYS = 88
UNKNOWN_VELOCITY = 0
"""The velocity of a label that states none. A model never gives it."""

Table = NDArray[np.float64]


class Bend(NamedTuple):
    """From `time` seconds after a note's onset, it sounds `semitones` above its pitch."""

    time: float
    semitones: float


@dataclass(frozen=True, order=True, slots=True)
class Note:
    """Times are in seconds, `pitch` is a MIDI number, and `confidence` runs from 0 to 1."""

    onset: float
    offset: float
    pitch: int
    velocity: int = UNKNOWN_VELOCITY
    confidence: float = 1.0
    bends: tuple[Bend, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        _check_span("note", self.onset, self.offset)
        if not (0 <= self.pitch <= 127 and 0 <= self.velocity <= 127):
            raise DataError(
                f"pitch {self.pitch} and velocity {self.velocity} must lie between 0 and 127"
            )


@dataclass(frozen=True, order=True, slots=True)
class NoteStart:
    """What is known of a note that still sounds."""

    onset: float
    pitch: int
    velocity: int
    confidence: float


@dataclass(frozen=True, order=True, slots=True)
class Pedal:
    """One press of the sustain pedal, in seconds."""

    onset: float
    offset: float

    def __post_init__(self) -> None:
        _check_span("pedal", self.onset, self.offset)


@dataclass(frozen=True)
class Performance:
    """Notes and pedals, each sorted by onset. Under a pedal, an offset is the key's release."""

    notes: Sequence[Note] = ()
    pedals: Sequence[Pedal] = ()
    program: int = field(default=0, kw_only=True)
    """The General MIDI instrument that plays them, counted from 0, which is the piano."""

    def __post_init__(self) -> None:
        if self.program not in range(128):
            raise DataError(f"a MIDI program is from 0 to 127, not {self.program}")
        object.__setattr__(self, "notes", sorted(self.notes, key=lambda n: (n.onset, n.pitch)))
        object.__setattr__(self, "pedals", sorted(self.pedals))

    def note_table(self) -> Table:
        """Shape (notes, 4): onset, offset, pitch, velocity."""
        rows = [(note.onset, note.offset, note.pitch, note.velocity) for note in self.notes]
        return np.array(rows, dtype=np.float64).reshape(-1, 4)

    def pedal_table(self) -> Table:
        """Shape (pedals, 2): onset, offset."""
        rows = [(pedal.onset, pedal.offset) for pedal in self.pedals]
        return np.array(rows, dtype=np.float64).reshape(-1, 2)

    def excerpt(self, start: float, end: float) -> "Performance":
        """What is played between two times, counted from `start`, by the rule of `cut`."""
        notes, pedals = self.note_table() - [start, start, 0, 0], self.pedal_table() - start
        return replace(cut(notes, pedals, end - start), program=self.program)

    def sustained(self) -> Self:
        """The same performance, with each note ending where its sound does."""
        if not self.pedals:
            return self
        ends = sounding_offsets(self.note_table(), self.pedal_table()).tolist()
        notes = [replace(note, offset=end) for note, end in zip(self.notes, ends, strict=True)]
        return replace(self, notes=notes)


def cut(notes: Table, pedals: Table, seconds: float) -> Performance:
    """The notes that start from 0 to `seconds`, and the pedals, all ending by then.

    A note that began earlier is left out, since it has no onset to be found.
    """
    played = [
        Note(onset, min(offset, seconds), int(pitch), int(velocity))
        for onset, offset, pitch, velocity in notes.tolist()
        if 0 <= onset < min(offset, seconds)
    ]
    presses = pedals.clip(0, seconds).tolist()
    return Performance(played, [Pedal(down, up) for down, up in presses if down < up])


def sounding_offsets(notes: Table, pedals: Table) -> Table:
    """A key released under the pedal sounds until the pedal lifts or the key is struck again.

    Takes a note table and a sorted pedal table, and gives one time for each note.
    """
    releases = notes[:, 1]
    latest_press = np.searchsorted(pedals[:, 0], releases, side="right")
    lifts = np.append(-np.inf, pedals[:, 1])[latest_press]
    ends: Table = np.maximum(releases, np.minimum(lifts, next_strikes(notes)))
    return ends


def next_strikes(notes: Table) -> Table:
    """When each note's key is next struck, in seconds; infinity if it never is."""
    order = np.lexsort((notes[:, 0], notes[:, 2]))
    same_key = np.diff(notes[order, 2]) == 0
    strikes = np.full(len(notes), np.inf)
    strikes[order[:-1][same_key]] = notes[order[1:][same_key], 0]
    return strikes


def pitch_to_hz(pitch: Table) -> Table:
    """MIDI numbers as frequencies, with A4 at 440 Hz."""
    return 440 * np.exp2((pitch - 69) / 12)


def _check_span(what: str, onset: float, offset: float) -> None:
    if not 0 <= onset < offset < math.inf:
        raise DataError(f"a {what} cannot run from {onset} s to {offset} s")
