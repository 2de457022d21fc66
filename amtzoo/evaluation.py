"""Running evaluators over a piece or a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from amtzoo import registry
from amtzoo.audio import Progress
from amtzoo.datasets import read_labels
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Piece, Score
from amtzoo.runtime.model import Model


@dataclass(frozen=True)
class Report:
    """Scores by piece and evaluator."""

    pieces: Mapping[str, Mapping[str, Score]]

    @property
    def mean(self) -> dict[str, Score]:
        """Unweighted means over the pieces that each evaluator could score."""
        columns: dict[str, list[Score]] = {}
        for scores in self.pieces.values():
            for name, each in scores.items():
                columns.setdefault(name, []).append(each)
        return {name: Score(*map(fmean, zip(*rows, strict=True))) for name, rows in columns.items()}


def score(
    reference: Performance, estimate: Performance, evaluators: Sequence[str] | None = None
) -> dict[str, Score]:
    """Score one piece, by default with every evaluator. Both sides are first pedal-extended."""
    reference, estimate = reference.sustained(), estimate.sustained()
    names = evaluators or registry.evaluators.names()
    scores = {name: registry.evaluators.get(name)(reference, estimate) for name in names}
    return {name: each for name, each in scores.items() if each is not None}


def evaluate(
    model: Model,
    pieces: Sequence[Piece],
    evaluators: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """Transcribe and score each piece. `progress` counts pieces."""
    scores = {}
    for piece, labels in zip(pieces, read_labels(pieces), strict=True):
        scores[piece.name] = score(labels, model.transcribe(piece.audio), evaluators)
        if progress:
            progress(len(scores), len(pieces))
    return Report(scores)
