"""How note F1 falls on dirty recordings, and how many notes noise alone gives.

python scripts/benchmark_dirt.py DEV [--model NAME]
"""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import typer
from measuring import encode

import amtzoo
from amtzoo.audio import Samples, read_audio
from amtzoo.datasets import find_pieces, read_labels
from amtzoo.evaluation import score
from amtzoo.notes import Performance
from amtzoo.store.card import markdown_table
from amtzoo.store.catalogue import DEFAULT_MODEL

RATE = 16000
SETS = ("piano", "strings", "winds", "mixed")
MINUTE = 60 * RATE


def pink(samples: int) -> Samples:
    """Noise with an RMS of 1, falling by 3 dB an octave from 20 Hz."""
    size = 1 << samples.bit_length()
    white = np.fft.rfft(np.random.default_rng(0).standard_normal(size, np.float32))
    noise = np.fft.irfft(white / np.sqrt(np.fft.rfftfreq(size, 1 / RATE).clip(20)))[:samples]
    return np.asarray(noise / noise.std(), np.float32)


def through_opus(audio: Samples) -> Samples:
    encode(buffer := io.BytesIO(), [audio], RATE, "ogg", "libopus", bit_rate=16000)
    return read_audio(buffer.getvalue(), RATE)


def bursts(per_second: float, seconds: float) -> Samples:
    """A minute of short, dying noises at random times, over a quiet room."""
    rng, length = np.random.default_rng(0), round(5 * seconds * RATE)
    audio = 1e-3 * pink(MINUTE + length)
    for start in rng.integers(0, MINUTE, round(60 * per_second)):
        shape = rng.uniform(0.02, 0.2) * np.exp(-np.arange(length) / (seconds * RATE))
        audio[start : start + length] += shape * rng.standard_normal(length)
    return audio


def hum(hertz: float) -> Samples:
    phase = 2 * np.pi * hertz * np.arange(MINUTE) / RATE
    return np.asarray(0.005 * np.tanh(3 * np.sin(phase) + 0.5) + 1e-3 * pink(MINUTE), np.float32)


def clipped(audio: Samples) -> Samples:
    ceiling = np.abs(audio).max() / 4
    return np.asarray(audio.clip(-ceiling, ceiling))


# Each is a change to the samples, and the A4 at which they are then played.
CONDITIONS: dict[str, tuple[Callable[[Samples], Samples], float]] = {
    "clean": (lambda audio: audio, 440),
    "Opus at 16 kbit/s": (through_opus, 440),
    "pink noise 20 dB down": (lambda audio: audio + 0.1 * audio.std() * pink(len(audio)), 440),
    "clipped 12 dB below the peak": (clipped, 440),
    "40 dB quieter, in 16 bits": (
        lambda audio: (np.round(audio * 327.68) / 32768).astype("f4"),
        440,
    ),
    "A = 432 Hz": (lambda audio: audio, 432),
    "A = 446 Hz": (lambda audio: audio, 446),
}
NOISES: dict[str, Callable[[], Samples]] = {
    "room noise": lambda: 0.01 * pink(MINUTE),
    "50 Hz hum": lambda: hum(50),
    "60 Hz hum": lambda: hum(60),
    "clicks": lambda: bursts(2, 0.001),
    "applause": lambda: bursts(60, 0.006),
}


def note_f1(model: amtzoo.Model, audio: Samples, labels: Performance, tuning: float) -> float:
    """Playing the samples at another rate retunes them, and stretches their labels."""
    speed = tuning / 440
    notes = [replace(n, onset=n.onset / speed, offset=n.offset / speed) for n in labels.notes]
    estimate = model.transcribe(audio, RATE * speed)
    return 100 * score(Performance(notes), estimate, ["note"])["note"].headline


def main(dev: Path, model: str = DEFAULT_MODEL) -> None:
    loaded, table = amtzoo.load(model), {name: [name] for name in CONDITIONS}
    for name in SETS:
        pieces = find_pieces(dev / name)
        audio = [read_audio(piece.audio, RATE) for piece in pieces]
        examples = list(zip(audio, read_labels(pieces), strict=True))
        for condition, (change, tuning) in CONDITIONS.items():
            mean = fmean(note_f1(loaded, change(x), labels, tuning) for x, labels in examples)
            table[condition].append(f"{mean:.1f}")
    print(markdown_table(["Note F1", *SETS], table.values()), end="\n\n")
    counts = [str(len(loaded.transcribe(make(), RATE).notes)) for make in NOISES.values()]
    print(markdown_table(["", *NOISES], [["notes in a minute", *counts]]))


if __name__ == "__main__":
    typer.run(main)
