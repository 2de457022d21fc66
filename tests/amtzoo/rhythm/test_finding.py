import numpy as np
import pytest
from hypothesis import given

from amtzoo import AmtzooError, Note, Transcription
from tunes import BIRTHDAY, MINUET, MINUET_BASS, ODE, ROW, TWINKLE, loose_notes, play


@pytest.mark.parametrize(
    ("parts", "tempo", "metre", "bar"),
    [
        ([TWINKLE], 84, "4/4", 4),
        ([ODE], 126, "4/4", 4),
        ([MINUET, MINUET_BASS], 108, "3/4", 3),
        ([ROW], 135, "6/8", 3),
    ],
)
def test_a_steady_tune_gets_one_tempo_and_its_own_bars(parts, tempo, metre, bar):
    grid = Transcription(play(*parts, tempo=tempo)).grid()
    assert (str(grid.metre), grid.tempo) == (metre, pytest.approx(tempo, rel=0.005))
    downbeats = grid.downbeats[grid.downbeats > 0.6]
    assert downbeats[:7] == pytest.approx(0.7 + np.arange(7) * bar * 60 / tempo, abs=0.02)
    assert len(grid.times) <= 3


def test_beats_follow_a_player_who_slows_down():
    notes = play(TWINKLE, tempo=120, drift=0.2)
    beats = Transcription(notes).grid().beats
    assert max(np.abs(beats - note.onset).min() for note in notes) < 0.02
    assert len(beats[(beats > 0.6) & (beats < notes[-1].onset + 0.1)]) == 47


def test_music_after_a_pause_has_its_own_tempo_and_starts_a_bar():
    first, second = play(ODE, tempo=120), play(TWINKLE, tempo=90, start=41.3)
    downbeats = Transcription(first + second).grid().downbeats
    assert downbeats[downbeats > 41.2][:3] == pytest.approx(41.3 + np.arange(3) * 8 / 3, abs=0.02)


def test_the_metre_and_the_upbeat_can_be_given():
    grid = Transcription(play(BIRTHDAY, tempo=100)).grid(metre="3/4", upbeat=1)
    assert grid.downbeats[:3] == pytest.approx([1.3, 3.1, 4.9], abs=0.02)


@pytest.mark.parametrize("notes", [[], [Note(3, 4, 60)], [Note(1, 2, p) for p in range(60, 70)]])
def test_too_few_notes_get_the_plain_grid(notes):
    grid = Transcription(notes).grid()
    assert (grid.tempo, str(grid.metre)) == (120, "4/4")


@given(notes=loose_notes)
def test_musical_time_always_runs_forwards(notes):
    grid = Transcription(notes).grid()
    assert (np.diff(grid.times) > 0).all() and (np.diff(grid.quarters) > 0).all()
    seconds = np.linspace(0, 100, 7)
    assert grid.to_seconds(grid.to_quarters(seconds)) == pytest.approx(seconds)


@pytest.mark.parametrize(
    "wrong",
    [{"tempo": 0}, {"tempo": float("nan")}, {"metre": "waltz"}, {"metre": "3/5"}, {"upbeat": -1}],
)
def test_a_wrong_setting_is_named_and_nothing_is_written(tmp_path, wrong):
    with pytest.raises(AmtzooError, match=next(iter(wrong))):
        Transcription(play(ODE)).save(tmp_path / "a.mid", **wrong)
    assert not list(tmp_path.iterdir())
