"""Running evaluators over a piece or a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from amtzoo import registry
from amtzoo.audio import Progress
from amtzoo.datasets import read_labels
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Measure, Piece
from amtzoo.runtime.model import Model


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
    names = evaluators or registry.evaluators.names()
    scores = {name: registry.evaluators.get(name)(reference, estimate) for name in names}
    return {name: each for name, each in scores.items() if each is not None}


def evaluators_for(model: Model) -> list[str]:
    """Every evaluator, less those of the pedal if the model does not listen for it."""
    hears_pedal = "pedal" in model.config.thresholds
    return [n for n in registry.evaluators.names() if hears_pedal or not n.startswith("pedal")]


def evaluate(
    model: Model,
    pieces: Sequence[Piece],
    evaluators: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """Transcribe and score each piece. `progress` counts pieces."""
    scores, evaluators = {}, evaluators or evaluators_for(model)
    for piece, labels in zip(pieces, read_labels(pieces), strict=True):
        scores[piece.name] = score(labels, model.transcribe(piece.audio), evaluators)
        if progress:
            progress(len(scores), len(pieces))
    return Report(scores)
