import math
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from amtzoo import Note
from amtzoo.runtime.voice import OneVoice


def test_rivals_and_echoes_go_and_a_legato_is_trimmed():
    first, second = Note(0.02, 1.2, 60, 80, 0.9), Note(1, 2, 62, 80, 0.6)
    rival, echo = Note(0, 1, 72, 80, 0.5), Note(0.5, 0.7, 67, 80, 0.5)
    line = OneVoice(shortest=0).feed([rival, first, echo, second], math.inf)
    assert line == [Note(0.02, 1, 60, 80, 0.9), second]


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20), st.floats(0, 1)), max_size=15))
def test_the_line_does_not_depend_on_when_notes_arrive(spans):
    notes = [Note(at / 32, (at + length) / 32, 60, 80, sure) for at, length, sure in spans]
    voice, live = OneVoice(shortest=0), []
    for now in (frame / 32 for frame in range(82)):
        settled = min([now, *(note.onset for note in notes if note.offset > now)])
        live += voice.feed([note for note in notes if note.offset == now], settled)
    assert live == OneVoice(shortest=0).feed(notes, math.inf)
    assert all(first.offset <= second.onset for first, second in pairwise(live))
