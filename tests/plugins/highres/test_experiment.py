import json

import pytest
import safetensors.torch
import torch
from msgspec.structs import replace

from amtzoo import Transcription, load
from amtzoo.datasets import find_pieces
from amtzoo.errors import TrainingError
from amtzoo.evaluation import evaluate
from amtzoo.notes import Pedal
from amtzoo.store.config import Component
from amtzoo.training.recipe import Data, Recorded, read_recipe
from amtzoo.training.runs import train, train_all
from amtzoo_highres import experiment
from sounds import SCALE, tones, write_audio

NARROW = {"channels": [2], "embedding": 8, "hidden": 2, "window": 46, "context": 2}


@pytest.fixture(scope="module")
def piece(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "takes"
    for name in ("scale", "held"):
        write_audio(folder / f"{name}.wav", tones(SCALE[:2]))
        Transcription(SCALE[:2], [Pedal(0.4, 0.9)]).save(folder / f"{name}.mid")
    return Recorded(folder)


def narrowed(recipe, piece):
    labelled, held = ([replace(piece, only=[name])] for name in ("scale.wav", "held.wav"))
    return replace(
        recipe,
        frontend=Component("mel", recipe.frontend.settings | {"bands": 8, "window": 512}),
        transcriber=Component("highres", recipe.transcriber.settings | NARROW),
        data=Data(labelled=labelled, validation=held, seconds=1, batch=2),
    )


@pytest.fixture(scope="module")
def folders(piece, tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    return train_all([narrowed(r, piece) for r in experiment.recipes(work, work, steps=2)], work)


def weights(folder):
    return safetensors.torch.load_file(folder.path / "model.safetensors")


def test_both_kinds_take_equal_steps_on_the_same_encoder(folders):
    warm, gru, transformer = map(weights, folders.values())
    assert [folder.config.training.steps for folder in folders.values()] == [3, 2, 2]
    name = "network.encoders.shared.project.weight"
    assert torch.equal(gru[name], warm[name])
    assert torch.equal(transformer[name], warm[name])
    assert folders["highres-transformer"].config.transcriber.settings["offset"] == "transformer"


def test_the_table_has_every_subtask(folders):
    assert {row[1] for row in experiment.table(folders)} == set(experiment.SUBTASKS)


def test_the_transformer_recipe_keeps_all_but_the_velocity_branch(folders, piece, tmp_path):
    start = folders[experiment.WARM_START]
    changes = {"start_from": str(start.path), "schedule": {"steps": 1}}
    changes |= {"optimiser": {"name": "adam", "learning_rate": 1e-12}}
    recipe = narrowed(read_recipe("highres-transformer-piano", changes=changes), piece)
    before, after = weights(start), weights(train(recipe, tmp_path / "swapped"))
    kept = [name for name in before if ".velocity." not in name and name.endswith("weight")]
    assert all(torch.allclose(before[name], after[name]) for name in kept)
    assert "network.branches.velocity.sequence.project.weight" in after

    with pytest.raises(TrainingError, match="no weight is named like loudness"):
        train(replace(recipe, fresh=["loudness"]), tmp_path / "misspelt")
    with pytest.raises(TrainingError, match=r"raise data\.seconds to 1,"):
        train(replace(recipe, data=replace(recipe.data, seconds=0.5)), tmp_path / "short")


def test_a_model_with_a_pedal_is_scored_on_it(folders, piece, cli):
    result = cli("evaluate", folders["highres-gru"].path, piece.path, "--json")
    assert {"pedal", "pedal-frame"} <= json.loads(result.stdout)["mean"].keys()


def test_the_shipped_recipes_differ_only_in_the_velocity_branch():
    plain, swapped = map(read_recipe, ("highres-piano", "highres-transformer-piano"))
    assert swapped.transcriber.settings == plain.transcriber.settings | {"velocity": "transformer"}
    assert (swapped.frontend, swapped.data) == (plain.frontend, plain.data)


def test_a_model_without_a_pedal_is_not_scored_on_it(folders, piece):
    model = load(folders["highres-gru"].path)
    model.config = replace(model.config, thresholds={"onset": 0.3})
    assert not {"pedal", "pedal-frame"} & evaluate(model, find_pieces(piece.path)).mean.keys()
