import math
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from msgspec import structs

import amtzoo
from amtzoo import AmtzooError, Note, Options
from amtzoo.runtime.note_model import NoteModel
from sounds import RATE, SCALE, assert_same_notes, tones

AUDIO = tones(SCALE)


def test_a_range_keeps_both_its_ends(model):
    notes = model.transcribe(AUDIO, RATE, options=Options(lowest=62, highest=67)).notes
    assert_same_notes(notes, SCALE[1:5])


def test_notes_below_the_shortest_are_dropped(model):
    audio = tones([Note(0.3, 0.4, 60, 80), long := Note(1, 1.6, 64, 80)])
    assert_same_notes(model.transcribe(audio, RATE, options=Options(shortest=0.3)).notes, [long])


def test_an_excerpt_keeps_the_times_of_the_recording(model):
    notes = model.transcribe(AUDIO, RATE, options=Options(start=1.25, end=2.6)).notes
    assert_same_notes(notes, SCALE[2:5])
    assert notes[-1].offset == pytest.approx(2.6, abs=0.05)


def test_reading_stops_at_the_end_of_an_excerpt(model):
    spoilt = np.concatenate([AUDIO, np.zeros(10 * RATE), [np.nan]])
    assert_same_notes(model.transcribe(spoilt, RATE, options=Options(end=5)).notes, SCALE)


def test_a_start_past_the_end_is_an_error(model):
    with pytest.raises(AmtzooError, match=r"ends at 4\.5 s"):
        model.transcribe(AUDIO, RATE, options=Options(start=9))


def test_baroque_pitch_keeps_its_names_and_its_times(model):
    late = [replace(note, onset=note.onset + 9, offset=note.offset + 9) for note in SCALE]
    options = Options(tuning=415, start=8, bends=True)
    notes = model.transcribe(tones(late, tuning=415), RATE, options=options).notes
    assert_same_notes(notes, late)
    assert not any(note.bends for note in notes)


def test_an_analysis_is_read_again_without_the_network(model):
    def engine(samples):
        runs.append(len(samples))
        onset = np.zeros((len(samples) // model.config.hop, 88), np.float32)
        onset[model.config.window.before + 20, [39, 43, 46]] = [0.2, 0.6, 0.95]
        return {"onset": onset, "frame": np.ones_like(onset)}

    def pitches(**changes):
        return [note.pitch for note in analysis.transcribe(**changes).notes]

    runs = []
    config = structs.replace(model.config, thresholds={"onset": 0.5})
    analysis = NoteModel(config, engine).analyse(np.ones(RATE), RATE)
    assert pitches() == [64, 67]
    assert pitches(sensitivity=1) == [60, 64, 67]
    assert pitches(sensitivity=0) == pitches(one_voice=True) == pitches(lowest=65) == [67]
    assert pitches(shortest=1) == []
    assert len(runs) == 1
    with pytest.raises(AmtzooError, match="not tuning"):
        pitches(tuning=415)


def test_an_analysis_gives_the_notes_of_a_fresh_pass(model):
    options = Options(start=1, tuning=435)
    again = model.analyse(AUDIO, RATE, options=options).transcribe(highest=70, bends=True)
    assert again == model.transcribe(AUDIO, RATE, options=replace(options, highest=70, bends=True))


@pytest.mark.parametrize(
    "wrong",
    [
        {"lowest": -1},
        {"highest": 50, "lowest": 60},
        {"shortest": -1},
        {"sensitivity": math.nan},
        {"end": 1, "start": 2},
        {"tuning": 44100},
    ],
)
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(AmtzooError, match=f"^{next(iter(wrong))} must"):
        Options(**wrong)


@pytest.mark.parametrize(
    ("device", "offered", "cause"),
    [
        ("gpu", [], "cpu or cuda"),
        ("cuda", [], "onnxruntime-gpu"),
        ("cuda", ["CUDAExecutionProvider"], "cannot start CUDA"),
    ],
)
def test_a_missing_device_never_falls_back_to_the_cpu(monkeypatch, device, offered, cause):
    def on_the_cpu(content, options, providers):
        return session(content, options, ["CPUExecutionProvider"])

    session = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: offered)
    monkeypatch.setattr(onnxruntime, "InferenceSession", on_the_cpu)
    with pytest.raises(AmtzooError, match=cause):
        amtzoo.load(device=device)
