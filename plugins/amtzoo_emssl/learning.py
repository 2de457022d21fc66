"""Iterative EM: label the unlabelled examples, refit to them, and go round again."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from amtzoo_emssl.mixture import Frames, Mixture

FIRST_STEPS = 15
"""Of EM, on the labelled examples alone."""
WARM_STEPS = 3
"""Of EM, each time that a mixture is refitted."""

Classes = Sequence[Sequence[Frames]]
"""The examples of each class. An example is a note, or a few seconds of playing."""


class Scaling(NamedTuple):
    """Gives each feature a variance of 1 within a class, so that one floor suits them all."""

    centre: NDArray[np.float32]
    spread: NDArray[np.float32]

    @classmethod
    def of(cls, labelled: Classes) -> Self:
        classes = [np.concatenate(examples) for examples in labelled]
        variance = np.mean([frames.var(0) for frames in classes], 0)
        return cls(np.mean([frames.mean(0) for frames in classes], 0), np.sqrt(variance + 1e-4))

    def __call__(self, examples: Sequence[Frames]) -> list[Frames]:
        return [(frames - self.centre) / self.spread for frames in examples]


class Classifier:
    """Labels a fixed set of examples, and scores them again only under mixtures that are new."""

    def __init__(self, examples: Sequence[Frames]) -> None:
        self.frames = np.concatenate(examples)
        self.lengths = np.array([len(example) for example in examples])
        self._scores: dict[Mixture, NDArray[np.float64]] = {}

    def scores(self, mixtures: Sequence[Mixture]) -> NDArray[np.float64]:
        """Summed log-likelihoods, of shape (classes, examples)."""
        known = self._scores
        self._scores = {
            each: known[each] if each in known else self._sum(each) for each in mixtures
        }
        return np.array([self._scores[each] for each in mixtures])

    def labels(self, mixtures: Sequence[Mixture]) -> NDArray[np.intp]:
        """The likeliest class of each example, under equal priors."""
        labels: NDArray[np.intp] = self.scores(mixtures).argmax(0)
        return labels

    def _sum(self, mixture: Mixture) -> NDArray[np.float64]:
        starts = self.lengths.cumsum() - self.lengths
        return np.add.reduceat(mixture.log_likelihood(self.frames), starts, dtype=np.float64)


@dataclass(frozen=True)
class Iteration:
    mixtures: Sequence[Mixture]
    rounds: float
    """How many times each class has been refitted so far."""
    weight: int
    """How many times each labelled example counted."""


def fit_labelled(labelled: Classes, components: int, floor: float, rng: Generator) -> list[Mixture]:
    """A mixture for each class."""
    classes = (np.concatenate(examples) for examples in labelled)
    return [
        Mixture.by_k_means(each, components, floor, rng).refit(each, FIRST_STEPS)
        for each in classes
    ]


def iterate(
    mixtures: Sequence[Mixture],
    labelled: Classes,
    unlabelled: Sequence[Frames],
    *,
    classwise: bool,
    weighting: bool,
    rounds: int,
) -> Iterator[Iteration]:
    """Refit until the weight is 1 and a whole round changes no label, or for `rounds` at most.

    With `classwise`, an iteration refits one class, and not all. With `weighting`, the labelled
    examples at first weigh as much as the unlabelled ones in all, and one copy less each round.
    """
    if not unlabelled:
        return
    pool, own = Classifier(unlabelled), [np.concatenate(examples) for examples in labelled]
    first_weight = math.ceil(len(unlabelled) / sum(map(len, labelled))) if weighting else 1
    mixtures, labels = list(mixtures), pool.labels(mixtures)
    turns = np.array_split(np.arange(len(own)), len(own) if classwise else 1)
    for done in range(rounds):
        # The weight starts lower where it would not otherwise reach 1 in time.
        weight = max(min(first_weight - done, rounds - done), 1)
        settled = weight == 1
        for turn in turns:
            for index in turn:
                adopted = pool.frames[np.repeat(labels == index, pool.lengths)]
                weights = np.repeat(
                    np.array([weight, 1], np.float32), [len(own[index]), len(adopted)]
                )
                frames = np.concatenate([own[index], adopted])
                mixtures[index] = mixtures[index].refit(frames, WARM_STEPS, weights)
            before, labels = labels, pool.labels(mixtures)
            settled &= np.array_equal(before, labels)
            yield Iteration(tuple(mixtures), done + (turn[-1] + 1) / len(own), weight)
        if settled:
            return
