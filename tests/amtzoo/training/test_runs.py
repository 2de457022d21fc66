import json
import shutil

import onnx
import pytest
import torch

import amtzoo
from amtzoo import AmtzooError, Note, Transcription
from amtzoo.store.config import About
from amtzoo.store.folder import ModelFolder
from amtzoo.training import runs
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.recipe import Data, Recorded, read_recipe
from amtzoo.training.validation import Validation
from sounds import RATE, SCALE, assert_same_notes, tones, write_audio

TINY = """
frontend = "harmonic"
transcriber = { name = "overtone", width = 16, blocks = 2 }
optimiser = { learning_rate = 0.01, muon_rate = 0.03, warmup = 10 }
schedule = { steps = 250, precision = "float32" }

[data]
seconds = 1.5
batch = 4
effects = 0.5
rendered = [{ synthesised = 9, mixing = 0 }]
"""


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="module")
def trained(recipe):
    return runs.train(read_recipe(recipe), recipe.with_name("run"))


def sure_notes(model):
    """So small a model also hears faint partials, and which ones is a matter of rounding."""
    return [note for note in model.transcribe(tones(SCALE), RATE).notes if note.confidence > 0.8]


def test_a_recipe_becomes_a_folder_that_finds_the_right_notes(trained):
    assert_same_notes(sure_notes(amtzoo.load(trained.path)), SCALE)
    assert trained.config.training.steps == 250
    assert trained.config.scores["rendered"]["note"] > 50


def test_no_local_path_reaches_the_model(trained, recipe):
    for name in ("config.json", "README.md", "model.onnx", "model.safetensors"):
        content = (trained.path / name).read_bytes()
        assert str(recipe.parent).encode() not in content
        assert b".py" not in content


def test_the_graph_states_how_to_run_it(trained):
    metadata = {p.key: p.value for p in onnx.load(trained.path / "model.onnx").metadata_props}
    assert (metadata["sample_rate"], metadata["hop"]) == ("16000", "512")


def test_a_resumed_run_ends_as_an_unbroken_one_does(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_finish", lambda *_: None)
    changes = {"schedule.steps": 6, "schedule.checkpoint_minutes": 1e-9, "data.effects": 1}
    short = read_recipe(recipe, changes=changes | {"data.reuse": 2})

    def interrupt(done, step, metrics):
        if step == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runs.train(short, tmp_path / "broken", interrupt)
    assert Checkpoint.read(tmp_path / "broken").step == 3
    for name in ("broken", "whole"):
        runs.train(short, tmp_path / name)
    resumed, whole = (Checkpoint.read(tmp_path / name).system for name in ("broken", "whole"))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_the_command_keeps_a_time_budget_and_quantises(cli, recipe, trained, tmp_path):
    changes = ["schedule.minutes=0.005", "graph=int8", f"start_from={trained.path}"]
    changes += ["optimiser.learning_rate=1e-5", "optimiser.muon_rate=1e-5"]
    result = cli("train", recipe, "-o", tmp_path / "run", *(f"--set={each}" for each in changes))
    assert result.returncode == 0
    assert result.stdout.startswith("F1 or error (%)")
    model = amtzoo.load(tmp_path / "run")
    assert model.config.training.steps < 250
    assert model.config.precision == "int8"
    assert model.config.earlier_training == [trained.config.training]
    assert "| training, stage 1 | 250 steps" in (tmp_path / "run" / "README.md").read_text()
    assert_same_notes(sure_notes(model), SCALE)


def test_export_makes_a_float_copy(cli, tmp_path):
    assert cli("export", "overtone-general", "-o", tmp_path / "float").returncode == 0
    model = amtzoo.load(tmp_path / "float")
    assert model.config.precision == "float32"
    assert_same_notes(model.transcribe(tones(SCALE), RATE).notes, SCALE)


def test_a_finished_run_is_left_as_it_is(recipe, trained):
    written = (trained.path / "config.json").stat().st_mtime_ns
    assert runs.train(read_recipe(recipe), trained.path) == trained
    assert (trained.path / "config.json").stat().st_mtime_ns == written


@pytest.mark.parametrize("change", [{"optimiser.learning_rate": 1}, {"data.effects": 0}])
def test_a_finished_run_takes_no_credit_for_another_recipe(recipe, trained, change):
    changed = read_recipe(recipe, changes=change)
    with pytest.raises(AmtzooError, match="would do nothing"):
        runs.train(changed, trained.path)
    assert runs.train(read_recipe(recipe, changes={"schedule.steps": 9}), trained.path) == trained


def test_an_experiment_skips_no_run_that_has_changed(recipe, trained, tmp_path):
    shutil.copytree(trained.path, tmp_path / "tiny")
    with pytest.raises(AmtzooError, match="would do nothing"):
        runs.train_all([read_recipe(recipe, changes={"data.batch": 1})], tmp_path)


def test_export_carries_edits_into_the_graph_and_the_card(trained, tmp_path):
    run = shutil.copytree(trained.path, tmp_path / "run")
    config = json.loads((run / "config.json").read_text())
    config["thresholds"]["onset"], config["about"]["summary"] = 0.123, "My own words."
    (run / "config.json").write_text(json.dumps(config))
    with pytest.raises(AmtzooError, match="amtzoo export"):
        amtzoo.publish(run, "ada/notes", dry_run=True)
    assert not runs.export(run).config.scores
    metadata = {p.key: p.value for p in onnx.load(run / "model.onnx").metadata_props}
    assert json.loads(metadata["thresholds"]) == config["thresholds"]
    assert "My own words." in (run / "README.md").read_text()
    assert amtzoo.publish(run, "ada/notes", dry_run=True).files


def test_start_from_is_found_beside_the_recipe(recipe, trained):
    assert read_recipe(recipe, changes={"start_from": "run"}).start_from == str(trained.path)


def test_other_work_is_never_overwritten(recipe, trained):
    with pytest.raises(AmtzooError, match="another seed"):
        runs.train(read_recipe(recipe, changes={"seed": 1}), trained.path)
    with pytest.raises(AmtzooError, match="in use"):
        runs.train(read_recipe(recipe), recipe.parent)
    with pytest.raises(AmtzooError, match="in use"):
        runs.export("overtone-general", trained.path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("data.batches=3", "unknown field `batches`"),
        ("data.batch=0", "data.batch"),
        ("transcriber.depth=3", "its settings are width, blocks"),
        ("transcriber.width=wide", "width"),
        ("frontend.colour=3", "unknown field `colour`"),
        ("frozen=['*']", "every weight is frozen"),
        ("data.unlabelled=[{path='rehearsals'}]", "ignores data.unlabelled"),
        ("frontend=melody", "did you mean mel"),
        ("data.rendered.0.families={harp=1}", "harp"),
        ("data.rendered.0.notes=['nowhere']", "nowhere"),
        ("data.rendered.5.mixing=1", "no data.rendered.5.mixing"),
    ],
)
def test_a_wrong_recipe_names_its_fault(cli, recipe, tmp_path, change, cause):
    result = cli("train", recipe, "-o", tmp_path / "run", "--set", change)
    assert result.returncode == 1
    assert cause in result.stderr


