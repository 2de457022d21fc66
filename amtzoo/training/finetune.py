"""Adapting a trained model to a user's recordings, and proving that it helped."""

import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from amtzoo.datasets import WHOLE, read_labels, work_of
from amtzoo.errors import DataError, TrainingError
from amtzoo.evaluation import is_own_output
from amtzoo.files import atomically
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Piece
from amtzoo.runtime.graph import Graph
from amtzoo.runtime.model import Model
from amtzoo.runtime.note_model import NoteModel
from amtzoo.store.catalogue import ModelName, find_model
from amtzoo.store.config import About, Component, Config
from amtzoo.store.folder import CONFIG, GRAPH, WEIGHTS, ModelFolder
from amtzoo.training import runs
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.export import rewrite
from amtzoo.training.holdout import Division, as_source, divide, narrowed
from amtzoo.training.outputs import RUN_FOLDER, Report, insist_unused
from amtzoo.training.recipe import Data, Optimiser, Recipe, Recorded, Schedule
from amtzoo.training.validation import PEDAL_OUTPUTS, Validation

BEFORE, RETUNED, TRAINED = "before", "new thresholds", "fine-tuned"
MUON_TO_ADAM = 5
GENTLE_VAT = Component("vat", {"epsilon": 0.2})
"""The nudge of the shipped recipes that start from trained weights: a tenth of the paper's."""
EVALUATORS = ("note", "note-offset", "frame")
NOISE = 0.5
"""A fall in note F1 of up to this many points is no reason to pass over a gain in offsets."""

Folder = str | os.PathLike[str]
Scores = Mapping[str, float]

logger = logging.getLogger("amtzoo")


@dataclass(frozen=True)
class Outcome:
    folder: ModelFolder
    division: Division
    scores: Mapping[str, Scores]
    """Mean F1 in percent on `division.test`, by candidate and evaluator."""
    kept: str
    """The candidate that `folder` holds: "before", "new thresholds" or "fine-tuned"."""

    @property
    def before(self) -> Scores:
        return self.scores[BEFORE]

    @property
    def after(self) -> Scores:
        return self.scores[self.kept]


def finetune(
    model: ModelName,
    data: Folder,
    output: Folder | None = None,
    *,
    unlabelled: Folder | None = None,
    layout: str | None = None,
    split: str | None = None,
    only: Sequence[str] = ("*",),
    steps: int = 300,
    learning_rate: float = 4e-4,
    report: Report = lambda *_: None,
) -> Outcome | None:
    """Train `model` on most of `data`, and write to `output` whatever does best on the rest.

    The same call resumes a run. Of several processes, only the main one returns an outcome.
    """
    base = find_model(model)
    has_network = base.config.task == "notes" and base.config.frontend
    if not (has_network and {GRAPH, WEIGHTS} <= base.config.files.keys()):
        raise TrainingError(f"{base.name} was not trained by gradient, so it cannot be fine-tuned")
    if steps < 1 or not learning_rate > 0:
        raise TrainingError("the steps and the learning rate must be above 0")
    name, rate = f"{base.name}-finetuned", base.config.sample_rate
    output = Path(output or Path("runs", name))
    run = output / RUN_FOLDER / "candidate"
    source = Recorded(Path(data).absolute(), layout, split, list(only)).for_training()
    if source.split != split:
        logger.warning("using the split %s; --split %s takes every piece", source.split, WHOLE)
    labels = _labels(source)
    division = divide(list(labels))
    _insist_on_corrections(_open(base), {piece: labels[piece] for piece in division.test.pieces})
    _claim(output, run, labels)

    training, tuning, test = (
        as_source(part, source, labels, (output / RUN_FOLDER / role).absolute(), rate)
        for role, part in division._asdict().items()
    )
    pedalled = any(labels[piece].pedals for piece in division.training.pieces)
    recipe = Recipe(
        name=name,
        frontend=base.config.frontend,
        transcriber=base.config.transcriber,
        data=Data(
            labelled=[training],
            unlabelled=[_unheard(Path(unlabelled).absolute(), division)] if unlabelled else [],
            batch=4,
            unlabelled_batch=4,
            effects=0.5,
        ),
        schedule=Schedule(steps=steps, checkpoint_minutes=0.5),
        trainer=GENTLE_VAT if unlabelled else Component("supervised"),
        optimiser=Optimiser("muon", learning_rate, MUON_TO_ADAM * learning_rate, warmup=10),
        start_from=base.address,
        muted=list(PEDAL_OUTPUTS) if "pedal" in base.config.thresholds and not pedalled else [],
        graph=base.config.precision,
    )
    tuner, judge = (Validation.of(Data(validation=[each]), rate) for each in (tuning, test))
    if not (trained := runs.train(recipe, run, report)):
        return None

    candidates = {BEFORE: base}
    for label, folder in ((RETUNED, base), (TRAINED, trained)):
        thresholds = tuner.tune(_open(_with_thresholds(folder, base.config.thresholds)))
        candidates[label] = _with_thresholds(folder, thresholds)
    scores = {label: _scores(folder, judge) for label, folder in candidates.items()}
    kept = _best(scores)
    if (output / CONFIG).exists():
        written = ModelFolder.open(output)
        if written.config.files.get(WEIGHTS) == candidates[kept].config.files[WEIGHTS]:
            return Outcome(written, division, scores, kept)  # With any edits to its config.
    config = replace(
        candidates[kept].config,
        name=name,
        about=_about(base.config, division, scores, kept),
        scores={} if kept == BEFORE else {"tuning part": _scores(candidates[kept], tuner)},
    )
    return Outcome(rewrite(candidates[kept], config, output), division, scores, kept)


