"""A mixture of diagonal Gaussians, fitted by EM to frames that may carry weights."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Frames = NDArray[np.float32]
"""Shape (frames, features), scaled so that each feature's variance is about 1."""

K_MEANS_STEPS = 5
NEGLIGIBLE = -40
"""Smaller log ratios would only make denormal numbers, which are slow."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """`shares` has shape (components,), and the others (components, features)."""

    shares: NDArray[np.float32]
    means: NDArray[np.float32]
    variances: NDArray[np.float32]
    floor: float
    """The least variance. The fewer the examples, the higher it should be."""

    @classmethod
    def by_k_means(cls, frames: Frames, components: int, floor: float, rng: Generator) -> Self:
        means = frames[rng.choice(len(frames), components, replace=len(frames) < components)]
        for _ in range(K_MEANS_STEPS):
            nearest = (means @ frames.T - np.square(means).sum(1, keepdims=True) / 2).argmax(0)
            members = nearest == np.arange(components)[:, None]
            mixture = cls._maximise(_moments(frames), members.astype(np.float32), floor)
            means = mixture.means
        return mixture

    def log_likelihood(self, frames: Frames) -> NDArray[np.float32]:
        """Of each frame, in nats."""
        return self._expect(_moments(frames))[0]

    def refit(self, frames: Frames, steps: int, weights: NDArray[np.float32] | float = 1) -> Self:
        """After `steps` of EM from here. A frame of weight w counts as w copies."""
        mixture, moments = self, _moments(frames)
        for _ in range(steps):
            mixture = self._maximise(moments, mixture._expect(moments)[1] * weights, self.floor)
        return mixture

    def _expect(self, moments: Frames) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Log-likelihoods, and responsibilities of shape (components, frames)."""
        precisions = 1 / self.variances
        spreads = np.square(self.means) * precisions + np.log(2 * math.pi * self.variances)
        joint = np.hstack([self.means * precisions, -precisions / 2]) @ moments.T
        joint += (np.log(self.shares) - spreads.sum(1) / 2)[:, None]
        peak = joint.max(0)
        odds = np.exp(np.maximum(joint - peak, NEGLIGIBLE))
        total = odds.sum(0)
        return peak + np.log(total), odds / total

    @classmethod
    def _maximise(
        cls, moments: Frames, responsibilities: NDArray[np.float32], floor: float
    ) -> Self:
        counts = responsibilities.sum(1) + 1e-6  # A component may have lost every frame.
        means, squares = np.hsplit(responsibilities @ moments / counts[:, None], 2)
        return cls(counts / counts.sum(), means, np.maximum(squares - means**2, floor), floor)


def _moments(frames: Frames) -> Frames:
    return np.hstack([frames, np.square(frames)])
