import numpy as np
import pytest
from hypothesis import given, settings
from pretty_midi import PrettyMIDI

from amtzoo import Note, Pedal, Transcription
from tunes import MINUET, MINUET_BASS, ODE, TWINKLE, loose_notes, play, written


def saved(tmp_path, notes, **options):
    Transcription(notes).save(tmp_path / "a.mid", **options)
    return PrettyMIDI(str(tmp_path / "a.mid"))


def spans(midi):
    return np.array(sorted((note.start, note.end) for note in midi.instruments[0].notes))


@pytest.mark.parametrize("tempo", [60, 97, 120])
def test_a_given_tempo_moves_the_grid_and_no_note(tmp_path, tempo):
    notes = play(ODE, tempo=105)
    midi = saved(tmp_path, notes, tempo=tempo, metre="3/4")
    assert midi.get_tempo_changes()[1] == pytest.approx([tempo], abs=1e-3)
    assert midi.get_downbeats()[:2] == pytest.approx([0, 180 / tempo], abs=1e-3)
    assert spans(midi) == pytest.approx(Transcription(notes).note_table()[:, :2], abs=5e-4)


@pytest.mark.parametrize("start", [0, 0.06, 0.3, 2.9])
def test_bar_lines_fall_on_the_music_whenever_it_starts(tmp_path, start):
    midi = saved(tmp_path, play(MINUET, MINUET_BASS, tempo=100, start=start, drift=0.1))
    bar_lines = np.arange(0, 24, 3)
    for line in start + 0.6 * (bar_lines + 0.1 * bar_lines**2 / 60):
        assert np.abs(midi.get_downbeats() - line).min() < 0.04
    assert all(60 < tempo < 150 for tempo in midi.get_tempo_changes()[1])


def test_a_take_that_was_played_to_a_click_has_one_tempo(tmp_path):
    midi = saved(tmp_path, play(TWINKLE, tempo=96, start=2.5))
    assert midi.get_tempo_changes()[1] == pytest.approx([96], abs=0.1)
    assert len(midi.time_signature_changes) == 1


def test_notes_keep_their_times_through_an_hour_of_tempo_changes(tmp_path):
    onsets = np.cumsum(0.9 + 0.05 * np.sin(np.arange(4000) / 9))
    midi = saved(tmp_path, [Note(onset, onset + 0.5, 60, 80) for onset in onsets])
    assert len(midi.get_tempo_changes()[0]) > 1000
    assert spans(midi)[:, 0] == pytest.approx(onsets, abs=5e-4)


def test_quantised_notes_sit_on_the_ticks_of_their_written_values(tmp_path):
    midi = saved(tmp_path, play(ODE, drift=0.1, jitter=0.015), quantise=True)
    ticks = np.array([midi.time_to_tick(start) for start, _ in spans(midi)])
    assert ticks[0] % midi.resolution == 0
    assert list((ticks - ticks[0]) / midi.resolution) == [at for at, _, _ in written(ODE)]


def test_a_table_is_quantised_too_and_a_pedal_moves_with_its_chord(tmp_path):
    played = Transcription([Note(0.03, 0.4, 60), Note(0.47, 0.9, 62)], [Pedal(0.48, 2)])
    played.save(tmp_path / "a.json", tempo=120, quantise=True)
    result = Transcription.read(tmp_path / "a.json")
    assert [note.onset for note in result.notes] == pytest.approx([0, 0.5])
    assert result.pedals[0].onset == pytest.approx(0.51)


@settings(max_examples=20)
@given(notes=loose_notes)
def test_any_notes_keep_their_onsets_and_can_be_quantised(tmp_path_factory, notes):
    folder = tmp_path_factory.getbasetemp()
    starts = spans(saved(folder, notes))[:, 0]
    assert max(np.abs(starts - note.onset).min() for note in notes) < 1e-3
    starts = spans(saved(folder, notes, quantise=True))[:, 0]
    assert max(np.abs(starts - note.onset).min() for note in notes) < 0.2
