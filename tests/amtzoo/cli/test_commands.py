import json
import sys
from importlib.metadata import version

import pytest

from amtzoo import Note, Transcription
from amtzoo.datasets import find_pieces
from sounds import SCALE, assert_same_notes, tones, write_audio


@pytest.fixture
def take(tmp_path):
    return write_audio(tmp_path / "take.v1.wav", tones(SCALE))


@pytest.mark.parametrize("format", ["mid", "tsv", "csv", "json"])
def test_transcribe_gives_the_librarys_notes(cli, model, take, tmp_path, format):
    assert cli("transcribe", take, "--format", format, "-o", tmp_path / "out").returncode == 0
    written = Transcription.read(tmp_path / "out" / f"take.v1.{format}")
    assert_same_notes(written.notes, model.transcribe(take).notes, tolerance=0.001)


def test_a_bad_file_is_named_and_the_rest_are_written(cli, take, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    result = cli("transcribe", take, tmp_path / "bad.wav", write_audio(tmp_path / "z.wav", [0] * 9))
    assert result.returncode == 1
    assert "bad.wav" in result.stderr
    assert sorted(path.name for path in tmp_path.glob("*.mid")) == ["take.v1.mid", "z.mid"]


def test_an_existing_file_is_replaced_only_when_asked(cli, take):
    output = take.with_suffix(".mid")
    output.write_text("mine")
    assert cli("transcribe", take).returncode == 1
    assert output.read_text() == "mine"
    assert cli("transcribe", take, "--overwrite").returncode == 0
    assert_same_notes(Transcription.read(output).notes, SCALE)


def test_two_inputs_never_share_an_output(cli, take):
    twin = write_audio(take.with_suffix(".flac"), tones(SCALE[:1]))
    result = cli("transcribe", take, twin, "--overwrite")
    assert result.returncode == 1
    assert "take.v1.flac" in result.stderr
    assert_same_notes(Transcription.read(take.with_suffix(".mid")).notes, SCALE)


def test_an_error_is_one_line(cli, take):
    result = cli("transcribe", take, "--model", "overtone-genral")
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "overtone-general" in result.stderr


def test_a_midi_file_that_ends_early_is_named(cli, take, tmp_path):
    (tmp_path / "cut.mid").write_bytes(b"MThd")
    result = cli("transcribe", take, "-f", "png", "--reference", tmp_path / "cut.mid")
    assert result.stderr.endswith("cut.mid: it is not a whole MIDI file (it ends early)\n")


def test_evaluate_names_its_missing_extra_and_nothing_else(cli, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "amtzoo_standard.evaluators", raising=False)
    monkeypatch.setitem(sys.modules, "mir_eval.transcription", None)
    result = cli("evaluate", "overtone-general", tmp_path, "--evaluator", "note")
    assert result.stderr.startswith("amtzoo: mir_eval")


def test_version(cli):
    assert cli("--version").stdout == f"amtzoo {version('amtzoo')}\n"


def test_list_info_and_plugins(cli):
    assert "overtone-general" in cli("list").stdout
    assert cli("info", "overtone-general").stdout.startswith("# overtone-general")
    assert "frontends: harmonic" in cli("plugins").stdout


def test_evaluate_scores_each_piece_and_the_mean(cli, take, tmp_path):
    Transcription(SCALE).save(take.with_suffix(".mid"))
    write_audio(tmp_path / "half.wav", tones(SCALE[:4]))
    Transcription(SCALE).save(tmp_path / "half.tsv")
    report = json.loads(cli("evaluate", "overtone-general", tmp_path, "--json").stdout)
    assert report["mean"]["note"] == {"precision": 100, "recall": 75, "f1": 83.33}
    assert len(report["pieces"]) == 2
    assert "83.3" in cli("evaluate", "overtone-general", tmp_path).stdout.splitlines()[-1]


def test_the_library_takes_paths_as_text(model, take):
    assert [piece.audio for piece in find_pieces(str(take.parent))] == [take]
    notes = [event for event in model.follow(str(take)) if isinstance(event, Note)]
    assert notes == model.transcribe(take).notes


def test_evaluate_names_a_recording_without_labels(cli, take, tmp_path):
    assert "take.v1.wav" in cli("evaluate", "overtone-general", tmp_path).stderr
