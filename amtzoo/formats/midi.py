"""Standard MIDI files. The tempo map follows the beats, and notes keep their times in seconds."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from heapq import merge
from itertools import compress
from operator import itemgetter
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
    from pretty_midi import Instrument, PrettyMIDI

SUSTAIN = 64
PLAIN_VELOCITY = 64
TICKS_PER_QUARTER = 1920
MAX_TICKS = 9_900_000
"""pretty_midi reads no further, so a long performance gets coarser ticks."""

Event = tuple[int, str, dict[str, Any]]
"""A tick, and the type and fields of the message that is sent then."""
TICK = itemgetter(0)


def write(performance: Performance, file: BinaryIO, options: SaveOptions) -> None:
    _sequence(performance, options).save(file=file)


def to_pretty_midi(performance: Performance, options: SaveOptions | None = None) -> "PrettyMIDI":
    import pretty_midi

    sequence = _sequence(performance, options or SaveOptions())
    sequence.tracks = list(map(list, sequence.tracks))
    midi = pretty_midi.PrettyMIDI(mido_object=sequence)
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
        _track(mido.MetaMessage, sorted(clock.events(), key=TICK)),
        _track(mido.Message, _played(performance, clock)),
    ]
    return mido.MidiFile(ticks_per_beat=clock.resolution, tracks=tracks)


def _played(performance: Performance, clock: _Clock) -> Iterator[Event]:
    """In order of time, and within one tick: pedals, releases, bends, strikes."""
    table = performance.note_table()
    table[:, :2] = clock.ticks(table[:, :2])
    # A note that is shorter than a tick, or overlaps the next on its key, would hang or cut it.
    table[:, 1] = np.minimum(np.maximum(table[:, 1], table[:, 0] + 1), next_strikes(table))
    audible = table[:, 1] > table[:, 0]
    notes = list(compress(performance.notes, audible))
    starts, ends = table[audible, :2].T.astype(int).tolist()
    presses = clock.ticks(performance.pedal_table())
    bent = [bool(note.bends) for note in notes]
    # Under the pedal, a note is still on its channel after its release.
    sounds = np.c_[table[:, 0], sounding_offsets(table, presses)][audible]
    channels = share_channels(sounds.tolist(), bent) if any(bent) else [0] * len(notes)

    controls = (
        event
        for channel in sorted({0, *channels})
        for event in _controls(channel, performance.program, presses, any(bent))
    )
    bends = (
        event
        for note, end, channel in zip(notes, ends, channels, strict=True)
        if note.bends and channel != MELODIC_CHANNELS[-1]
        for event in _bends(note, end, channel, clock)
    )

    def key_moves(kind: str, ticks: list[int]) -> Iterator[Event]:
        for index in np.argsort(ticks, kind="stable"):
            note, channel = notes[index], channels[index]
            fields = {"channel": channel, "note": int(note.pitch)}
            if kind == "note_on":
                fields["velocity"] = int(note.velocity) or PLAIN_VELOCITY
            yield ticks[index], kind, fields

    releases, strikes = key_moves("note_off", ends), key_moves("note_on", starts)
    return merge(sorted(controls, key=TICK), releases, sorted(bends, key=TICK), strikes, key=TICK)


def _controls(channel: int, program: int, presses: Table, bends: bool) -> Iterator[Event]:
    yield 0, "program_change", {"channel": channel, "program": program}
    moves = [(0, *pair) for pair in WHEEL_SETUP] if bends else []
    for down, up in presses.astype(int).tolist():
        moves += [(down, SUSTAIN, 127), (max(up, down + 1), SUSTAIN, 0)]
    for tick, control, value in moves:
        yield tick, "control_change", {"channel": channel, "control": control, "value": value}


def _bends(note: Note, end: int, channel: int, clock: _Clock) -> Iterator[Event]:
    """The wheel's moves during a note, and its return to the centre at the tick `end`."""
    ticks = clock.ticks(note.onset + np.array([bend.time for bend in note.bends]))
    for tick, bend in zip(ticks.astype(int).tolist(), note.bends, strict=True):
        if tick < end:
            yield tick, "pitchwheel", {"channel": channel, "pitch": wheel(bend.semitones)}
    yield end, "pitchwheel", {"channel": channel, "pitch": 0}


def _track(message: Callable[..., Any], events: Iterable[Event]) -> Iterator[Any]:
    """Made as it is read, since a message takes a hundred times the bytes that it is written as."""
    now = 0
    for tick, kind, fields in events:
        yield message(kind, skip_checks=True, time=tick - now, **fields)
        now = tick


def decode(content: bytes) -> Performance:
    """Every track but the drums, as one performance. Pedals that differ lengthen their notes."""
    import pretty_midi

    try:
        with warnings.catch_warnings(action="ignore"):
            midi = pretty_midi.PrettyMIDI(io.BytesIO(content))
    except Exception as error:  # The parser raises half a dozen built-in types.
        cause = str(error) or "it ends early"
        raise DataError(f"it is not a whole MIDI file ({cause})") from error
    tracks = [track for track in midi.instruments if not track.is_drum]
    end, programs = float(midi.get_end_time()), {int(track.program) for track in tracks}
    # The hands of a piano often have a track each, and only one of them has the pedal.
    shared = {p: _pedals([t for t in tracks if t.program == p], end) for p in programs}
    parts = [Performance(_notes(t), _pedals([t], end) or shared[t.program]) for t in tracks]
    pedals = parts[0].pedals if parts else []
    if any(part.pedals != pedals for part in parts):  # A performance has one pedal for all.
        parts, pedals = [part.sustained() for part in parts], []
    notes = [note for part in parts for note in part.notes]
    return Performance(notes, pedals, program=programs.pop() if len(programs) == 1 else 0)


def _notes(track: "Instrument") -> list[Note]:
    return [
        Note(float(note.start), float(note.end), int(note.pitch), int(note.velocity))
        for note in track.notes
        if note.end > note.start
    ]


def _pedals(tracks: Iterable["Instrument"], end: float) -> list[Pedal]:
    changes = (change for track in tracks for change in track.control_changes)
    moves = [(float(each.time), each.value) for each in changes if each.number == SUSTAIN]
    return list(_presses(sorted(moves, key=lambda move: move[0]), end))


def _presses(moves: Iterable[tuple[float, int]], end: float) -> Iterator[Pedal]:
    pressed = None
    for time, value in (*moves, (end, 0)):
        if value >= 64 and pressed is None:
            pressed = time
        elif value < 64 and pressed is not None:
            if time > pressed:
                yield Pedal(pressed, time)
            pressed = None
