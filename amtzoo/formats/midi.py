"""Standard MIDI files."""

import io
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from amtzoo.errors import DataError
from amtzoo.notes import Note, Pedal, Performance, next_strikes

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI

SUSTAIN = 64
PLAIN_VELOCITY = 64
BEATS_PER_SECOND = 2
TICKS_PER_BEAT = 480
MAX_TICKS = 9_900_000
"""pretty_midi reads no further, so a performance of over 171 minutes gets coarser ticks."""


def to_pretty_midi(performance: Performance) -> "PrettyMIDI":
    import pretty_midi

    table, pedals = performance.note_table(), performance.pedal_table()
    beats = BEATS_PER_SECOND * max(table[:, 1].max(initial=1), pedals.max(initial=1))
    resolution = min(TICKS_PER_BEAT, int(MAX_TICKS / beats))
    tick = 1 / (BEATS_PER_SECOND * resolution)
    table[:, :2] = np.round(table[:, :2] / tick)
    # A note that is shorter than a tick, or overlaps the next on its key, would hang or cut it.
    ends = np.minimum(np.maximum(table[:, 1], table[:, 0] + 1), next_strikes(table))

    track = pretty_midi.Instrument(program=0)
    track.notes = [
        pretty_midi.Note(int(velocity) or PLAIN_VELOCITY, int(pitch), start * tick, end * tick)
        for (start, _, pitch, velocity), end in zip(table.tolist(), ends.tolist(), strict=True)
        if end > start
    ]
    track.control_changes = [
        pretty_midi.ControlChange(SUSTAIN, value, time)
        for pedal in performance.pedals
        for value, time in ((127, pedal.onset), (0, max(pedal.offset, pedal.onset + tick)))
    ]
    midi = pretty_midi.PrettyMIDI(resolution=resolution, initial_tempo=60 * BEATS_PER_SECOND)
    midi.instruments.append(track)
    return midi


def encode(performance: Performance) -> bytes:
    buffer = io.BytesIO()
    to_pretty_midi(performance).write(buffer)
    return buffer.getvalue()


def decode(content: bytes) -> Performance:
    """Every track but the drums, as one performance."""
    import pretty_midi

    try:
        with warnings.catch_warnings(action="ignore"):
            midi = pretty_midi.PrettyMIDI(io.BytesIO(content))
    except Exception as error:  # The parser raises half a dozen built-in types.
        raise DataError(f"it is not a whole MIDI file ({error or 'it ends early'})") from error
    tracks = [track for track in midi.instruments if not track.is_drum]
    notes = [
        Note(float(note.start), float(note.end), int(note.pitch), int(note.velocity))
        for track in tracks
        for note in track.notes
        if note.end > note.start
    ]
    moves = [
        (float(change.time), change.value)
        for track in tracks
        for change in track.control_changes
        if change.number == SUSTAIN
    ]
    moves.sort(key=lambda move: move[0])
    return Performance(notes, list(_presses(moves, float(midi.get_end_time()))))


def _presses(moves: Iterable[tuple[float, int]], end: float) -> Iterator[Pedal]:
    pressed = None
    for time, value in (*moves, (end, 0)):
        if value >= 64 and pressed is None:
            pressed = time
        elif value < 64 and pressed is not None:
            if time > pressed:
                yield Pedal(pressed, time)
            pressed = None
