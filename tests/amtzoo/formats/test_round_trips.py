import pytest
from hypothesis import given
from hypothesis import strategies as st

from amtzoo import AmtzooError, Note, Pedal, Transcription

SUFFIXES = ["mid", "tsv", "csv", "json", "MID"]


@st.composite
def transcriptions(draw):
    slots = draw(st.sets(st.tuples(st.integers(0, 20), st.integers(21, 108)), max_size=20))
    lengths, velocities = st.floats(0.01, 0.37), st.integers(1, 127)
    return Transcription(
        [
            Note(0.37 * slot, 0.37 * slot + draw(lengths), pitch, draw(velocities))
            for slot, pitch in slots
        ]
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(saved=transcriptions())
def test_every_format_reads_back(tmp_path_factory, suffix, saved):
    path = tmp_path_factory.getbasetemp() / f"take.{suffix}"
    saved.save(path)
    assert Transcription.read(path).note_table() == pytest.approx(saved.note_table(), abs=1e-3)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_keeps_the_sound_of_the_pedal(tmp_path, suffix):
    Transcription([Note(0, 1, 60, 80)], [Pedal(0.5, 2)]).save(tmp_path / f"a.{suffix}")
    (note,) = Transcription.read(tmp_path / f"a.{suffix}").sustained().notes
    assert note.offset == pytest.approx(2)


def test_midi_neither_hangs_nor_cuts_notes(tmp_path):
    Transcription([Note(0, 2, 60), Note(1, 3, 60), Note(4, 4.00001, 60)]).save(tmp_path / "a.mid")
    spans = Transcription.read(tmp_path / "a.mid").note_table()[:, :2]
    assert spans.ravel() == pytest.approx([0, 1, 1, 3, 4, 4], abs=2e-3)


def test_ten_hours_of_midi_read_back(tmp_path):
    Transcription([Note(36000, 36001, 60, 80)]).save(tmp_path / "a.mid")
    assert Transcription.read(tmp_path / "a.mid").notes[0].onset == pytest.approx(36000, abs=0.003)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mid", "MThd", "MIDI"),
        ("a.json", '{"format": 99}', "upgrade amtzoo"),
        ("a.json", '{"format": 1, "notes": [{"onset": 2, "offset": 1, "pitch": 60}]}', "from 2"),
        ("a.doc", "", "unknown format"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(AmtzooError, match=f"{name}.*{cause}"):
        Transcription.read(tmp_path / name)


@pytest.mark.parametrize(("program", "ends", "presses"), [(0, [4, 4], 1), (40, [4, 1], 0)])
def test_a_pedal_holds_only_the_notes_of_its_instrument(tmp_path, program, ends, presses):
    midi = Transcription([Note(0, 1, 48, 80)], [Pedal(0.5, 4)]).to_pretty_midi()
    midi.instruments += (
        Transcription([Note(0, 1, 70, 80)], program=program).to_pretty_midi().instruments
    )
    midi.write(str(tmp_path / "duo.mid"))
    duo = Transcription.read(tmp_path / "duo.mid")
    assert [note.offset for note in duo.sustained().notes] == pytest.approx(ends, abs=0.01)
    assert len(duo.pedals) == presses
