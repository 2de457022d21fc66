"""Audio with known notes."""

from collections.abc import Sequence

import numpy as np

from amtzoo.audio import Samples
from amtzoo.notes import Note

RATE = 16000
SCALE = [
    Note(0.3 + 0.5 * index, 0.7 + 0.5 * index, pitch, 80)
    for index, pitch in enumerate([60, 62, 64, 65, 67, 69, 71, 72])
]


def tones(
    notes: Sequence[Note], seconds: float | None = None, rate: int = RATE, tuning: float = 440
) -> Samples:
    """Mono samples at `rate` Hz: a few decaying harmonics with a sharp attack for each note."""
    seconds = seconds or max(note.offset for note in notes) + 0.3
    audio = np.zeros(round(seconds * rate), np.float32)
    for note in notes:
        span = audio[round(note.onset * rate) : round(note.offset * rate)]
        time = np.arange(len(span)) / rate
        hertz = tuning * 2 ** ((note.pitch - 69) / 12)
        orders = [order for order in range(1, 6) if order * hertz < min(rate / 2, 7900)]
        wave = sum(np.sin(2 * np.pi * order * hertz * time) / order for order in orders)
        edges = np.minimum(np.minimum(time / 0.003, time[::-1] / 0.02), 1)
        span += 0.25 * (note.velocity / 127) ** 2 * wave * np.exp(-1.5 * time) * edges
    return audio
