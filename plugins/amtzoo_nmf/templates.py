"""What the two methods share: a linear map from activations to spectra, and its inversion.

Activations have shape (frames, keys), and spectra (frames, bands).
"""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np

from amtzoo_nmf.settings import Settings
from amtzoo_nmf.spectrum import Array, around, triangles

FLOOR = 1e-9
"""An activation of 0 would never recover, and tinier ones slow the processor."""
LEAD = 4
"""The frames before the strike in the spectrogram of a single note."""
PLAIN_ITERATIONS = 4
"""Sparsity waits for these, so that it favours keys that the sound supports."""
FAINT = 0.5
"""A key is faint if its activations nearby add up to less than this share of the loudest frame."""


class Templates(Protocol):
    """A dataclass of arrays, which are the model's weights."""

    @classmethod
    def learn(cls, notes: Sequence[Array], frames: int, iterations: int) -> Self:
        """From the spectrogram of a single note for each key."""

    @property
    def timbres(self) -> Array:
        """Shape (keys, bands): the spectrum of each held key, with a sum of 1."""

    def envelopes(self, activations: Array) -> Array:
        """How much of its timbre each key sounds in each frame."""

    def synthesise(self, activations: Array) -> Array:
        """The spectra that these activations give."""

    def correlate(self, spectra: Array) -> Array:
        """The transpose of `synthesise`."""


def solve(templates: Templates, spectra: Array, settings: Settings) -> tuple[Array, Array]:
    """Activations, and spectra of noise, that together are near `spectra` by KL divergence."""
    bands, total = spectra.shape[1], spectra.sum(1, keepdims=True) + FLOOR
    noises = triangles(np.linspace(0, bands - 1, settings.noise_bands), bands)
    noises /= noises.sum(1, keepdims=True)
    cost = templates.correlate(np.ones_like(spectra)) + FLOOR
    activations = np.ones_like(cost) * total / cost.shape[1]
    hiss = np.repeat(total / 40, len(noises), axis=1)
    faint = FAINT * around(total, 12, 12).max(0)
    for iteration in range(settings.iterations):
        ratio = spectra / (templates.synthesise(activations) + hiss @ noises + FLOOR)
        gain = templates.correlate(ratio) / cost
        if settings.sparsity and iteration >= PLAIN_ITERATIONS:
            gain /= 1 + settings.sparsity / (1 + around(activations, 10, 10).sum(0) / faint)
        # The first update sets the scale, which a long stride would overshoot.
        activations = np.maximum(activations * gain ** (settings.stride if iteration else 1), FLOOR)
        hiss = np.maximum(hiss * (ratio @ noises.T), FLOOR)
    return activations, hiss @ noises


def lagged(activations: Array, lags: int) -> Array:
    """Shape (frames, lags, keys), where [t, i] is frame t - i."""
    return np.ascontiguousarray(around(activations, lags - 1, 0)[::-1].swapaxes(0, 1))


def unlagged(by_lag: Array) -> Array:
    """The transpose of `lagged`."""
    summed = by_lag[:, 0].copy()
    for lag in range(1, by_lag.shape[1]):
        summed[:-lag] += by_lag[lag:, lag]
    return summed
