import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amtzoo import Note, Pedal, Transcription
from amtzoo.notes import Bend

SLIDE = (Bend(0, 0.25), Bend(0.2, 1.0))


def wheels_heard(transcription, path):
    """Play the file as a synthesiser would: every place of the wheel, by sounding pitch."""
    transcription.save(path, tempo=120)
    wheel, sounding, heard = {}, {}, {}
    for message in mido.MidiFile(path):
        if message.type == "pitchwheel":
            wheel[message.channel] = message.pitch / 4096
        elif message.type == "note_on":
            assert message.channel != 9
            sounding[message.note] = message.channel
        elif message.type == "note_off":
            del sounding[message.note]
        for pitch, channel in sounding.items():
            heard.setdefault(pitch, set()).add(wheel.get(channel, 0))
    assert not any(wheel.values())
    return heard


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(1, 3), st.booleans()), max_size=14))
def test_each_note_hears_its_own_bends_and_no_others(tmp_path_factory, spans):
    notes = [
        Note(at / 2, (at + length) / 2, 40 + index, 80, bends=SLIDE * bent)
        for index, (at, length, bent) in enumerate(spans)
    ]
    heard = wheels_heard(Transcription(notes), tmp_path_factory.getbasetemp() / "bends.mid")
    assert heard == {note.pitch: {0.25, 1} if note.bends else {0} for note in notes}


def test_when_channels_run_out_the_rest_play_unbent(tmp_path):
    keys = Transcription([Note(0, 1, pitch, 80, bends=SLIDE) for pitch in range(21, 109)])
    assert list(wheels_heard(keys, tmp_path / "a.mid").values()) == 14 * [{0.25, 1}] + 74 * [{0}]


def test_a_melody_keeps_one_channel_and_states_the_wheels_range():
    notes = [Note(at, at + 1, 60 + at, 80, bends=SLIDE * (at % 2)) for at in range(6)]
    (track,) = Transcription(notes).to_pretty_midi().instruments
    assert [(c.number, c.value) for c in track.control_changes[:3]] == [(101, 0), (100, 0), (6, 2)]


def test_a_note_under_the_pedal_is_still_a_neighbour():
    notes = [Note(0, 1, 60, 80), Note(2, 3, 64, 80, bends=SLIDE)]
    plain, bent = Transcription(notes, [Pedal(0.5, 4)]).to_pretty_midi().instruments
    assert not plain.pitch_bends
    assert [c.time for c in bent.control_changes[-2:]] == pytest.approx([0.5, 4], abs=1e-3)


def test_json_keeps_bends(tmp_path):
    saved = Transcription([Note(0, 1, 60, 80, bends=SLIDE)])
    saved.save(tmp_path / "a.json")
    assert Transcription.read(tmp_path / "a.json").notes[0].bends[1].semitones == 1
