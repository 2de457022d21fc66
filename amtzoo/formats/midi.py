"""Standard MIDI files. The tempo map follows the beats, and notes keep their times in seconds."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import compress
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from amtzoo.errors import DataError
from amtzoo.formats.bends import MELODIC_CHANNELS, WHEEL_SETUP, share_channels, wheel
from amtzoo.formats.options import SaveOptions
from amtzoo.notes import Note, Pedal, Performance, Table, next_strikes, sounding_offsets
from amtzoo.rhythm import Grid
from amtzoo.rhythm.quantising import TICKS, quantise

if TYPE_CHECKING:
    from mido import MidiFile
    from pretty_midi import PrettyMIDI

SUSTAIN = 64
PLAIN_VELOCITY = 64
TICKS_PER_QUARTER = 1920
MAX_TICKS = 9_900_000
"""pretty_midi reads no further, so a long performance gets coarser ticks."""

Event = tuple[int, str, dict[str, Any]]
"""A tick, and the type and fields of the message that is sent then."""


def write(performance: Performance, file: BinaryIO, options: SaveOptions) -> None:
    _sequence(performance, options).save(file=file)


def to_pretty_midi(performance: Performance, options: SaveOptions | None = None) -> "PrettyMIDI":
    import pretty_midi

    midi = pretty_midi.PrettyMIDI(mido_object=_sequence(performance, options or SaveOptions()))
    midi.instruments = midi.instruments or [pretty_midi.Instrument(performance.program)]
    return midi


class _Clock:
    """A grid as a file can hold it, in whole ticks and whole microseconds to the quarter note."""

    def __init__(self, grid: Grid, seconds: float) -> None:
        finest = int(MAX_TICKS / float(grid.to_quarters(np.array(max(seconds, 1)))))
        if not finest:
            raise DataError(f"a MIDI file cannot last {seconds:.0f} s")
        self.resolution = min(TICKS_PER_QUARTER, finest - finest % TICKS or finest)
        self._ticks = np.round(grid.quarters * self.resolution)
        self._tempos = np.round(1e6 * np.diff(grid.times) / np.diff(grid.quarters))
        lengths = np.diff(self._ticks) * self._tempos / (1e6 * self.resolution)
        # Notes are placed by the rounded tempos, so that the rounding cannot add up.
        self.grid = replace(
            grid, times=np.append(0, lengths.cumsum()), quarters=self._ticks / self.resolution
        )

    def ticks(self, seconds: Table) -> Table:
        return np.round(self.grid.to_quarters(seconds) * self.resolution)

    def events(self) -> Iterator[Event]:
        """The tempo map and the metre. A short first bar brings the bar lines onto the music's."""
        grid = self.grid
        if grid.opening:
            share = Fraction(grid.opening / 4)
            unit = max(share.denominator, grid.metre.denominator)
            yield 0, "time_signature", {"numerator": int(share * unit), "denominator": unit}
        yield round(grid.opening * self.resolution), "time_signature", grid.metre._asdict()
        for tick, tempo in zip(self._ticks, self._tempos, strict=False):
            yield int(tick), "set_tempo", {"tempo": int(tempo)}


def _sequence(performance: Performance, options: SaveOptions) -> "MidiFile":
    import mido

    grid = options.clock(performance)
    ends = (event.offset for each in (performance.notes, performance.pedals) for event in each)
    clock = _Clock(grid, max(ends, default=0))
    if options.quantise:
        performance = quantise(performance, clock.grid)
    tracks = [
        _track(mido.MetaMessage, clock.events()),
        _track(mido.Message, _played(performance, clock)),
    ]
    return mido.MidiFile(ticks_per_beat=clock.resolution, tracks=tracks)


def _played(performance: Performance, clock: _Clock) -> Iterator[Event]:
    """Events of one tick are sent in this order: pedals, releases, bends, strikes."""
    table = performance.note_table()
    table[:, :2] = clock.ticks(table[:, :2])
    # A note that is shorter than a tick, or overlaps the next on its key, would hang or cut it.
    table[:, 1] = np.minimum(np.maximum(table[:, 1], table[:, 0] + 1), next_strikes(table))
    audible = table[:, 1] > table[:, 0]
    notes = list(compress(performance.notes, audible))
    spans = table[audible, :2].astype(int).tolist()
    presses = clock.ticks(performance.pedal_table())
    bent = [bool(note.bends) for note in notes]
    # Under the pedal, a note is still on its channel after its release.
    sounds = np.c_[table[:, 0], sounding_offsets(table, presses)][audible].tolist()
    channels = share_channels(sounds, bent) if any(bent) else [0] * len(notes)

    for channel in sorted({0, *channels}):
        yield 0, "program_change", {"channel": channel, "program": performance.program}
        controls = [(0, *pair) for pair in WHEEL_SETUP] if any(bent) else []
        for down, up in presses.astype(int).tolist():
            controls += [(down, SUSTAIN, 127), (max(up, down + 1), SUSTAIN, 0)]
        for tick, control, value in controls:
            yield tick, "control_change", {"channel": channel, "control": control, "value": value}
    played = list(zip(notes, spans, channels, strict=True))
    for note, (_, end), channel in played:
        yield end, "note_off", {"channel": channel, "note": int(note.pitch)}
    for note, (_, end), channel in played:
        if note.bends and channel != MELODIC_CHANNELS[-1]:
            yield from _bends(note, end, channel, clock)
    for note, (start, _), channel in played:
        strike = {"note": int(note.pitch), "velocity": int(note.velocity) or PLAIN_VELOCITY}
        yield start, "note_on", {"channel": channel, **strike}


def _bends(note: Note, end: int, channel: int, clock: _Clock) -> Iterator[Event]:
    """The wheel's moves during a note, and its return to the centre at the tick `end`."""
    ticks = clock.ticks(note.onset + np.array([bend.time for bend in note.bends]))
    for tick, bend in zip(ticks.astype(int).tolist(), note.bends, strict=True):
        if tick < end:
            yield tick, "pitchwheel", {"channel": channel, "pitch": wheel(bend.semitones)}
    yield end, "pitchwheel", {"channel": channel, "pitch": 0}


def _track(message: Callable[..., Any], events: Iterable[Event]) -> list[Any]:
    track, now = [], 0
    for tick, kind, fields in sorted(events, key=lambda event: event[0]):
        track.append(message(kind, skip_checks=True, time=tick - now, **fields))
        now = tick
    return track


def decode(content: bytes) -> Performance:
    """Every track but the drums, as one performance."""
    import pretty_midi

    try:
        with warnings.catch_warnings(action="ignore"):
            midi = pretty_midi.PrettyMIDI(io.BytesIO(content))
    except Exception as error:  # The parser raises half a dozen built-in types.
        cause = str(error) or "it ends early"
        raise DataError(f"it is not a whole MIDI file ({cause})") from error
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
    pedals = list(_presses(moves, float(midi.get_end_time())))
    programs = {int(track.program) for track in tracks}
    return Performance(notes, pedals, program=programs.pop() if len(programs) == 1 else 0)


def _presses(moves: Iterable[tuple[float, int]], end: float) -> Iterator[Pedal]:
    pressed = None
    for time, value in (*moves, (end, 0)):
        if value >= 64 and pressed is None:
            pressed = time
        elif value < 64 and pressed is not None:
            if time > pressed:
                yield Pedal(pressed, time)
            pressed = None
