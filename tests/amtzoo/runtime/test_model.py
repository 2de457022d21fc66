import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import amtzoo
from amtzoo import AmtzooError, Note
from sounds import RATE, SCALE, assert_same_notes, tones, write_audio


def test_a_recording_becomes_its_notes(tmp_path):
    path = write_audio(tmp_path / "take.m4a", tones(SCALE, rate=44100), 44100)
    notes = amtzoo.transcribe(path).notes
    assert_same_notes(notes, SCALE, tolerance=0.02)
    assert [note.offset for note in notes] == pytest.approx([n.offset for n in SCALE], abs=0.08)


@pytest.mark.parametrize("samples", [0, 1, 320, 10 * RATE])
def test_silence_gives_no_notes(model, samples):
    assert model.transcribe(np.zeros(samples), RATE).notes == []


def test_times_do_not_drift_and_the_ending_is_kept(model):
    notes = [Note(onset, onset + 0.3, 69, 80) for onset in np.arange(4.7, 300, 5).tolist()]
    found = model.transcribe(tones(notes, seconds=300, rate=22050), 22050).notes
    assert_same_notes(found, notes, tolerance=0.02)
    assert found[-1].offset <= 300


@pytest.mark.parametrize("extra", [-1, 0, 1])
def test_a_note_at_the_end_of_a_window_is_kept(model, extra):
    seconds = (model.config.window.size * model.config.hop + extra) / RATE
    note = Note(seconds - 0.3, seconds, 64, 80)
    assert_same_notes(model.transcribe(tones([note], seconds), RATE).notes, [note])


def test_a_note_is_not_split_where_windows_join(model):
    time = np.arange(40 * RATE) / RATE
    phase = 2 * np.pi * 330 * time + 0.8 * np.sin(2 * np.pi * 5.5 * time)
    audio = 0.1 * sum(np.sin(order * phase) / order for order in range(1, 6))
    (note,) = model.transcribe(audio, RATE).notes
    assert (note.pitch, round(note.onset), round(note.offset)) == (64, 0, 40)


@pytest.mark.parametrize("block", [777, 48000])
def test_a_stream_gives_the_notes_of_the_file(model, block):
    audio = np.tile(tones(SCALE, rate=48000), 5)
    stream = model.stream(sample_rate=48000)
    early = [n for i in range(0, len(audio), block) for n in stream.feed(audio[i : i + block])]
    assert early
    assert sorted(early + stream.close()) == sorted(model.transcribe(audio, 48000).notes)
    with pytest.raises(AmtzooError, match="closed"):
        stream.feed(audio)


def test_threads_change_nothing(model):
    audio = np.tile(tones(SCALE), 8)
    alone = amtzoo.load(threads=1).transcribe(audio, RATE)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(model.transcribe, [audio] * 3, [RATE] * 3)) == [alone] * 3


def test_memory_does_not_grow_with_length(tmp_path):
    def peak(seconds):
        path = write_audio(tmp_path / "long.wav", tones(SCALE, seconds))
        tracemalloc.start()
        model.transcribe(path)
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    model = amtzoo.load(threads=1)
    assert peak(400) < 1.3 * peak(60)


def test_using_a_model_imports_no_training_library(tmp_path):
    path = write_audio(tmp_path / "a.wav", tones(SCALE))
    program = (
        "import sys, amtzoo, amtzoo.cli\n"
        "for each in amtzoo.list_models(): amtzoo.load(each.name)\n"
        "amtzoo.transcribe(sys.argv[1]).save(sys.argv[1] + '.mid')\n"
        "print({'torch', 'librosa', 'scipy', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program, path], text=True) == "set()\n"
