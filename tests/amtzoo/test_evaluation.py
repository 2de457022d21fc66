from dataclasses import replace

import pytest

import amtzoo
from amtzoo import AmtzooError, Transcription
from amtzoo.datasets import find_pieces
from amtzoo.evaluation import evaluate
from sounds import SCALE, tones, write_audio


@pytest.fixture
def take(tmp_path):
    return write_audio(tmp_path / "take.wav", tones(SCALE))


@pytest.mark.parametrize("name", ["overtone-general", "overtone-piano"])
@pytest.mark.parametrize("suffix", [".mid", ".tsv", ".json"])
def test_a_models_own_output_is_no_label_until_it_is_corrected(take, name, suffix):
    model = amtzoo.load(name)
    result = model.transcribe(take)
    result.save(take.with_suffix(suffix))
    with pytest.raises(AmtzooError, match=r"take\.wav are the model's own output"):
        evaluate(model, find_pieces(take.parent))
    first, *rest = result.notes
    replace(result, notes=[replace(first, onset=first.onset + 0.01), *rest]).save(
        take.with_suffix(suffix)
    )
    assert evaluate(model, find_pieces(take.parent)).mean["note"].f1 == 1


def test_own_output_does_not_raise_the_mean_of_true_labels(model, take, caplog):
    model.transcribe(take).save(take.with_suffix(".mid"))
    Transcription(SCALE).save(write_audio(take.with_stem("true"), tones(SCALE)).with_suffix(".mid"))
    assert list(evaluate(model, find_pieces(take.parent)).pieces) == ["true.wav"]
    assert "left out" in caplog.text


def test_a_broken_evaluator_stops_only_those_who_ask_for_it(cli, take, install, caplog):
    install("rusty", "@hookimpl\ndef amtzoo_evaluators():\n    return {'rust': 'absent:rust'}")
    Transcription(SCALE).save(take.with_suffix(".mid"))
    assert cli("evaluate", "overtone-general", take.parent).returncode == 0
    assert caplog.text.count("evaluator rust was skipped") == 1
    assert cli("evaluate", "overtone-general", take.parent, "--evaluator=rust").returncode == 1


def test_a_published_dataset_is_scored_on_its_test_split(cli, tmp_path):
    for name in ("a_AkPnBcht", "b_ENSTDkCl"):
        audio = write_audio(tmp_path / "MUS" / f"MAPS_MUS-{name}.wav", tones(SCALE))
        Transcription(SCALE).save(audio.with_suffix(".mid"))
    usual, whole = (
        cli("evaluate", "overtone-tiny", tmp_path, *split).stdout for split in ([], ["--split=all"])
    )
    assert "b__ENSTDkCl" in usual and "a__AkPnBcht" not in usual
    assert "b__ENSTDkCl" in whole and "a__AkPnBcht" in whole
