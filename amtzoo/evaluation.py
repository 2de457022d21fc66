"""Running evaluators over a piece or a dataset."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from amtzoo import registry
from amtzoo.audio import Progress
from amtzoo.datasets import named, read_labels
from amtzoo.errors import DataError
from amtzoo.notes import Performance, Table
from amtzoo.registry.protocols import Measure, Piece
from amtzoo.runtime.model import Model

SAME_TIME = 0.002
"""Seconds, which is more than any format rounds by."""


@dataclass(frozen=True)
class Report:
    """Scores by piece and evaluator."""

    pieces: Mapping[str, Mapping[str, Measure]]

    @property
    def mean(self) -> dict[str, Measure]:
        """Unweighted means over the pieces that each evaluator could score."""
        columns: dict[str, list[Measure]] = {}
        for scores in self.pieces.values():
            for name, each in scores.items():
                columns.setdefault(name, []).append(each)
        return {
            name: type(rows[0])(*map(fmean, zip(*rows, strict=True)))
            for name, rows in columns.items()
        }


def score(
    reference: Performance, estimate: Performance, evaluators: Sequence[str] | None = None
) -> dict[str, Measure]:
    """Score one piece, by default with every evaluator. Both sides are first pedal-extended."""
    reference, estimate = reference.sustained(), estimate.sustained()
    named_ones = {name: registry.evaluators.get(name) for name in evaluators or ()}
    chosen = named_ones or registry.evaluators.usable()
    scores = {name: evaluator(reference, estimate) for name, evaluator in chosen.items()}
    return {name: each for name, each in scores.items() if each is not None}


def evaluators_for(model: Model) -> list[str]:
    """Every evaluator, less those of the pedal if the model does not listen for it."""
    hears_pedal = "pedal" in model.config.thresholds
    return [n for n in registry.evaluators.usable() if hears_pedal or not n.startswith("pedal")]


def is_own_output(labels: Performance, estimate: Performance) -> bool:
    """Whether `labels` are what a model gave, saved in some format and never corrected."""

    def by_key(performance: Performance) -> Table:
        return np.array(sorted(performance.note_table()[:, [2, 0, 1, 3]].tolist()))

    return 0 < len(labels.notes) == len(estimate.notes) and any(
        np.allclose(by_key(labels), by_key(saved), rtol=0, atol=SAME_TIME)
        for saved in (estimate, estimate.sustained())
    )


def evaluate(
    model: Model,
    pieces: Sequence[Piece],
    evaluators: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """Score each piece whose labels are not the model's own output. `progress` counts pieces."""
    scores, evaluators = {}, evaluators or evaluators_for(model)
    for done, (piece, labels) in enumerate(zip(pieces, read_labels(pieces), strict=True), 1):
        if not is_own_output(labels, estimate := model.transcribe(piece.audio)):
            scores[piece.name] = score(labels, estimate, evaluators)
        if progress:
            progress(done, len(pieces))
    if own := [piece.name for piece in pieces if piece.name not in scores]:
        problem = f"the labels of {named(own)} are the model's own output, uncorrected"
        if not scores:
            raise DataError(problem)
        logging.getLogger("amtzoo").warning("%s, and were left out", problem)
    return Report(scores)
