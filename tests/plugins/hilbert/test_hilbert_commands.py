import sys
from pathlib import Path

import pytest
import torch
from matplotlib.image import imread

from amtzoo import registry
from amtzoo.cli.terminal import run_command
from amtzoo.training import runs
from amtzoo.training.assembly import TorchModel
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.fitting import is_fitter
from amtzoo.training.loop import Loop
from amtzoo.training.recipe import read_recipe
from amtzoo_hilbert import experiment
from amtzoo_hilbert.draw import draw

TINY = {
    "frontend.per_octave": 6,
    "transcriber.width": 1,
    "data": {"seconds": 1, "batch": 2, "rendered": [{"synthesised": 2}]},
    "schedule": {"steps": 2, "precision": "float32"},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return runs.train(read_recipe("hilbert-piano", changes=TINY), tmp_path_factory.mktemp("run"))


@pytest.fixture
def run_draw(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["draw", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            run_command(draw)
        return stopped.value.code, capsys.readouterr().err

    return run


def test_the_filters_are_drawn(trained, run_draw, tmp_path):
    assert run_draw(trained.path, "-o", tmp_path / "filters.png") == (0, "")
    assert imread(tmp_path / "filters.png")[..., :3].std() > 0.1


@pytest.mark.parametrize(
    ("name", "cause"), [("filters.png", "has no learned filters"), ("filters.mid", ".png, .svg")]
)
def test_what_cannot_be_drawn_gets_one_line(run_draw, tmp_path, name, cause):
    code, message = run_draw("overtone-general", "-o", tmp_path / name)
    assert (code, message.count("\n")) == (1, 1)
    assert cause in message
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("trainer", [n for n in registry.trainers.names() if not is_fitter(n)])
def test_the_divergence_reaches_the_loss_under_any_trainer(trainer, tmp_path):
    recipe = read_recipe("hilbert-piano", changes=TINY | {"trainer": trainer})
    model = TorchModel.build("test", recipe.frontend, recipe.transcriber)
    losses = {}
    loop = Loop(model.trainer(recipe.trainer)[0], Checkpoint(recipe), tmp_path)
    loop.run(dict, lambda done, step, metrics: losses.update(metrics))
    assert losses["loss/kl"] > 0


def test_the_experiment_varies_only_the_frontend():
    warm, *others = experiment.recipes(Path("data"), Path("work"), steps=7)
    assert {each.start_from for each in others} == {str(Path("work", warm.name))}
    for each in others:
        assert (each.transcriber, each.data) == (warm.transcriber, warm.data)
        assert (each.schedule.steps, each.schedule.minutes) == (7, None)
    assert len({str(each.frontend) + str(each.frozen) for each in others}) == len(others)


def test_a_row_of_the_table_has_every_figure(trained):
    figures = dict(zip(experiment.HEADER, experiment.row(trained), strict=True))
    assert float(figures["sparsity in frequency"]) > 80
    assert float(figures["shift variation"]) < 1


@pytest.mark.parametrize("name", [name for name in registry.recipes.names() if "hilbert" in name])
def test_recipes_build_on_the_published_number_of_bins(name):
    recipe = read_recipe(name)
    model = TorchModel.build(name, recipe.frontend, recipe.transcriber)
    assert model.system.features(torch.zeros(1, 1024)).shape == (1, 1, 2, 252)
