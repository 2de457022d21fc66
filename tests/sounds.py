"""Audio with known notes."""

import av
import numpy as np

from amtzoo import Note

RATE = 16000
SCALE = [
    Note(0.3 + 0.5 * index, 0.7 + 0.5 * index, pitch, 80)
    for index, pitch in enumerate([60, 62, 64, 65, 67, 69, 71, 72])
]


def tones(notes, seconds=None, rate=RATE, tuning=440):
    """A few decaying harmonics with a sharp attack for each note."""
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


def write_audio(path, samples, rate=RATE, codec=None, container=None):
    """Encode shape (samples,) or (samples, channels), by default as the suffix suggests."""
    channels = np.atleast_2d(np.asarray(samples, np.float32).T)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(channels)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec or output.default_audio_codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels), "fltp", layout)
        frame.rate, frame.pts = rate, 0
        output.mux(stream.encode(frame) + stream.encode(None))
    return path


def assert_same_notes(found, expected, tolerance=0.03):
    """The same pitches, with onsets within `tolerance` seconds."""
    found, expected = (sorted(n, key=lambda x: (x.pitch, x.onset)) for n in (found, expected))
    assert [note.pitch for note in found] == [note.pitch for note in expected]
    assert all(abs(a.onset - b.onset) <= tolerance for a, b in zip(found, expected, strict=True))
