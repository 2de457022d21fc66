"""The tutorial's plugin, installed by pip and used through the command line."""

import json
import re
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import safetensors.torch
import torch
from hatchling.builders.wheel import WheelBuilder

from amtzoo import Transcription, registry
from installing import installed
from sounds import SCALE, assert_same_notes, tones, write_audio

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "plugins/example"
MODEL = EXAMPLE / "amtzoo_example/models/example-comb"


@pytest.fixture(scope="module", autouse=True)
def example(tmp_path_factory):
    with installed(EXAMPLE, tmp_path_factory.mktemp("site")):
        yield


@pytest.fixture
def take(tmp_path):
    Transcription(SCALE).save(tmp_path / "takes/test/scale/notes.tsv")
    return write_audio(tmp_path / "takes/test/scale/take.wav", tones(SCALE))


def transcribe(cli, take, model):
    """The notes that it is sure of."""
    result = cli("transcribe", take, "--model", model, "--format", "json", "--overwrite")
    assert result.returncode == 0, result.stderr
    notes = Transcription.read(take.with_suffix(".json")).notes
    return [note for note in notes if note.confidence > 0.5]


def test_it_offers_every_kind(cli):
    (plugin,) = (each for each in registry.plugins() if each.name == "example")
    hooks = {name for name in vars(registry.hooks) if name.startswith("amtzoo_")}
    assert {f"amtzoo_{kind}" for kind in plugin.offers} == hooks
    assert "frontends: semitones" in cli("plugins").stdout
    assert "example-comb" in cli("list").stdout


def test_its_own_tests_pass(tmp_path):
    own = runpy.run_path(str(EXAMPLE / "tests/test_plugin.py"))
    own["test_the_plugin_conforms"]()
    own["test_the_dataset_conforms"](tmp_path)
    own["test_the_importer_conforms"]()


@pytest.mark.parametrize("model", ["example-comb", "librosa-yin"])
def test_its_model_and_its_adapter_transcribe(cli, take, model):
    assert_same_notes(transcribe(cli, take, model), SCALE, tolerance=0.05)


def test_its_evaluator_scores_its_dataset(cli, take, tmp_path):
    an_octave_up = [replace(note, pitch=note.pitch + 12) for note in SCALE]
    Transcription(an_octave_up).save(take.with_name("notes.tsv"))
    result = cli(
        "evaluate", "example-comb", tmp_path / "takes", "--evaluator=pitch-class", "--json"
    )
    assert json.loads(result.stdout)["pieces"]["test/scale"]["pitch-class"]["recall"] == 100


def test_its_recipe_trains_with_its_frontend_network_and_trainer(cli, take, tmp_path):
    changes = ["schedule.steps=2", "data.rendered=[]", 'data.labelled=[{path="takes"}]']
    options = [f"--set={change}" for change in changes]
    result = cli("train", "example-comb", "--data", tmp_path, "-o", tmp_path / "run", *options)
    assert result.returncode == 0, result.stderr
    assert "loss/steady" in result.stderr
    assert "semitones" in cli("info", tmp_path / "run").stdout


def test_its_importer_keeps_the_notes(cli, take, tmp_path):
    weights = safetensors.torch.load_file(MODEL / "model.safetensors")
    layers = {name.removeprefix("network.layers."): each for name, each in weights.items()}
    torch.save({"comb": layers}, tmp_path / "notebook.pt")
    assert cli("import", tmp_path / "notebook.pt", "-o", tmp_path / "imported").returncode == 0
    imported = transcribe(cli, take, tmp_path / "imported")
    assert_same_notes(imported, transcribe(cli, take, "example-comb"), tolerance=0.001)


def test_the_tutorial_quotes_its_source():
    tutorial = (ROOT / "docs/plugins.md").read_text("utf-8").partition("## Tutorial")[2]
    files = [*EXAMPLE.rglob("*.py"), *EXAMPLE.rglob("*.toml")]
    sources = [path.read_text("utf-8") for path in files]
    quotes = re.findall(r"```(?:python|toml)\n(.*?)```", tutorial, re.DOTALL)
    assert quotes
    assert [quote for quote in quotes if not any(quote in source for source in sources)] == []


def test_the_main_wheel_holds_the_template_and_not_the_example():
    files = [file.distribution_path for file in WheelBuilder(str(ROOT)).recurse_included_files()]
    assert not [file for file in files if "amtzoo_example" in file or file.startswith("example")]
    assert str(Path("amtzoo/cli/plugin_template/tests/test_plugin.py.template")) in files
