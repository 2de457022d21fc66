import io
from itertools import pairwise

import numpy as np
import pytest
from msgspec.structs import replace

from amtzoo import Note, NoteStart, Options
from amtzoo.runtime.note_model import NoteModel
from amtzoo.store.config import Window
from sounds import RATE, SCALE, assert_same_notes, tones, write_audio

AUDIO = tones([*SCALE, Note(0.32, 2.0, 43, 70)], seconds=5.5)


def play(stream, audio, size):
    notes = [n for at in range(0, len(audio), size) for n in stream.feed(audio[at : at + size])]
    return sorted(notes + stream.close())


def test_each_onset_is_reported_once_and_within_1200_ms(model):
    starts, delays, notes = [], [], []
    stream = model.stream(RATE, on_start=starts.append)
    for number, block in enumerate(AUDIO.reshape(-1, RATE // 50), 1):
        notes += stream.feed(block)
        delays += [number / 50 - start.onset for start in starts[len(delays) :]]
    assert starts == [NoteStart(n.onset, n.pitch, n.velocity, n.confidence) for n in sorted(notes)]
    assert len(delays) >= len(SCALE)
    assert max(delays) < 1.2


@pytest.mark.parametrize(
    "options",
    [
        Options(one_voice=True, shortest=0.1),
        Options(lowest=62, sensitivity=0.8, start=0.75, end=3),
        Options(tuning=430, bends=True),
    ],
)
def test_options_mean_the_same_in_a_stream(model, options):
    streamed = play(model.stream(RATE, options=options), AUDIO, 1234)
    assert streamed
    assert streamed == sorted(model.transcribe(AUDIO, RATE, options=options).notes)


def test_a_model_without_a_live_step_always_gets_its_whole_window(model):
    def engine(samples):
        lengths.append(len(samples) // model.config.hop)
        return {"frame": np.zeros((lengths[-1], 88), np.float32)}

    lengths = []
    play(NoteModel(replace(model.config, window=Window(50, 3, 2)), engine).stream(RATE), AUDIO, 500)
    assert lengths == [55, 55, 55, 27]


def test_a_pipe_gives_its_notes_before_it_ends(model, tmp_path):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

        def read(self, size):
            return super().read(min(size, 1000))

    path = write_audio(tmp_path / "a.wav", tones(SCALE, 6, 48000), 48000)
    pipe = Pipe(path.read_bytes())
    heard = [(event, pipe.tell() / 96000) for event in model.follow(pipe)]
    notes = [event for event, _ in heard if isinstance(event, Note)]
    assert_same_notes(notes, model.transcribe(path).notes, tolerance=0.001)
    starts = [(event, now) for event, now in heard if isinstance(event, NoteStart)]
    assert all(now - start.onset < 1.2 for start, now in starts)
    assert [start.pitch for start, _ in starts] == [note.pitch for note in SCALE]


def test_one_voice_never_overlaps(model):
    line = play(model.stream(RATE, options=Options(one_voice=True)), AUDIO, 4000)
    assert len(line) == len(SCALE)
    assert all(first.offset <= second.onset for first, second in pairwise(line))
