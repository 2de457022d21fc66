"""Old tunes, played a little unevenly."""

from fractions import Fraction
from itertools import accumulate

import numpy as np
from hypothesis import strategies as st
from pretty_midi import note_name_to_number

from amtzoo import Note

TWINKLE = (
    "C4 C4 G4 G4 A4 A4 G4:2 F4 F4 E4 E4 D4 D4 C4:2 G4 G4 F4 F4 E4 E4 D4:2 G4 G4 F4 F4 E4 E4 "
    "D4:2 C4 C4 G4 G4 A4 A4 G4:2 F4 F4 E4 E4 D4 D4 C4:2"
)
ODE = (
    "F#4 F#4 G4 A4 A4 G4 F#4 E4 D4 D4 E4 F#4 F#4:3/2 E4:1/2 E4:2 F#4 F#4 G4 A4 A4 G4 F#4 E4 D4 "
    "D4 E4 F#4 E4:3/2 D4:1/2 D4:2"
)
BIRTHDAY = (
    "C4:3/4 C4:1/4 D4 C4 F4 E4:2 C4:3/4 C4:1/4 D4 C4 G4 F4:2 C4:3/4 C4:1/4 C5 A4 F4 E4 D4 "
    "Bb4:3/4 Bb4:1/4 A4 F4 G4 F4:3"
)
ROW = (
    "C4:3/2 C4:3/2 C4 D4:1/2 E4:3/2 E4 D4:1/2 E4 F4:1/2 G4:3 C5:1/2 C5:1/2 C5:1/2 G4:1/2 G4:1/2"
    " G4:1/2 E4:1/2 E4:1/2 E4:1/2 C4:1/2 C4:1/2 C4:1/2 G4 F4:1/2 E4 D4:1/2 C4:3"
)
MINUET = (
    "D5 G4:1/2 A4:1/2 B4:1/2 C5:1/2 D5 G4 G4 E5 C5:1/2 D5:1/2 E5:1/2 F#5:1/2 G5 G4 G4 C5 D5:1/2"
    " C5:1/2 B4:1/2 A4:1/2 B4 C5:1/2 B4:1/2 A4:1/2 G4:1/2 A4 B4:1/2 A4:1/2 G4:1/2 F#4:1/2 G4:3"
)
MINUET_BASS = "G3+B3:2 A3 B3:3 C4:3 B3:3 A3:3 G3:3 C4 D4 D3 G2+G3:3"

loose_notes = st.lists(
    st.tuples(st.floats(0, 0.7) | st.just(7), st.floats(0.01, 3), st.integers(21, 108)),
    min_size=8,
    max_size=30,
).map(
    lambda rows: [
        Note(onset, onset + length, pitch, 80)
        for onset, (_, length, pitch) in zip(accumulate(r[0] for r in rows), rows, strict=True)
    ]
)
"""Notes in no rhythm at all."""


def written(tune):
    """Rows of (start, length, pitches) in quarter notes. "C4+E4:2" is a chord, and "-" a rest."""
    rows, now = [], Fraction(0)
    for word in tune.split():
        names, _, length = word.partition(":")
        if names != "-":
            pitches = [note_name_to_number(name) for name in names.split("+")]
            rows.append((now, Fraction(length or 1), pitches))
        now += Fraction(length or 1)
    return rows


def play(*parts, tempo=100, start=0.7, drift=0.0, jitter=0.008, legato=0.88):
    """The notes of `parts`. The beat lengthens by the share `drift` over 30 quarter notes."""
    rng = np.random.default_rng(0)

    def seconds(quarters):
        return start + 60 / tempo * float(quarters + drift * quarters**2 / 60)

    return [
        Note(abs(seconds(at) + rng.normal(0, jitter)), seconds(at + legato * length), pitch, 80)
        for part in parts
        for at, length, pitches in written(part)
        for pitch in pitches
    ]
