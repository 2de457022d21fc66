"""Held-out audio: scoring a model on it, and choosing thresholds. Recordings need no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache, partial
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from amtzoo.audio import Samples, read_blocks
from amtzoo.datasets import read_labels
from amtzoo.errors import needs_extra
from amtzoo.evaluation import Report, evaluators_for, score
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Engine, Piece
from amtzoo.runtime.model import Model
from amtzoo.runtime.note_model import NoteModel
from amtzoo.runtime.scribe import decode
from amtzoo.store.config import Config
from amtzoo.training.recipe import Data

LONGEST_SECONDS = 120
TUNING_SECONDS = 1800
RENDERED_PIECES = 16
RENDERED_SECONDS = 10
FIRST_TRIES = (0.2, 0.4, 0.6, 0.8)
THRESHOLD_STEP = 0.05
PEDAL_OUTPUTS = ("pedal*", "held")
"""Labels without a pedal leave these alone, or they would teach a model to keep quiet about it."""


class Example(NamedTuple):
    name: str
    samples: Samples
    labels: Performance


@dataclass(frozen=True)
class Validation:
    """Examples by the name of their dataset."""

    sets: Mapping[str, Sequence[Example]]

    @classmethod
    def of(cls, data: Data, rate: int) -> Self:
        """The start of each validation piece; failing those, clips that training never draws."""
        sets: dict[str, list[Example]] = {}
        for source in data.validation:
            pieces = source.pieces()
            examples = sets.setdefault(f"{source.path.name} {source.split or ''}".strip(), [])
            for piece, labels in zip(pieces, read_labels(pieces), strict=True):
                examples.append(_opening(piece, labels, rate))
        if data.rendered and not sets:
            with needs_extra("train"):
                from amtzoo.training.rendering import render_pieces
            clips = render_pieces(data, rate, RENDERED_PIECES, RENDERED_SECONDS, seed=0)
            sets["rendered"] = [Example(str(number), *clip) for number, clip in enumerate(clips)]
        return cls(sets)

    def tuned(self, config: Config, engine: Engine) -> Config:
        """`config` with the thresholds that suit these examples, if any, and its scores on them."""
        if not self.sets:
            return config
        config = replace(config, thresholds=self.tune(NoteModel(config, engine)))
        return replace(config, scores=self.scores(NoteModel(config, engine)))

    def scores(
        self, model: Model, evaluators: Sequence[str] | None = None
    ) -> dict[str, dict[str, float]]:
        """Mean F1 or error in percent, by dataset and evaluator."""
        scores, evaluators = {}, evaluators or evaluators_for(model)
        for name, examples in self.sets.items():
            estimates = (model.transcribe(e.samples, model.config.sample_rate) for e in examples)
            pairs = zip(examples, estimates, strict=True)
            report = Report({e.name: score(e.labels, found, evaluators) for e, found in pairs})
            scores[name] = {key: round(100 * mean.headline, 2) for key, mean in report.mean.items()}
        return scores

    def tune(self, model: NoteModel) -> dict[str, float]:
        """Thresholds that suit all datasets at once, found by climbing along one at a time."""
        rate, best = model.config.sample_rate, dict(model.config.thresholds)
        heard = [
            [(model.activations(e.samples), len(e.samples) / rate, e.labels) for e in few]
            for few in (_thinned(examples, rate) for examples in self.sets.values())
        ]
        # Onsets count most, but only the other two can tell where notes and pedals should end.
        weights = {"note": 2.0, "note-offset": 1.0, "pedal-frame": 1.0}
        evaluators = [name for name in weights if name in evaluators_for(model)]

        @cache
        def merit(thresholds: tuple[tuple[str, float], ...]) -> float:
            def of_piece(estimate: Performance, labels: Performance) -> float:
                scores = score(labels, estimate, evaluators)
                return sum(weights[name] * each.headline for name, each in scores.items())

            return sum(
                fmean(
                    of_piece(decode(model.config, activations, seconds, **dict(thresholds)), labels)
                    for activations, seconds, labels in pieces
                )
                for pieces in heard
            )

        def merit_with(name: str, value: float) -> float:
            return merit(tuple((best | {name: value}).items()))

        pedalled = any(e.labels.pedals for examples in self.sets.values() for e in examples)
        fixed = () if pedalled else PEDAL_OUTPUTS
        for name in [name for name in best if not any(fnmatch(name, each) for each in fixed)]:
            # A first look far and wide, since a threshold can have plateaus and several peaks.
            best[name] = max((best[name], *FIRST_TRIES), key=partial(merit_with, name))
            for step in (THRESHOLD_STEP, -THRESHOLD_STEP):
                while 0 < (value := round(best[name] + step, 2)) < 1:
                    if merit_with(name, value) <= merit_with(name, best[name]):
                        break
                    best[name] = value
        return best


def _thinned(examples: Sequence[Example], rate: int) -> Sequence[Example]:
    """Every so many, since tuning holds all of their activations at once."""
    return examples[:: 1 + sum(len(each.samples) for each in examples) // (TUNING_SECONDS * rate)]


def _opening(piece: Piece, labels: Performance, rate: int) -> Example:
    blocks, limit = [np.zeros(0, np.float32)], LONGEST_SECONDS * rate
    for block in read_blocks(piece.audio, rate):
        blocks.append(block)
        if sum(map(len, blocks)) >= limit:
            break
    # The whole path, since folders of one name form one set, and their pieces may share names too.
    samples = np.concatenate(blocks)[:limit]
    return Example(str(piece.audio), samples, labels.excerpt(0, LONGEST_SECONDS))
