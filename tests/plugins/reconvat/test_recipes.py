from pathlib import Path

import pytest
import torch
from msgspec.structs import replace

import amtzoo
import amtzoo_reconvat
from amtzoo.notes import Performance
from amtzoo.store.folder import ModelFolder
from amtzoo.training import runs
from amtzoo.training.assembly import TorchModel
from amtzoo.training.recipe import read_recipe
from amtzoo.training.rendering import write_piece
from amtzoo_reconvat import experiment
from sounds import RATE, SCALE, assert_same_notes, tones


@pytest.mark.parametrize("name", sorted(amtzoo_reconvat.amtzoo_recipes()))
def test_every_recipe_builds(name):
    recipe = read_recipe(name)
    model = TorchModel.build(name, recipe.frontend, recipe.transcriber)
    assert model.trainer(recipe.trainer)[0].system is model.system
    if recipe.start_from:
        assert read_recipe(Path(recipe.start_from).name).transcriber == recipe.transcriber


def test_the_shipped_models_hear_a_quiet_recording_as_a_loud_one():
    recipe = read_recipe("reconvat-strings")
    frontend = TorchModel.build("a", recipe.frontend, recipe.transcriber).system.frontend
    audio = torch.from_numpy(tones(SCALE)[None, : 64 * 512])
    torch.testing.assert_close(frontend(audio / 1024), frontend(audio))
    assert not frontend(0 * audio).abs().gt(1e-6).any()


def test_reconvat_learns_a_scale_and_exports_it_in_int8(tmp_path):
    for folder in ("takes", "held"):
        write_piece(tmp_path / folder / "scale", tones(SCALE), Performance(SCALE), RATE)
    takes, small = [{"path": "takes"}], {"width": 4, "head_size": 8}
    changes = {
        "start_from": None,
        "frontend": {"name": "mel", "bands": 64, "window": 1024},
        "transcriber": {"name": "reconvat", "onsets": True, "soft_onsets": True, **small},
        "trainer": {"name": "reconvat", "epsilon": 0.1, "fade_in": 100, **small},
        "data": {"labelled": takes, "unlabelled": takes, "validation": [{"path": "held"}]}
        | {"effects": 0, "seconds": 4.096, "batch": 1, "unlabelled_batch": 1},
        "optimiser": {"learning_rate": 0.01, "muon_rate": 0.04, "warmup": 5, "cooldown": 0.3},
        "schedule": {"steps": 70, "precision": "float32"},
    }
    folder = runs.train(read_recipe("reconvat-strings", tmp_path, changes), tmp_path / "run")
    assert folder.config.precision == "int8"
    found = amtzoo.load(folder.path).transcribe(tones(SCALE), RATE)
    assert_same_notes(found.notes, SCALE, tolerance=0.05)


@pytest.fixture
def planned(tmp_path, monkeypatch):
    """The experiment's recipes, over pieces in which the nth has n % 8 + 1 keys."""
    pieces = [(tones(SCALE[:1]), Performance(SCALE[: number % 8 + 1])) for number in range(50)]
    monkeypatch.setattr(experiment, "render_pieces", lambda *_, seed: pieces)
    return experiment.recipes(tmp_path, tmp_path / "work", steps=7)


def test_the_experiment_varies_only_the_method_within_a_comparison(planned):
    assert len({recipe.name for recipe in planned}) == 22
    assert {recipe.schedule.steps for recipe in planned} == {7}
    first, *others = (recipe for recipe in planned if recipe.name.endswith("-one-2"))
    assert [replace(each, name=first.name, trainer=first.trainer) for each in others] == [first] * 3
    [source] = first.data.labelled
    [piece] = source.only
    assert len(amtzoo.Transcription.read((source.path / piece).with_suffix(".mid")).notes) == 8


def test_the_experiment_reports_the_spread_over_seeds(planned, tmp_path):
    folders = {}
    for recipe in planned:
        config = TorchModel.build(recipe.name, recipe.frontend, recipe.transcriber).config
        scores = {"strings": dict.fromkeys(experiment.MEASURES, 50.0 + 2 * recipe.seed)}
        folders[recipe.name] = ModelFolder(tmp_path, replace(config, scores=scores))
    rows = [row[:3] for row in experiment.table(folders)]
    assert ["1", "vat", "52.0 ± 2.0"] in rows
    assert ["50", "multi-unet", "50.0"] in rows
    experiment.plot(folders, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
