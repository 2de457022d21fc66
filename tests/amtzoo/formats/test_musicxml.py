from fractions import Fraction
from xml.etree import ElementTree

import music21
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amtzoo import Transcription
from sounds import tones, write_audio
from tunes import BIRTHDAY, MINUET, MINUET_BASS, ODE, ROW, TWINKLE, loose_notes, play, written

TRIPLETS = (
    "A2 C3:1/3 D3:1/3 E3:1/3 A3 - G#3:1/2 A3 B3:1/2 C4:2 B3:2/3 A3:1/3 G#3:1/4 A3:1/4 B3:1/2 "
    "E3:4 D3 E3 F3:3/2 E3:1/2 D3 E3 A2:4"
)


def engraved(folder, notes, **options):
    Transcription(notes).save(folder / "tune.musicxml", **options)
    return read(folder / "tune.musicxml")


def read(path):
    return music21.converter.parseData(path.read_text(), format="musicxml")


def rows(staff):
    notes = staff.stripTies().flatten().notes
    return [(n.offset, n.quarterLength, [pitch.midi for pitch in n.pitches]) for n in notes]


def signs(staff):
    bar = staff.getElementsByClass("Measure")[0]
    return bar.clef.name, bar.keySignature.sharps, bar.timeSignature.ratioString


@pytest.mark.parametrize(
    ("tune", "tempo", "expected"),
    [
        (TWINKLE, 100, ("treble", 0, "4/4")),
        (ODE, 120, ("treble", 2, "4/4")),
        (ROW, 135, ("treble", 0, "6/8")),
        (TRIPLETS, 90, ("bass", 0, "4/4")),
    ],
    ids=["twinkle", "ode", "row", "triplets"],
)
def test_a_simple_tune_reads_as_it_was_written(tmp_path, tune, tempo, expected):
    (staff,) = engraved(tmp_path, play(tune, tempo=tempo, drift=0.04)).parts
    assert signs(staff) == expected
    assert rows(staff) == written(tune)


def test_two_hands_get_two_staves(tmp_path):
    right, left = engraved(tmp_path, play(MINUET, MINUET_BASS, tempo=108)).parts
    assert (signs(right), signs(left)) == (("treble", 1, "3/4"), ("bass", 1, "3/4"))
    assert (rows(right), rows(left)) == (written(MINUET), written(MINUET_BASS))


def test_an_upbeat_stands_alone_and_flats_are_spelt_as_flats(tmp_path):
    (staff,) = engraved(tmp_path, play(BIRTHDAY), metre="3/4", upbeat=1).parts
    assert [bar.quarterLength for bar in staff.getElementsByClass("Measure")] == [1] + [3] * 8
    assert {pitch.name for pitch in staff.pitches} == {"F", "G", "A", "B-", "C", "D", "E"}
    assert not any(p.accidental and p.accidental.displayStatus for p in staff.pitches)


def test_a_given_tempo_chooses_the_note_values(tmp_path):
    (staff,) = engraved(tmp_path, play(ODE, tempo=120), tempo=62).parts
    assert [at for at, _, _ in rows(staff)] == [at / 2 for at, _, _ in written(ODE)]


def test_silence_is_one_empty_bar_and_a_title_stays_text(tmp_path):
    Transcription().save(path := tmp_path / "<a>&\x07.musicxml")
    root = ElementTree.parse(path)
    assert root.findtext("movement-title") == "<a>&"
    assert len(root.findall(".//measure")) == len(root.findall(".//rest")) == 1


@settings(max_examples=8)
@given(notes=loose_notes, metre=st.sampled_from([None, "2/2", "3/8", "5/4", "7/8", "12/8"]))
def test_any_notes_fill_their_bars_and_none_is_lost(tmp_path_factory, notes, metre):
    score = engraved(tmp_path_factory.getbasetemp(), notes, metre=metre)
    assert {pitch.midi for pitch in score.pitches} == {note.pitch for note in notes}
    for staff in score.parts:
        for bar in staff.getElementsByClass("Measure")[1:]:
            filled = sum(Fraction(each.quarterLength) for each in bar.notesAndRests)
            assert filled == bar.barDuration.quarterLength


def test_the_command_writes_a_score_from_a_recording(cli, tmp_path):
    take = write_audio(tmp_path / "ode.wav", tones(play(ODE, tempo=120)))
    assert cli("transcribe", take, "--format", "musicxml", "--metre", "2/4").returncode == 0
    (staff,) = read(tmp_path / "ode.musicxml").parts
    assert signs(staff) == ("treble", 2, "2/4")
    assert rows(staff)[:-1] == written(ODE)[:-1]
