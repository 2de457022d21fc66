"""Audio with known notes."""

import av
import numpy as np

from amtzoo.testing.sounds import RATE, SCALE, tones

__all__ = ["RATE", "SCALE", "assert_same_notes", "tones", "write_audio"]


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


def sung(pitches):
    """One steady tone that follows fractional MIDI pitches, given for each sample."""
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((np.asarray(pitches) - 69) / 12)) / RATE
    return (0.1 * sum(np.sin(order * phase) / order for order in range(1, 6))).astype(np.float32)
