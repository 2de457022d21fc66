"""Each layout on a miniature of its dataset. Listing reads no audio, so those files are empty."""

import json

import pytest

from amtzoo import Note, Pedal, Transcription
from amtzoo.datasets import find_pieces
from amtzoo.errors import DataError

PLAYED = Transcription([Note(0.5, 1.0, 60, 80)], [Pedal(0.75, 1.5)])
TABLE = "onset\toffset\tpitch\n0.5\t1.5\t60\n"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def names(root, split=None):
    return [piece.name for piece in find_pieces(root, split=split)]


def labels(root, split=None):
    return find_pieces(root, split=split)[0].labels()


def test_a_folder_pairs_files_by_name(tmp_path):
    for name in ("a.1.WAV", "a.1.mp3", "b.ogg", "test/c.flac", "._a.wav", "notes.txt"):
        write(tmp_path / name)
    write(tmp_path / "a.1.TXT", TABLE)
    assert names(tmp_path) == ["a.1.WAV", "b.ogg", "test/c.flac"]
    assert labels(tmp_path).notes == [Note(0.5, 1.5, 60)]
    assert [bool(piece.labels) for piece in find_pieces(tmp_path)] == [True, False, False]
    assert names(tmp_path, "test") == ["c.flac"]
    with pytest.raises(DataError, match="no split 'train'"):
        names(tmp_path, "train")


def test_two_label_files_must_agree(tmp_path):
    write(tmp_path / "a.wav")
    write(tmp_path / "a.tsv", TABLE)
    PLAYED.save(tmp_path / "a.mid")
    assert labels(tmp_path).pedals == PLAYED.pedals
    write(tmp_path / "a.tsv", TABLE.replace("60", "61"))
    with pytest.raises(DataError, match=r"a\.mid and a\.tsv hold different notes"):
        labels(tmp_path)


def test_unrelated_text_is_passed_over_but_a_wrong_table_is_not(tmp_path, caplog):
    write(tmp_path / "a.wav")
    write(tmp_path / "a.txt", "Recorded on Tuesday")
    with pytest.raises(DataError, match=r"a\.txt"):
        labels(tmp_path)
    write(tmp_path / "a.json", '{"title": "A"}')
    PLAYED.save(tmp_path / "a.mid")
    assert labels(tmp_path).notes == PLAYED.notes
    assert "a.txt" in caplog.text
    write(tmp_path / "a.csv", TABLE + "x\t2\t60\n")
    with pytest.raises(DataError, match=r"a\.csv: line 3"):
        labels(tmp_path)


def test_maps_keeps_tested_works_out_of_training(tmp_path):
    works = {
        "AkPnBcht": ["alb_se3", "chp_op31", "chpn-p19"],
        "SptkBGCl": ["alb_se3"],
        "ENSTDkCl": ["chpn-p19"],
    }
    for piano, titles in works.items():
        write(tmp_path / piano / "ISOL" / "NO" / f"MAPS_ISOL_NO_F_S0_M60_{piano}.wav")
        for title in titles:
            write(audio := tmp_path / piano / "MUS" / f"MAPS_MUS-{title}_{piano}.wav")
            PLAYED.save(audio.with_suffix(".mid"))
    assert len(names(tmp_path)) == 5
    assert names(tmp_path, "test") == names(tmp_path / "ENSTDkCl") == ["chpn-p19__ENSTDkCl"]
    assert names(tmp_path, "small") == ["alb_se3__AkPnBcht", "chp_op31__AkPnBcht"]
    assert set(names(tmp_path, "train")) == {*names(tmp_path, "small"), "alb_se3__SptkBGCl"}
    assert names(tmp_path, "one") == ["chp_op31__AkPnBcht"]
    assert labels(tmp_path).sustained().notes == [Note(0.5, 1.5, 60, 80)]
    with pytest.raises(DataError, match="no split 'dev': choose from train, test, small, one"):
        names(tmp_path, "dev")


