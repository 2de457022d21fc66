"""A run from end to end: a recipe in, a model folder out."""

import dataclasses
import logging
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import msgspec
import torch
from msgspec.structs import replace

from amtzoo.audio import Samples
from amtzoo.errors import TrainingError
from amtzoo.runtime.note_model import NoteModel
from amtzoo.runtime.workers import Workers
from amtzoo.store.catalogue import ModelName, find_model
from amtzoo.store.config import Config, Training
from amtzoo.store.folder import CONFIG, ModelFolder
from amtzoo.training.assembly import TorchModel
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.data import Batches
from amtzoo.training.effects import degrade
from amtzoo.training.export import rewrite, write_model
from amtzoo.training.fitting import build_fitter, fit, is_fitter
from amtzoo.training.graph import export_graph, run_in_torch
from amtzoo.training.loop import Loop
from amtzoo.training.modules import Trainer
from amtzoo.training.outputs import Metrics, Report, insist_one_process, insist_unused
from amtzoo.training.recipe import Recipe, record_of, shareable
from amtzoo.training.validation import Validation

CALIBRATION_CLIPS = 48


def train(recipe: Recipe, output: Path, report: Report = lambda *_: None) -> ModelFolder | None:
    """Train into `output`, carrying on from its checkpoint if it has one.

    Of several processes, only the main one writes the model and returns it.
    """
    if is_fitter(recipe.trainer.name):
        return fit(recipe, output, report)
    state = _stored_run(recipe, output)
    stored, state.recipe = state.recipe, _carried_on(state, recipe, output)
    if state.recipe == stored and state.done >= 1 and _is_exported(state, output):
        return ModelFolder.open(output)  # Exporting again would undo edits to its config.
    model = _assemble(state)
    trainer, _ = model.trainer(recipe.trainer)
    if state.done < 1:
        _insist_on_fitting_data(recipe, trainer)
    export_graph(model)  # A network that cannot be exported should fail now, and not hours later.
    validation = Validation.of(recipe.data, model.config.sample_rate)

    def validate() -> Metrics:
        in_torch = NoteModel(model.config, partial(run_in_torch, model.system), Workers(1))
        scores = validation.scores(in_torch, ["note"])
        return {f"note F1/{name}": row["note"] for name, row in scores.items()}

    loop = Loop(trainer, state, output)
    data = loop.run(validate, report) if state.done < 1 else None
    return _finish(state, output, validation, data) if loop.accelerator.is_main_process else None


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
    """Make a model folder from a run's latest checkpoint, or a float32 copy of any other model.

    In its own folder, a model that has no newer checkpoint takes on the edits to its config.
    """
    here = Path(source)
    elsewhere = output if output and output.resolve() != here.resolve() else None
    if elsewhere:
        insist_unused(elsewhere)
    if Checkpoint.path_in(here).exists():
        state = Checkpoint.read(here)
        if elsewhere or not _is_exported(state, here):
            validation = Validation.of(state.recipe.data, _assemble(state).config.sample_rate)
            return _finish(state, output or here, validation)
    if elsewhere:
        return write_model(TorchModel.open(find_model(source)), elsewhere)
    if not (here / CONFIG).exists():
        raise TrainingError(f"{find_model(source).name} is finished: name a folder for its copy")
    folder = ModelFolder.open(here)
    if folder.config.has_edited_thresholds:
        logging.getLogger("amtzoo").warning("the thresholds changed, so any scores are dropped")
    return rewrite(folder, folder.config, here)


def _is_finished(recipe: Recipe, output: Path) -> bool:
    if is_fitter(recipe.trainer.name):
        written = _written(output)
        made_by = build_fitter(recipe.trainer)[1], shareable(recipe)
        return bool(written and (written.trainer, written.recipe) == made_by)
    state = _stored_run(recipe, output)
    state.recipe = _carried_on(state, recipe, output)
    return state.done >= 1 and _is_exported(state, output)


