"""WAV files: a plain one, and one for checking by ear, with the recording left and notes right."""

import wave
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from amtzoo.audio import Samples, read_blocks, to_int16
from amtzoo.errors import DataError
from amtzoo.files import atomically
from amtzoo.formats.midi import PLAIN_VELOCITY
from amtzoo.formats.options import SaveOptions
from amtzoo.notes import Note, Performance, pitch_to_hz

RATE = 32000
MAX_HOURS = 9
"""A WAV file holds 4 GB."""
PARTIALS = (1.0, 0.5, 0.3, 0.15)
ATTACK, RELEASE = 0.004, 0.02
LOUDNESS = 0.25
"""Of a note, against the recording's peak so far, so that neither ear drowns the other."""


def write_mono(path: Path, samples: Samples, rate: int) -> None:
    """Write 16-bit samples atomically."""
    with atomically(path) as draft, wave.open(str(draft), "wb") as output:
        output.setparams((1, 2, rate, 0, "NONE", ""))
        output.writeframes(to_int16(samples).tobytes())


def write(performance: Performance, file: BinaryIO, options: SaveOptions) -> None:
    if options.audio is None:
        raise DataError("a .wav file holds the recording as well: pass it as audio=")
    blocks = read_blocks(options.audio, RATE, options.sample_rate)
    with wave.open(file, "wb") as output:
        output.setparams((2, 2, RATE, 0, "NONE", ""))
        for both in _both_ears(blocks, options.timed(performance).sustained().notes):
            if output.tell() > MAX_HOURS * 3600 * RATE:
                raise DataError(f"a .wav file cannot last over {MAX_HOURS} hours")
            output.writeframesraw(np.round(32767 * both.clip(-1, 1)).astype(np.int16).tobytes())


def _both_ears(blocks: Iterable[Samples], notes: Iterable[Note]) -> Iterator[Samples]:
    """Shape (samples, 2), a block at a time."""
    waiting, sounding = deque(notes), list[tuple[Note, float]]()
    start, peak = 0, 0.01
    for block in blocks:
        end, peak = start + len(block), float(np.abs(block).max(initial=peak))
        while waiting and waiting[0].onset * RATE < end:
            sounding.append((waiting.popleft(), LOUDNESS * peak))
        played = np.zeros_like(block)
        for note, gain in sounding:
            first, last = np.clip([round(note.onset * RATE), round(note.offset * RATE)], start, end)
            played[first - start : last - start] += gain * _tone(note, first, last)
        yield np.column_stack([block, np.tanh(played)])
        start, sounding = end, [each for each in sounding if each[0].offset * RATE > end]


def _tone(note: Note, first: int, last: int) -> Samples:
    """The part of a note between two samples of the file. It fades but never dies away."""
    hertz = pitch_to_hz(np.array(note.pitch, np.float64))
    elapsed = np.arange(first, last) / RATE - note.onset
    phase, time = (2 * np.pi * (hertz * elapsed % 1)).astype(np.float32), elapsed.astype(np.float32)
    partials = ((n, level) for n, level in enumerate(PARTIALS, 1) if 2 * n * hertz < RATE)
    sound = sum(level * np.sin(n * phase) for n, level in partials)
    edges = np.minimum(time / ATTACK, (note.offset - note.onset - time) / RELEASE).clip(0, 1)
    level = (note.velocity or PLAIN_VELOCITY) / 127 * (0.4 + 0.6 * np.exp(-4 * time))
    return np.asarray(sound * edges * level, np.float32)
