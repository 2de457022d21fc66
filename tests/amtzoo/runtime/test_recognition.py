import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pretty_midi
import pytest

import amtzoo
from amtzoo import AmtzooError, Guess, Options, Transcription
from amtzoo.runtime.auto import best_piano_model
from amtzoo.runtime.recogniser import Recogniser
from amtzoo.store.catalogue import find_model
from sounds import RATE, SCALE, tones, write_audio

MUSIC = tones(SCALE)


@pytest.fixture(scope="module")
def recogniser():
    return amtzoo.load("emssl-instruments", threads=1)


def test_a_file_is_ranked_like_its_samples(recogniser, tmp_path):
    guesses = recogniser.identify(MUSIC, RATE)
    assert [each.share for each in guesses] == sorted(each.share for each in guesses)[::-1]
    best = recogniser.identify(write_audio(tmp_path / "a.flac", np.c_[MUSIC, MUSIC]))[0]
    assert (best.name, best.share) == (guesses[0].name, pytest.approx(guesses[0].share, abs=0.2))


def test_a_long_pause_has_no_vote(recogniser):
    music = np.pad(MUSIC, (0, 8 * RATE - len(MUSIC)))
    hiss = np.random.default_rng(0).normal(0, 1e-4, 20 * RATE)
    assert recogniser.identify(np.r_[music, hiss], RATE) == recogniser.identify(music, RATE)
    assert not recogniser.identify(music, RATE, options=Options(start=6))


def test_each_kind_of_model_refuses_the_others_work(recogniser, model):
    with pytest.raises(AmtzooError, match="finds no notes"):
        recogniser.transcribe(MUSIC, RATE)
    with pytest.raises(AmtzooError, match="use emssl-instruments"):
        model.identify(MUSIC, RATE)
    with pytest.raises(AmtzooError, match="whole recording"):
        amtzoo.load("auto").stream(RATE)


def test_the_command_goes_on_past_a_bad_file(cli, recogniser, tmp_path):
    (tmp_path / "a.wav").write_text("no audio")
    best = recogniser.identify(write_audio(tmp_path / "b.wav", MUSIC))[0]
    write_audio(tmp_path / "c.wav", np.zeros(RATE))
    result = cli("identify", tmp_path)
    assert result.returncode == 1
    assert "a.wav" in result.stderr
    assert f"b.wav: {best.name} {best.share:.0%}, " in result.stdout
    assert "c.wav: silence" in result.stdout
    record = json.loads(cli("identify", tmp_path / "b.wav", "--json", "--top", 1).stdout)
    assert record["instruments"] == [vars(best)]


def test_identifying_imports_no_training_library():
    script = (
        "import sys, numpy, amtzoo\n"
        "assert amtzoo.load('emssl-instruments').identify(numpy.sin(numpy.arange(9e3)), 16000)\n"
        "assert not {'torch', 'sklearn', 'scipy', 'numba', 'librosa'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("guess", "solo_piano"),
    [
        (Guess("piano", "keyboards", 0, 0.9), True),
        (Guess("piano", "keyboards", 0, 0.4), False),
        (Guess("oboe", "woodwinds", 68, 0.9), False),
    ],
)
def test_auto_acts_on_what_it_hears_and_says_so(cli, monkeypatch, tmp_path, guess, solo_piano):
    monkeypatch.setattr(Recogniser, "identify", lambda *_, **__: [guess])
    result = cli("transcribe", write_audio(tmp_path / "a.wav", MUSIC), "--model", "auto")
    chosen = best_piano_model() if solo_piano else "overtone-general"
    assert f"heard {guess.name} ({guess.share:.0%}); chose {chosen} " in result.stdout
    (track,) = pretty_midi.PrettyMIDI(str(tmp_path / "a.mid")).instruments
    assert track.program == guess.program


def test_auto_takes_a_file_object_and_silence(recogniser, tmp_path):
    auto, content = amtzoo.load("auto"), write_audio(tmp_path / "a.wav", MUSIC).read_bytes()
    result = auto.transcribe(io.BytesIO(content))
    assert result.notes
    assert result.program == (recogniser.identify(content)[0].program or 0)
    assert "silence" in auto.transcribe(np.zeros(RATE), RATE).choice


def test_a_better_piano_model_is_chosen_once_it_is_installed(install, tmp_path):
    folder = shutil.copytree(find_model("overtone-tiny").path, tmp_path / "better")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"scores": {"piano": {"note": 99}}}))
    install("better", f"@hookimpl\ndef amtzoo_models(): return {{'better': {str(folder)!r}}}")
    assert best_piano_model() == "better"


@pytest.mark.parametrize("quantise", [False, True])
@pytest.mark.parametrize("name", ["a.json", "a.mid"])
def test_a_saved_file_keeps_the_program(tmp_path, name, quantise):
    Transcription(SCALE, program=40).save(tmp_path / name, quantise=quantise)
    assert Transcription.read(tmp_path / name).program == 40


def test_a_program_outside_general_midi_is_refused():
    with pytest.raises(AmtzooError, match="0 to 127"):
        Transcription(program=128)
