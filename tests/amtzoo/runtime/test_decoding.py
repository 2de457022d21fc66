from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amtzoo import Note, Pedal
from amtzoo.runtime.decoding import NoteDecoder


def decode(duration=np.inf, **curves):
    """One key, at ten frames a second."""
    rolls = {name: np.array(curve, np.float32)[:, None] for name, curve in curves.items()}
    decoder = NoteDecoder(10, {})
    return decoder.feed(rolls) + decoder.close(duration)


def spans(events):
    return [(event.onset, event.offset) for event in events]


def test_a_note_runs_from_its_shifted_peak_to_where_the_frame_roll_crosses():
    notes = decode(
        onset=[0, 0.6, 0.9, 0.6, 0, 0, 0],
        onset_shift=[0, 0, 0.25, 0, 0, 0, 0],
        frame=[0, 0, 1, 1, 0.6, 0.2, 0],
        velocity=[0, 0, 0.5, 0, 0, 0, 0],
    )
    assert notes == [Note(0.225, 0.425, 21, 64, 0.9)]


def test_a_frame_roll_starts_no_note_where_there_is_an_onset_roll():
    assert decode(onset=[0, 0, 0], frame=[0, 1, 1]) == []


def test_a_frame_roll_alone_gives_a_note_for_each_run():
    assert spans(decode(frame=[0, 1, 1, 0, 1, 0])) == [(0.05, 0.25), (0.35, 0.45)]


def test_a_new_strike_ends_the_note_and_the_audio_ends_the_last():
    notes = decode(0.42, onset=[1, 0, 0, 1, 0], frame=[1, 1, 1, 1, 1])
    assert spans(notes) == [(0, 0.3), (0.3, 0.42)]


def test_an_offset_peak_ends_a_note():
    notes = decode(onset=[1, 0, 0, 0, 0], frame=[1, 1, 1, 1, 1], offset=[0, 0, 0.8, 0, 0])
    assert spans(notes) == [(0, 0.2)]


def test_under_the_pedal_a_note_ends_with_its_key():
    note, pedal = decode(
        onset=[1, 0, 0, 0, 0], frame=[1, 1, 1, 1, 0], held=[1, 1, 0, 0, 0], pedal=[0, 1, 1, 1, 0]
    )
    assert note.offset == pytest.approx(0.2)
    assert pedal == Pedal(0.05, 0.35)


@given(seed=st.integers(0, 1000), cuts=st.lists(st.integers(0, 40), max_size=6))
def test_the_notes_do_not_depend_on_how_the_frames_arrive(seed, cuts):
    rng = np.random.default_rng(seed)
    rolls = {name: rng.random((40, 3), np.float32) for name in ("onset", "frame", "offset")}
    whole, pieces = NoteDecoder(10, {"frame": 0.2}), NoteDecoder(10, {"frame": 0.2})
    edges = [0, *sorted(cuts), 40]
    found = [
        note
        for start, end in pairwise(edges)
        for note in pieces.feed({name: roll[start:end] for name, roll in rolls.items()})
    ]
    assert found + pieces.close(4) == whole.feed(rolls) + whole.close(4) != []
