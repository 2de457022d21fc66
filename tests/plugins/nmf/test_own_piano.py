import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import amtzoo
from amtzoo import AmtzooError, Transcription
from amtzoo.datasets import find_pieces
from amtzoo.evaluation import score
from amtzoo.notes import LOWEST_PITCH, Note, Performance
from amtzoo.store.config import Component
from amtzoo.store.folder import WEIGHTS, ModelFolder
from amtzoo.testing import SCALE, check_model, tones
from amtzoo.training.recipe import Recorded, read_recipe
from amtzoo.training.rendering import write_piece
from amtzoo.training.runs import train_all
from amtzoo_nmf import experiment
from amtzoo_nmf.keyboard import name, read_keys

RATE = 16000
SKIPPED, DOUBLED = 62, 67
RUN = sorted([DOUBLED, *(pitch for pitch in range(52, 77) if pitch != SKIPPED)])
WITHOUT_TORCH = """
import sys
from amtzoo.cli import main
try:
    main()
finally:
    assert "torch" not in sys.modules
"""


def record(path, pitches):
    notes = [Note(0.4 + 0.6 * at, 0.9 + 0.6 * at, pitch, 90) for at, pitch in enumerate(pitches)]
    audio = tones(notes)
    hiss = np.random.default_rng(0).normal(0, 5e-4, len(audio)).astype(np.float32)
    write_piece(path, audio + hiss, Performance(notes), RATE)
    return Path(f"{path}.wav")


def pitches_in(path):
    return sorted(LOWEST_PITCH + key for key in read_keys([Recorded(path)], RATE))


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    return record(tmp_path_factory.mktemp("piano") / "take", RUN)


@pytest.fixture(scope="module")
def training(take):
    write_piece(take.with_name("pieces") / "scale", tones(SCALE), Performance(SCALE), RATE)
    command = ["train", "my-piano", "--data", take, "--output", take.with_name("model")]
    command += ["--set", f"data.validation=[{{path='{take.with_name('pieces')}'}}]"]
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, *command], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run


@pytest.fixture(scope="module")
def folder(take, training):
    return ModelFolder.open(take.with_name("model"))


def test_skipped_and_doubled_keys_are_named(training, folder):
    assert "G4 was played twice, at 8.8 s and at 9.4 s" in training.stderr
    assert "A0 to D#3, D4, F5 to C8" in training.stderr
    assert "A0 to D#3, D4, F5 to C8" in folder.config.about.limits


def test_the_model_conforms_and_its_card_has_no_graph_or_path(folder):
    check_model(folder.path)
    card = (folder.path / "README.md").read_text()
    assert "graph" not in card and "schedule" not in card and str(folder.path.parent) not in card


@pytest.mark.parametrize("gain", [1, 0.003])
def test_it_hears_every_key_with_its_end_at_any_level(folder, gain):
    found = amtzoo.load(folder.path).transcribe(gain * tones(SCALE), RATE)
    assert SKIPPED in [note.pitch for note in found.notes]
    assert score(Performance(SCALE), found, ["note-offset"])["note-offset"].f1 == 1


def test_chords_keep_their_dynamics_across_windows(folder):
    notes = [
        Note(onset, onset + 0.6, pitch, velocity)
        for onset, velocity in [(8.6, 60), (9.98, 85), (11.4, 110)]
        for pitch in (57, 60, 65)
    ]
    found = amtzoo.load(folder.path).transcribe(tones(notes), RATE)
    assert score(Performance(notes), found, ["note"])["note"].f1 == 1
    soft, middle, loud = (note.velocity for note in found.notes if note.pitch == 60)
    assert soft + 10 < middle < loud - 10


def test_noise_alone_gives_no_notes(folder):
    noise = np.random.default_rng(0).normal(0, 0.01, 2 * RATE) * np.hanning(2 * RATE)
    assert not amtzoo.load(folder.path).transcribe(noise, RATE).notes


@pytest.mark.parametrize("shipped", ["cnmf-piano", "attack-decay-piano"])
def test_untuned_thresholds_are_those_that_tuning_chose(take, tmp_path, shipped):
    changes = {"data.labelled.0.path": str(take), "data.validation": [], "trainer.iterations": 1}
    (fitted,) = train_all([read_recipe(shipped, changes=changes)], tmp_path).values()
    assert fitted.config.thresholds == amtzoo.load(shipped).config.thresholds