def test_a_recipe_for_a_network_names_what_it_lacks(tmp_path):
    recipe, lines = tmp_path / "short.toml", ['transcriber = "overtone"']
    for need, line in [
        ("frontend", 'frontend = "mel"'),
        ("steps", "schedule.steps = 1"),
        ("data", ""),
    ]:
        recipe.write_text("\n".join(lines))
        with pytest.raises(AmtzooError, match=f"needs.* {need}"):
            read_recipe(recipe)
        lines.append(line)


def test_a_bare_name_takes_a_setting(recipe):
    changed = read_recipe(recipe, changes={"trainer": "vat", "trainer.epsilon": 0.5})
    assert (changed.trainer.name, changed.trainer.settings) == ("vat", {"epsilon": 0.5})


def test_processes_do_not_race_to_write_an_experiment_or_a_fit(recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(AmtzooError, match="an experiment runs in one process"):
        runs.train_all([read_recipe(recipe)], tmp_path)
    with pytest.raises(AmtzooError, match="'note-templates' runs in one process"):
        runs.train(read_recipe(recipe, changes={"trainer": "note-templates"}), tmp_path)
    assert not any(tmp_path.iterdir())


def test_validation_folders_of_one_name_all_count(model, tmp_path):
    for player, labels in (("right", SCALE), ("wrong", [Note(0.1, 0.2, 30, 80)])):
        audio = write_audio(tmp_path / player / "test" / "take.wav", tones(SCALE))
        Transcription(labels).save(audio.with_suffix(".tsv"))
    data = Data(validation=[Recorded(folder) for folder in tmp_path.glob("*/test")])
    assert 30 < Validation.of(data, RATE).scores(model, ["note"])["test"]["note"] <= 50


def test_credits_follow_the_weights(recipe, trained, tmp_path):
    start = ModelFolder.open(shutil.copytree(trained.path, tmp_path / "start"))
    start.amend(about=About(credits="Ada played."))
    changes = {"start_from": str(start.path), "schedule.steps": 1, "about.credits": "So did Bo."}
    folder = runs.train(read_recipe(recipe, changes=changes), tmp_path / "next")
    assert folder.config.about.credits == "So did Bo.\n\nAda played."


def test_a_smaller_network_can_start_from_a_larger(recipe, trained, tmp_path):
    changes = {"start_from": str(trained.path), "schedule.steps": 1, "transcriber.blocks": 1}
    with pytest.raises(AmtzooError, match="do not fit"):
        runs.train(read_recipe(recipe, changes=changes), tmp_path)
    smaller = runs.train(read_recipe(recipe, changes=changes | {"fresh": ["*.early.*"]}), tmp_path)
    assert smaller.config.parameters < trained.config.parameters