def test_maestro_follows_its_index(tmp_path):
    index = "canonical_title,split,midi_filename,audio_filename\n"
    for split in ("train", "validation", "test"):
        index += f'"Sonata, Op. 1",{split},2004/{split}.midi,2004/{split}.wav\n'
        write(tmp_path / "2004" / f"{split}.flac")
        PLAYED.save(tmp_path / "2004" / f"{split}.midi")
    write(tmp_path / "maestro-v3.0.0.csv", index + "Absent,train,2006/a.midi,2006/a.wav\n")
    assert len(names(tmp_path)) == 3
    assert names(tmp_path, "validation") == ["2004/validation"]
    assert labels(tmp_path, "train").pedals == PLAYED.pedals
    write(tmp_path / "maestro-v3.0.0.csv", index.replace("split", "part"))
    with pytest.raises(DataError, match="line 1: there is no column 'split'"):
        names(tmp_path)


def test_musicnet_has_the_papers_splits_and_counts_samples(tmp_path):
    tested = {1759, 1819, 2106, 2191, 2298, 2303, 2382, 2416, 2556, 2628}
    for number in range(1727, 2679):
        write(tmp_path / ("test_data" if number in tested else "train_data") / f"{number}.wav")
    header = "start_time,end_time,instrument,note,start_beat,end_beat,note_value\n"
    write(tmp_path / "test_labels" / "1819.csv", header + "22050,44100,72,60,0,1,Quarter\n")
    sizes = {"strings": [8, 104, 4], "woodwinds": [6, 21, 2]}
    for family, expected in sizes.items():
        parts = [names(tmp_path, f"{family}-{part}") for part in ("labelled", "unlabelled", "test")]
        assert list(map(len, parts)) == expected
        assert len(set().union(*parts)) == sum(expected)
    assert set(map(int, names(tmp_path, "test"))) == tested
    assert labels(tmp_path, "woodwinds-test").notes == [Note(0.5, 1.0, 60)]
    write(tmp_path / "test_labels" / "1819.csv", header + "22050,,72,60\n")
    with pytest.raises(DataError, match=r"1819\.csv: line 2"):
        labels(tmp_path, "woodwinds-test")


def test_guitarset_joins_its_strings(tmp_path):
    annotations = [
        {"namespace": "pitch_contour", "data": {"time": [0.5]}},
        {"namespace": "note_midi", "data": [{"time": 0.5, "duration": 1, "value": 40.2}]},
        {"namespace": "note_midi", "data": [{"time": 0.25, "duration": 1, "value": 44.8}]},
    ]
    for track in ("00_BN1-129-Eb_comp", "05_BN1-129-Eb_solo"):
        write(tmp_path / "annotation" / f"{track}.jams", json.dumps({"annotations": annotations}))
        write(tmp_path / "audio_mono-mic" / f"{track}_mic.wav")
        write(tmp_path / "audio_mono-pickup_mix" / f"{track}_mix.wav")
    assert names(tmp_path, "train") == ["00_BN1-129-Eb__comp"]
    assert names(tmp_path, "test") == ["05_BN1-129-Eb__solo"]
    assert labels(tmp_path).notes == [Note(0.25, 1.25, 45), Note(0.5, 1.5, 40)]


def test_urmp_labels_a_mix_with_all_of_its_parts(tmp_path):
    for title in ("01_Jupiter", "03_Dance"):
        folder = tmp_path / f"{title}_vn_db"
        write(folder / f"AuMix_{title}_vn_db.wav")
        for part, hertz in (("1_vn", 441.2), ("2_db", 55)):
            write(folder / f"AuSep_{part}_{title}.wav")
            write(folder / f"Notes_{part}_{title}.txt", f"0.500\t\t{hertz}\t\t0.250\n")
    assert names(tmp_path, "train") == ["Dance__03"]
    assert names(tmp_path, "parts-test") == ["Jupiter__01_1_vn", "Jupiter__01_2_db"]
    assert labels(tmp_path, "test").notes == [Note(0.5, 0.75, 33), Note(0.5, 0.75, 69)]
    assert labels(tmp_path, "parts-test").notes == [Note(0.5, 0.75, 69)]
    (folder / "Notes_2_db_03_Dance.txt").unlink()
    with pytest.raises(DataError, match=r"Notes_2_db_03_Dance\.txt"):
        labels(tmp_path, "train")