def _is_exported(state: Checkpoint, output: Path) -> bool:
    written = _written(output)
    return bool(written and written.steps == state.step)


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
        for part in ("name", "frontend", "transcriber", "trainer", "fresh", "frozen", "seed")
    }
    fixed["start_from"] = _place(before.start_from) == _place(recipe.start_from)
    fixed["optimiser"] = before.optimiser.name == recipe.optimiser.name
    if changed := [part for part, same in fixed.items() if not same]:
        raise TrainingError(f"{output} holds a run with another {changed[0]}: name a new folder")
    return state


def _place(model: str | None) -> Path | None:
    return Path(model).resolve() if model else None


def _carried_on(state: Checkpoint, recipe: Recipe, output: Path) -> Recipe:
    """`recipe`, unless it takes no more steps: the card may then tell only of those that were."""
    before = state.recipe
    if dataclasses.replace(state, recipe=recipe).done < 1:
        return recipe

    def taught(each: Recipe) -> dict[str, bytes]:
        """Paths go by their last part, since a run may move to another machine."""
        data = replace(each.data, validation=[])
        parts = {"data": data, "optimiser": each.optimiser, "muted": each.muted}
        return {k: msgspec.json.encode(v, enc_hook=lambda p: p.name) for k, v in parts.items()}

    if changed := [part for part, was in taught(before).items() if was != taught(recipe)[part]]:
        raise TrainingError(
            f"{output} holds a finished run, so a change of {changed[0]} would do nothing: "
            "give it more steps or minutes, or name a new folder"
        )
    return replace(recipe, schedule=before.schedule) if state.done >= 1 else recipe


def _insist_on_fitting_data(recipe: Recipe, trainer: Trainer) -> None:
    if recipe.data.unlabelled and trainer.ignores_unlabelled:
        raise TrainingError(
            f"the trainer {recipe.trainer.name} ignores data.unlabelled: "
            "leave that out, or name a trainer such as vat"
        )
    network, spec = trainer.system.network, trainer.system.frontend.spec
    frames = network.window.before + network.window.size + network.window.after
    untaught = recipe.fresh or not recipe.start_from
    if (
        network.learns_positions
        and untaught
        and round(recipe.data.seconds * spec.frame_rate) < frames
    ):
        raise TrainingError(
            f"this {recipe.transcriber.name} knows only the positions that it trains on: raise "
            f"data.seconds to {frames / spec.frame_rate:g}, or shorten its window"
        )
    recipe.data.insist_apart()


def _assemble(state: Checkpoint) -> TorchModel:
    """The run's model as it stands: checkpointed, warm-started or freshly seeded."""
    recipe = state.recipe
    torch.manual_seed(recipe.seed)
    model = TorchModel.build(recipe.name, recipe.frontend, recipe.transcriber)
    if state.step:
        model.load_weights(state.system)
    elif recipe.start_from:
        own = model.system.state_dict()
        origin = find_model(recipe.start_from)
        state.earlier = msgspec.to_builtins(origin.config.stages)
        state.credits = origin.config.about.credits
        start = TorchModel.open(origin).system.state_dict()
        fresh = _named(own | start, recipe.fresh)
        kept = {name: weight for name, weight in start.items() if name not in fresh}
        model.load_weights(kept | {name: own[name] for name in fresh if name in own})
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


def _finish(
    state: Checkpoint, output: Path, validation: Validation, data: Batches | None = None
) -> ModelFolder:
    model = _assemble(state)
    recipe = replace(state.recipe, trainer=model.trainer(state.recipe.trainer)[1])
    credits = dict.fromkeys([recipe.about.credits, state.credits])
    config = replace(
        model.config,
        about=replace(recipe.about, credits="\n\n".join(filter(None, credits))),
        training=record_of(recipe, state.step, state.audio_seconds, state.seconds, state.device),
        earlier_training=msgspec.convert(state.earlier, list[Training]),
    )
    calibration = _calibration(recipe, config, data) if recipe.graph == "int8" else []
    return write_model(TorchModel(model.system, config), output, validation, calibration)


def _calibration(recipe: Recipe, config: Config, data: Batches | None) -> list[Samples]:
    rate, labelled = config.sample_rate, replace(recipe.data, unlabelled=[])
    batch = (data or Batches(labelled, rate, config.hop, [recipe.seed])).sample(CALIBRATION_CLIPS)
    return list(degrade(batch, rate, labelled.effects).audio.numpy())
