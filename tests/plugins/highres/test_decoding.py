"""From the outputs of a perfect network, through `activations` and the decoder, to MIDI."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from amtzoo import Note, Transcription
from amtzoo.notes import Pedal, Performance, sounding_offsets
from amtzoo.runtime.decoding import NoteDecoder
from amtzoo.training.assembly import TorchModel
from amtzoo.training.recipe import read_recipe
from amtzoo.training.targets import Targets, peak
from amtzoo_highres.peaks import shifts, summits

HOPS = pytest.mark.parametrize("rate", [100, 50])


@cache
def network(rate):
    changes = {"frontend.hop": 16000 // rate, "transcriber.triangle": rate / 20}
    recipe = read_recipe("highres-piano", changes=changes)
    return TorchModel.build("test", recipe.frontend, recipe.transcriber).system.network


def perfect_rolls(performance, rate, seconds=3):
    notes, pedals = performance.note_table(), performance.pedal_table()
    notes = np.column_stack([notes, sounding_offsets(notes, pedals)])
    tables = (torch.tensor(t)[None].float() for t in (notes, np.vstack([pedals, [-9, -9]])))
    targets = Targets(*tables, rate, seconds * rate)
    return {
        "onset": targets.onsets(rate / 20),
        "offset": targets.offsets(rate / 20),
        "frame": targets.frames(),
        "held": targets.held(),
        "velocity": targets.velocities(1),
        "pedal": targets.pedal(),
        "pedal_onset": peak(targets.since_press, rate / 20).amax(1)[..., None],
        "pedal_offset": peak(targets.since_lift, rate / 20).amax(1)[..., None],
    }


def decode(rolls, rate, stretch=1000):
    activations = network(rate).activations({n: roll.logit(1e-6) for n, roll in rolls.items()})
    decoder, frames = NoteDecoder(rate, network(rate).thresholds), rolls["frame"].shape[1]
    events = []
    for first in range(0, frames, stretch):
        events += decoder.feed(
            {n: a[0, first : first + stretch].numpy() for n, a in activations.items()}
        )
    events += decoder.close(frames / rate)
    return Transcription(*([e for e in events if isinstance(e, kind)] for kind in (Note, Pedal)))


@HOPS
@given(onset=st.floats(0.1, 0.5), length=st.floats(0.1, 0.4), stretch=st.integers(1, 40))
def test_triangles_give_back_their_times(rate, onset, length, stretch):
    played = Performance([Note(onset, onset + length, 60, 90)])
    found = decode(perfect_rolls(played, rate, seconds=1), rate, stretch)
    assert found.note_table() == pytest.approx(played.note_table(), abs=2e-4)


def test_a_shift_never_exceeds_half_a_frame():
    curves = torch.cat([torch.rand(1, 50, 88), torch.ones(1, 5, 88), torch.zeros(1, 5, 88)], 1)
    assert shifts(curves).abs().max() == 0.5


def test_a_ripple_on_a_slope_is_no_summit():
    curve = torch.tensor([0, 0.2, 0.6, 0.5, 0.7, 0.9, 0.7, 0.3, 0])[None, :, None]
    assert summits(curve, 1).flatten().nonzero().flatten().tolist() == [2, 5]
    assert summits(curve, 2).flatten().nonzero().flatten().tolist() == [5]


@HOPS
def test_a_repeat_survives_a_late_offset_of_the_note_before(rate):
    rolls = perfect_rolls(Performance([Note(0.2, 0.6, 60, 80), Note(0.6, 1, 60, 80)]), rate)
    rolls["offset"] = rolls["offset"].roll(rate // 50, 1)
    assert decode(rolls, rate).note_table()[:, 1] == pytest.approx([0.6, 1], abs=0.025)


@HOPS
def test_an_offset_peak_lifts_a_pedal_that_seems_to_stay_down(rate):
    rolls = perfect_rolls(Performance([Note(0.2, 0.6, 60)], [Pedal(0.3, 1), Pedal(1.1, 2)]), rate)
    rolls["pedal"][0, rate // 2 : 3 * rate // 2] = 1
    presses = decode(rolls, rate).pedal_table()
    assert presses == pytest.approx(np.array([[0.3, 1], [1.1, 2]]), abs=0.02)


def test_a_pedal_that_is_still_down_at_the_end_is_kept():
    rolls = perfect_rolls(Performance([Note(0.2, 0.6, 60)], [Pedal(0.3, 9)]), 50)
    assert decode(rolls, 50).pedals[0].offset == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize("late", [0, 3, 10])
def test_a_chord_caught_by_the_pedal_sounds_on_in_the_midi_file(late, tmp_path):
    """The pedal falls 30 ms before the keys rise, and the network may notice it `late`."""
    played = Performance([Note(0.2, 0.7, pitch, 80) for pitch in (48, 60, 64)], [Pedal(0.67, 2)])
    rolls = perfect_rolls(played, 50)
    rolls["pedal"][0, : 34 + late] = 0
    decode(rolls, 50).save(tmp_path / "chord.mid")
    heard = Transcription.read(tmp_path / "chord.mid")
    assert heard.note_table()[:, 1] == pytest.approx([0.7] * 3, abs=0.02 * (late + 1))
    assert heard.sustained().note_table()[:, 1] == pytest.approx([2] * 3, abs=0.02)
