"""librosa's YIN, as a system that takes a whole recording."""

from itertools import groupby

from amtzoo.audio import Samples
from amtzoo.notes import Note, Performance
from amtzoo.registry.protocols import Adapter, ForeignSystem

RATE, HOP = 16000, 160


def _load(threads: int | None) -> ForeignSystem:
    import librosa

    def transcribe(samples: Samples) -> Performance:
        hertz = librosa.yin(samples, fmin=65, fmax=2000, sr=RATE, frame_length=512, hop_length=HOP)
        level = librosa.feature.rms(y=samples, frame_length=512, hop_length=HOP)[0]
        pitches = librosa.hz_to_midi(hertz).round() * (level > 0.05 * level.max())
        notes, onset = [], 0.0
        for pitch, frames in groupby(pitches):
            offset = onset + len(list(frames)) * HOP / RATE
            if pitch and offset - onset > 0.05:
                notes.append(Note(onset, offset, int(pitch), velocity=80))
            onset = offset
        return Performance(notes)

    return transcribe


adapter = Adapter(
    load=_load,
    sample_rate=RATE,
    module="librosa",
    install="pip install librosa",
    summary="The YIN pitch tracker of librosa, with its pitches rounded to notes.",
    instruments="one voice",
)
