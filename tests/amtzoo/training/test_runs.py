import onnx
import pytest
import torch

import amtzoo
from amtzoo import AmtzooError
from amtzoo.training import runs
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.recipe import read_recipe
from sounds import RATE, SCALE, assert_same_notes, tones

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


def test_a_recipe_becomes_a_folder_that_finds_the_right_notes(trained):
    assert_same_notes(amtzoo.load(trained.path).transcribe(tones(SCALE), RATE).notes, SCALE)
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
    model = amtzoo.load(tmp_path / "run")
    assert model.config.training.steps < 250
    assert model.config.precision == "int8"
    assert_same_notes(model.transcribe(tones(SCALE), RATE).notes, SCALE)


def test_export_makes_a_float_copy(cli, tmp_path):
    assert cli("export", "overtone-general", "-o", tmp_path / "float").returncode == 0
    model = amtzoo.load(tmp_path / "float")
    assert model.config.precision == "float32"
    assert_same_notes(model.transcribe(tones(SCALE), RATE).notes, SCALE)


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
