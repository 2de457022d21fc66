"""Convolutive NMF (Wu, Marmoret and Cohen 2022): each key is a short stretch of spectrogram."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from amtzoo_nmf.spectrum import Array
from amtzoo_nmf.templates import FLOOR, LEAD, lagged, unlagged

LATEST_START = 2
"""Frames after the strike. A later swell of a string would make its key's onsets late."""


@dataclass(frozen=True)
class Convolutive:
    patches: Array
    """Shape (lags, keys, bands). Each key's sum is 1."""

    @classmethod
    def learn(cls, notes: Sequence[Array], frames: int, iterations: int) -> Self:
        return cls(np.hstack([cls._of_note(note[LEAD:], frames, iterations) for note in notes]))

    @property
    def timbres(self) -> Array:
        timbres: Array = self.patches.sum(0)
        return timbres

    def envelopes(self, activations: Array) -> Array:
        envelopes: Array = (lagged(activations, len(self.patches)) * self.patches.sum(2)).sum(1)
        return envelopes

    def synthesise(self, activations: Array) -> Array:
        return lagged(activations, len(self.patches)).reshape(len(activations), -1) @ self._matrix

    def correlate(self, spectra: Array) -> Array:
        return unlagged((spectra @ self._matrix.T).reshape(-1, *self.patches.shape[:2]))

    @property
    def _matrix(self) -> Array:
        """Every lag side by side, so that a convolution is one matrix product."""
        return self.patches.reshape(-1, self.patches.shape[2])

    @classmethod
    def _of_note(cls, note: Array, frames: int, iterations: int) -> Array:
        """A factorisation of rank 1, started from the loudest frames of the attack."""
        note = np.pad(note, [(0, max(frames - len(note), 0)), (0, 0)]) + FLOOR
        start = np.convolve(note.sum(1), np.ones(frames), "valid")[: LATEST_START + 1].argmax()
        key = cls(note[start : start + frames, np.newaxis].copy())
        activation = np.full((len(note), 1), FLOOR, np.float32)
        activation[start] = 1
        for _ in range(iterations):
            gain = key.correlate(note / key.synthesise(activation))
            activation = np.maximum(activation * gain / key.correlate(np.ones_like(note)), FLOOR)
            by_lag = lagged(activation, frames)[..., 0].T
            gain = by_lag @ (note / key.synthesise(activation)) / by_lag.sum(1, keepdims=True)
            key = cls(key.patches * gain[:, np.newaxis])
        return np.asarray(key.patches / key.patches.sum())
