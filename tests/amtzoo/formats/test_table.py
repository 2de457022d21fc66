import pytest

from amtzoo import Note
from amtzoo.errors import DataError
from amtzoo.formats import table

NOTES = [Note(0.5, 1.25, 60), Note(1.5, 2.0, 70)]

SAVED = {
    "clean": "onset\toffset\tpitch\n0.5\t1.25\t60\n1.5\t2\t70\n",
    "excel": "\ufeffsep=;\r\nOnset;Offset;Pitch;\r\n0,5;1,25;60;\r\n;;;\r\n1,5;2;70;\r\n",
    "quoted commas": '"onset","offset","pitch"\n"0,5","1,25","60"\n"1,5","2","70"',
    "title": "Take 3, slow, violin\n2024\n\nonset,offset,pitch\n0.5,1.25,60\n\n1.5,2,70\n",
    "reordered": "Note,Remark,End Time,START_TIME\n70,,2,1.5\n60,a; b; c,1.25,0.5\n",
    "margin": ",,,\n,onset,offset,pitch\n,0.5,1.25,60\n,1.5,2,70\n",
    "aligned": "  onset  offset  pitch\n  0.5    1.25    60\n  1.5    2       70\n",
    "milliseconds": "start (ms)|length (ms)|MIDI\n500|750|60.2\n1500|500|69.9\n",
    "names": "time,duration,note\n0.5,0.75,C4\n1.5,0.5,bb4\n",
    "number beats name": "onset,offset,note,pitch\n0.5,1.25,do,60\n1.5,2,si,70\n",
    "maps": "OnsetTime\tOffsetTime\tMidiPitch\n0.5\t1.25\t60\n\n1.5\t2.0\t70\n",
    "savetxt": "# onset,offset,note\n0.500\t1.250\t60.000\n1.500\t2.000\t70.000\n",
    "basic-pitch": "start_time_s,end_time_s,pitch_midi,bend\n0.5,1.25,60,1,1,0\n1.5,2.0,70,0\n",
    "sonic visualiser": "TIME,VALUE,DURATION,LEVEL,LABEL\n0.5,60,0.75,0.8,\n1.5,70,0.5,0.8,x\n",
    "tony": "0.500,262.1,0.750,0.8,\n1.500,465.3,0.500,0.8,New Point\n",
    "audacity": "0.5\t1.25\tC4\n\\\t200.0\t300.0\n1.5\t2.0\tA#4\n",
    "mirex": "0.5 1.25 261.63\r1.5 2.0 466.16\r",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_alike_however_it_was_saved(text):
    assert table.decode(text.encode()).notes == NOTES


def test_velocity_and_confidence_are_optional_in_each_row():
    text = b"onset,offset,pitch,velocity,confidence\n0,1,60,80.0,0.5\n1,2,60,,\n"
    assert table.decode(text).notes == [Note(0, 1, 60, 80, 0.5), Note(1, 2, 60)]


def test_a_heading_settles_low_frequencies():
    assert table.decode(b"onset,offset,Pitch [Hz]\n0,1,110\n").notes == [Note(0, 1, 45)]


def test_a_header_alone_is_silence():
    assert table.decode(b"onset,offset,pitch\n").notes == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("onset,pitch\n0,60\n", "line 1: .* header that names"),
        ("onset (beats),offset (beats),pitch\n0,1,60\n", "header that names"),
        ("onset,offset,pitch,pitch\n0,1,60,61\n", "line 1: two columns are called 'pitch'"),
        ("Take\n\nonset,offset,pitch\n0,1,60\n\n#REF!,2,60\n", "line 6: the onset '#REF!'"),
        ("onset,offset,pitch\n0,1\n", "line 2: the pitch '' is not a number"),
        ("onset,offset,pitch\n0,nan,60\n", "line 2: the offset 'nan'"),
        ("onset,offset,pitch\n2,1,60\n", "line 2: a note cannot run from 2.0 s to 1.0 s"),
        ("onset,offset,pitch\n0,5,1,25,60\n", "line 2 is wider than the header"),
        ("onset,offset,pitch\n0,1,60\n1,2,600\n2,3,62\n", "line 3: pitch 600"),
        ("onset,offset,pitch\n0,1,82.4\n", "line 2: the pitch 82.4 may be MIDI or Hz"),
        ("onset,offset,hz\n0,1,0\n", "line 2: 0 Hz is not a pitch"),
        ("onset,offset,pitch,velocity\n0,1,60,0.8\n", "line 2: the velocity 0.8"),
        ("0.5\t1.0\tchorus\n", "line 1: the pitch 'chorus'"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named_with_its_line(text, message):
    with pytest.raises(DataError, match=message):
        table.decode(text.encode())


def test_other_bytes_get_a_message():
    with pytest.raises(DataError, match="UTF-8"):
        table.decode(SAVED["clean"].encode("utf-16"))