def test_the_baseline_is_fitted_once_and_tuned_on_validation(take, tmp_path):
    write_piece(tmp_path / "pieces" / "scale", tones(SCALE), Transcription(SCALE), RATE)
    changes = {"data.labelled.0.path": str(take), "data.validation.0.path": "pieces"}
    recipe = read_recipe("attack-decay-piano", tmp_path, changes | {"trainer.iterations": 8})
    (fitted,) = train_all([recipe], tmp_path).values()
    assert fitted.config.scores["pieces"]["note"] > 90
    assert train_all([recipe], tmp_path) == {recipe.name: fitted}
    with pytest.raises(AmtzooError, match="in use"):
        train_all([read_recipe("attack-decay-piano", tmp_path, changes)], tmp_path)


@pytest.mark.parametrize(
    "naming",
    [
        lambda pitch: f"{pitch}_80",
        lambda pitch: f"grand {name(pitch - 21)}",
        lambda p: f"Rec {p - 45}",
    ],
    ids=["numbers", "names", "order"],
)
def test_a_folder_of_notes(tmp_path, naming):
    pitches = list(range(48, 84, 3))
    for pitch in pitches:
        record(tmp_path / naming(pitch), [pitch])
    assert pitches_in(tmp_path) == pitches


def test_a_wrong_note_is_left_out(tmp_path, caplog):
    assert pitches_in(record(tmp_path / "take", [*range(60, 66), 40, *range(66, 72)])) == [
        *range(60, 72)
    ]
    assert "the sound at 4.0 s" in caplog.text


@pytest.mark.parametrize(
    ("pitches", "cause"), [(range(75, 55, -1), "does not climb"), ([60, 61], "holds 2 keys")]
)
def test_a_take_that_is_no_run_is_refused(cli, tmp_path, pitches, cause):
    take = record(tmp_path / "take", pitches)
    result = cli("train", "my-piano", "--data", take, "-o", tmp_path / "model")
    assert result.returncode == 1 and cause in result.stderr
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("samples", [0, RATE])
def test_a_silent_take_is_refused(tmp_path, samples):
    write_piece(tmp_path / "take", np.zeros(samples, np.float32), Performance(), RATE)
    with pytest.raises(AmtzooError):
        pitches_in(tmp_path / "take.wav")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("transcriber=overtone", "cnmf or attack-decay"),
        ("transcriber.lags=3", "its settings are frames"),
        ("transcriber.fft=512", "shorter than window"),
        ("trainer.steps=3", "iterations, seconds"),
        ("data.labelled=[]", "needs data.labelled"),
        ("data.labelled.0.path=nowhere", "nowhere"),
    ],
)
def test_a_wrong_recipe_names_its_fault(cli, tmp_path, change, cause):
    result = cli("train", "my-piano", "--data", tmp_path, "-o", tmp_path / "model", "--set", change)
    assert result.returncode == 1 and cause in result.stderr


def test_templates_that_do_not_fit_their_settings_are_refused(folder, tmp_path):
    config = replace(folder.config, transcriber=Component("cnmf", {"per_octave": 12}))
    ModelFolder.write(tmp_path, config, {WEIGHTS: folder.read(WEIGHTS)})
    with pytest.raises(AmtzooError, match="do not fit"):
        amtzoo.load(tmp_path)


def test_only_the_papers_threshold_depends_on_the_level(folder, tmp_path):
    for gain in (1, 0.01):
        write_piece(tmp_path / f"{1 / gain:03.0f}", gain * tones(SCALE), Performance(SCALE), RATE)
    trial = experiment.Trial.of(amtzoo.load(folder.path), find_pieces(tmp_path))
    assert trial.own[:, 0].tolist() == [100, 100]
    overall, by_piece = trial.oracles
    assert overall < by_piece


def test_a_file_that_sounds_another_key_than_its_name_is_left_out(tmp_path):
    for pitch in range(60, 74):
        record(tmp_path / str(pitch), [69 if pitch == 66 else pitch])
    assert pitches_in(tmp_path) == [pitch for pitch in range(60, 74) if pitch != 66]
