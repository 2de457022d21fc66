"""A run from end to end: a recipe in, a model folder out."""

import logging
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import torch
from msgspec.structs import replace

from amtzoo.audio import Samples
from amtzoo.errors import TrainingError
from amtzoo.runtime.model import Model
from amtzoo.store.catalogue import ModelName, find_model
from amtzoo.store.config import Config, Training
from amtzoo.store.folder import CONFIG, ModelFolder
from amtzoo.training.assembly import TorchModel
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.data import Batches
from amtzoo.training.effects import degrade
from amtzoo.training.export import write_model
from amtzoo.training.fitting import build_fitter, fit, is_fitter
from amtzoo.training.graph import export_graph, run_in_torch
from amtzoo.training.loop import Loop
from amtzoo.training.outputs import Metrics, Report, insist_one_process, insist_unused
from amtzoo.training.recipe import Recipe, shareable
from amtzoo.training.validation import Validation

CALIBRATION_CLIPS = 48


def train(recipe: Recipe, output: Path, report: Report = lambda *_: None) -> ModelFolder | None:
    """Train into `output`, carrying on from its checkpoint if it has one.

    Of several processes, only the main one writes the model and returns it.
    """
    if is_fitter(recipe.trainer.name):
        return fit(recipe, output, report)
    state = _stored_run(recipe, output)
    if state.recipe == recipe and _is_exported(state, output):
        return ModelFolder.open(output)  # Exporting again would undo edits to its config.
    state.recipe = recipe
    model = _assemble(state)
    trainer, _ = model.trainer(recipe.trainer)
    if recipe.data.unlabelled and trainer.ignores_unlabelled:
        logging.getLogger("amtzoo").warning(
            "the trainer %s ignores data.unlabelled: name another, such as vat", recipe.trainer.name
        )
    export_graph(model)  # A network that cannot be exported should fail now, and not hours later.
    validation = Validation.of(recipe.data, model.config.sample_rate)

    def validate() -> Metrics:
        in_torch = Model(model.config, partial(run_in_torch, model.system), threads=1)
        scores = validation.scores(in_torch, ["note"])
        return {f"note F1/{name}": row["note"] for name, row in scores.items()}

    loop = Loop(trainer, state, output)
    if state.done < 1:
        loop.run(validate, report)
    return _finish(state, output, validation) if loop.accelerator.is_main_process else None


def train_all(
    recipes: Iterable[Recipe], work: Path, report: Report = lambda *_: None
) -> dict[str, ModelFolder]:
    """An experiment: train each recipe in turn into `work`/<its name>, skipping finished ones."""
    insist_one_process("an experiment")
    folders = {}
    for recipe in recipes:
        output = work / recipe.name
        if not _is_finished(recipe, output):
            train(recipe, output, report)
        folders[recipe.name] = ModelFolder.open(output)
    return folders


def export(source: ModelName, output: Path | None = None) -> ModelFolder:
    """Make a model folder from a run's latest checkpoint, or a float32 copy of a model."""
    if output and output.resolve() != Path(source).resolve():
        insist_unused(output)
    if Checkpoint.path_in(Path(source)).exists():
        state = Checkpoint.read(Path(source))
        validation = Validation.of(state.recipe.data, _assemble(state).config.sample_rate)
        return _finish(state, output or Path(source), validation)
    folder = find_model(source)
    if not output or output.resolve() == folder.path.resolve():
        raise TrainingError(f"{source} is a finished model: name a new folder for its copy")
    return write_model(TorchModel.open(folder), output)


def _is_finished(recipe: Recipe, output: Path) -> bool:
    if is_fitter(recipe.trainer.name):
        written = _written(output)
        made_by = build_fitter(recipe.trainer)[1], shareable(recipe)
        return bool(written and (written.trainer, written.recipe) == made_by)
    state = _stored_run(recipe, output)
    state.recipe = recipe
    return _is_exported(state, output)


def _is_exported(state: Checkpoint, output: Path) -> bool:
    written = _written(output)
    return bool(written and written.steps == state.step and state.done >= 1)


def _written(output: Path) -> Training | None:
    return ModelFolder.open(output).config.training if (output / CONFIG).exists() else None


def _stored_run(recipe: Recipe, output: Path) -> Checkpoint:
    """The checkpoint that `recipe` may carry on, with its own recipe still in it; or a new one."""
    if not Checkpoint.path_in(output).exists():
        insist_unused(output)
        return Checkpoint(recipe)
    state = Checkpoint.read(output)
    before = state.recipe
    fixed = {
        part: getattr(before, part) == getattr(recipe, part)
        for part in ("name", "frontend", "transcriber", "trainer", "start_from", "frozen", "seed")
    }
    fixed["optimiser"] = before.optimiser.name == recipe.optimiser.name
    if changed := [part for part, same in fixed.items() if not same]:
        raise TrainingError(f"{output} holds a run with another {changed[0]}: name a new folder")
    return state


def _assemble(state: Checkpoint) -> TorchModel:
    """The run's model as it stands: checkpointed, warm-started or freshly seeded."""
    recipe = state.recipe
    torch.manual_seed(recipe.seed)
    model = TorchModel.build(recipe.name, recipe.frontend, recipe.transcriber)
    if state.step:
        model.load_weights(state.system)
    elif recipe.start_from:
        own = model.system.state_dict()
        start = TorchModel.open(find_model(recipe.start_from)).system.state_dict()
        kept = {n: w for n, w in start.items() if not any(fnmatch(n, p) for p in recipe.fresh)}
        model.load_weights(kept | {name: own[name] for name in _named(own, recipe.fresh)})
    parameters = dict(model.system.named_parameters())
    for name in _named(parameters, recipe.frozen):
        parameters[name].requires_grad_(False)
    if not any(each.requires_grad for each in parameters.values()):
        raise TrainingError("every weight is frozen, so there is nothing to train")
    return model


def _named(names: Collection[str], patterns: Iterable[str]) -> list[str]:
    """The names that match, where each pattern must match some."""
    matches = {pattern: [name for name in names if fnmatch(name, pattern)] for pattern in patterns}
    if idle := [pattern for pattern, found in matches.items() if not found]:
        raise TrainingError(f"no weight is named like {idle[0]}")
    return [name for found in matches.values() for name in found]


def _finish(state: Checkpoint, output: Path, validation: Validation) -> ModelFolder:
    recipe, model = state.recipe, _assemble(state)
    training = Training(
        trainer=model.trainer(recipe.trainer)[1],
        steps=state.step,
        audio_hours=round(state.audio_seconds / 3600, 2),
        minutes=round(state.seconds / 60, 1),
        device=state.device,
        recipe=shareable(recipe),
    )
    config = replace(model.config, about=recipe.about, training=training)
    calibration = _calibration(recipe, config) if recipe.graph == "int8" else []
    return write_model(TorchModel(model.system, config), output, validation, calibration)


def _calibration(recipe: Recipe, config: Config) -> list[Samples]:
    data = replace(recipe.data, batch=CALIBRATION_CLIPS, unlabelled=[])
    batch = Batches(data, config.sample_rate, config.hop, [recipe.seed])[0]
    return list(degrade(batch, config.sample_rate, data.effects).audio.numpy())
