import numpy as np
import pytest

from amtzoo import Note, Options
from amtzoo.runtime.bends import Bender
from sounds import RATE, sung

TIME = np.arange(2 * RATE) / RATE
COURSES = {
    "glide": TIME / 2,
    "vibrato": 0.4 * np.sin(2 * np.pi * 5.5 * TIME),
    "flat": 0 * TIME - 0.3,
}


def bends_of(audio, pitch):
    bender = Bender(RATE, 440)
    for block in np.array_split(audio, 7):
        bender.hear(block)
    return np.array(bender.bend(Note(0, 2, pitch)).bends).reshape(-1, 2)


@pytest.mark.parametrize("pitch", [36, 60, 84])
@pytest.mark.parametrize("course", COURSES)
def test_bends_follow_the_pitch_within_a_few_cents(pitch, course):
    times, semitones = bends_of(sung(pitch + COURSES[course]), pitch).T
    assert np.abs(semitones - np.interp(times, TIME, COURSES[course])).mean() < 0.03


@pytest.mark.parametrize("neighbour", [67 + COURSES["glide"], 61 + 0 * TIME], ids=["G4", "C#4"])
def test_a_neighbour_does_not_bend_a_steady_note(neighbour):
    assert not len(bends_of(sung(60 + 0 * TIME) + sung(neighbour), 60))


@pytest.mark.parametrize("pitch", [0, 127])
def test_silence_and_extreme_pitches_have_no_bends(pitch):
    assert not len(bends_of(np.zeros(2 * RATE, np.float32), pitch))


def test_bends_come_only_when_asked_for(model):
    audio = sung(64 + COURSES["vibrato"] / 2)
    assert not any(note.bends for note in model.transcribe(audio, RATE).notes)
    (note,) = model.transcribe(audio, RATE, options=Options(bends=True)).notes
    assert np.ptp([bend.semitones for bend in note.bends]) == pytest.approx(0.4, abs=0.1)
