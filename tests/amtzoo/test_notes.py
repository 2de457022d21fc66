import math

import pytest

from amtzoo import AmtzooError, Note, Pedal, Transcription


def test_notes_are_sorted_by_onset_then_pitch():
    notes = [Note(1, 2, 60), Note(0, 1, 64), Note(0, 3, 62)]
    assert [note.pitch for note in Transcription(notes).notes] == [62, 64, 60]


def test_the_pedal_holds_a_note_until_it_lifts_or_the_key_is_struck_again():
    notes = [Note(0, 0.5, 50), Note(0.1, 1.2, 60), Note(0.2, 1.2, 62), Note(2, 4, 62)]
    sustained = Transcription(notes, [Pedal(1, 3)]).sustained()
    assert [note.offset for note in sustained.notes] == [0.5, 3, 2, 4]
    assert sustained.sustained() == sustained


@pytest.mark.parametrize(
    "fields", [(-1, 1, 60), (1, 1, 60), (0, math.nan, 60), (0, 1, 128), (0, 1, 60, 128)]
)
def test_impossible_notes_are_refused(fields):
    with pytest.raises(AmtzooError):
        Note(*fields)


def test_an_excerpt_makes_no_onset_of_a_note_that_was_sounding():
    excerpt = Transcription([Note(1, 5, 60), Note(4, 7, 64)], [Pedal(2, 8)]).excerpt(3, 6)
    assert (excerpt.notes, excerpt.pedals) == ([Note(1, 3, 64)], [Pedal(0, 3)])