def _labels(source: Recorded) -> dict[Piece, Performance]:
    pieces = source.pieces()
    labelled = [piece for piece in pieces if piece.labels] or pieces
    labels = dict(zip(labelled, read_labels(labelled), strict=True))
    if bare := [piece.name for piece in pieces if not piece.labels]:
        logger.warning("no labels were found for %d of the recordings: %s", len(bare), bare[0])
    return labels


def _insist_on_corrections(model: Model, labels: Mapping[Piece, Performance]) -> None:
    if all(is_own_output(each, model.transcribe(piece.audio)) for piece, each in labels.items()):
        first = next(iter(labels)).audio
        raise DataError(f"the labels of {first} are the model's own output, uncorrected")


def _claim(output: Path, run: Path, labels: Mapping[Piece, Performance]) -> None:
    """Resume only on the same data: other data is divided anew, and would leak into the test."""
    digest = hashlib.sha256()
    for piece, each in labels.items():
        digest.update(ascii((piece.name, piece.audio.stat().st_size)).encode())
        digest.update(each.note_table().tobytes() + each.pedal_table().tobytes())
    stamp = output / RUN_FOLDER / "data.sha256"
    if not Checkpoint.path_in(run).exists():
        if Checkpoint.path_in(output).exists():
            raise TrainingError(f"{output} holds a training run: name a new folder")
        insist_unused(output)
        with atomically(stamp) as draft:
            draft.write_text(digest.hexdigest())
    elif not stamp.exists() or stamp.read_text() != digest.hexdigest():
        raise TrainingError(
            f"{output} holds a run on other recordings or labels: name a new folder"
        )


def _unheard(folder: Path, division: Division) -> Recorded:
    """Held-out works give no gradient even without their labels."""
    held = [*division.tuning.pieces, *division.test.pieces]
    works, source = {work_of(piece.name) for piece in held}, Recorded(folder).for_training()
    if not (pieces := [each for each in source.pieces() if work_of(each.name) not in works]):
        raise DataError(f"every recording in {folder} is named like a piece that is held out")
    return narrowed(source, pieces)


def _open(folder: ModelFolder) -> NoteModel:
    return NoteModel(folder.config, Graph(folder.read(GRAPH)))


def _with_thresholds(folder: ModelFolder, thresholds: dict[str, float]) -> ModelFolder:
    return ModelFolder(folder.path, replace(folder.config, thresholds=thresholds), folder.origin)


def _scores(folder: ModelFolder, validation: Validation) -> dict[str, float]:
    (scores,) = validation.scores(_open(folder), EVALUATORS).values()
    return scores


def _best(scores: Mapping[str, Scores]) -> str:
    """Onsets count most, and may hardly get worse. A tie goes to the smaller change."""
    least = scores[BEFORE]["note"] - NOISE
    safe = [label for label, each in scores.items() if each["note"] >= least]
    return max(safe, key=lambda label: 2 * scores[label]["note"] + scores[label]["note-offset"])


def _about(base: Config, division: Division, scores: Mapping[str, Scores], kept: str) -> About:
    """The card may be published, so it names no file."""
    change = {BEFORE: "unchanged", RETUNED: "with new thresholds", TRAINED: "fine-tuned"}[kept]
    figures = "; ".join(f"{label} {each['note']:.1f}" for label, each in scores.items())
    return About(
        summary=f"{base.name}, {change}.",
        instruments=base.about.instruments,
        method=f"The best of three candidates on {division.test} that gave neither a gradient nor "
        f"a threshold. Note F1 there, before any edit to the thresholds: {figures}.",
        data=f"Fine-tuning used {division.training}, and the thresholds {division.tuning}. The "
        f"original weights have the licence {base.about.license}. {base.about.data}",
        credits=base.about.credits,
        limits="It was measured only on recordings like those that tuned it, and may do worse "
        f"than {base.name} on any others. {base.about.limits}",
        license="unknown" if kept == TRAINED else base.about.license,
    )
