"""The attack/decay model (Cheng et al. 2016): each key is a knock and an exponential decay."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from amtzoo_nmf.spectrum import Array, around
from amtzoo_nmf.templates import FLOOR, LEAD

FIRST_RATE = 0.1
UNIT_FRAMES = 10
"""A key's sum over this many frames is 1, as that of a convolutive template is."""


@dataclass(frozen=True)
class AttackDecay:
    attacks: Array
    """Shape (keys, bands)."""
    decays: Array
    """Shape (keys, bands)."""
    rates: Array
    """Shape (keys,), in nepers per frame."""
    knock: Array
    """The envelope of every attack, centred on its strike."""

    @classmethod
    def learn(cls, notes: Sequence[Array], frames: int, iterations: int) -> Self:
        """Each key first finds its own knock, and is then fitted again under their mean."""
        flat = np.ones(frames, np.float32)
        own = [_fit(note, flat, iterations, reshape=True).knock for note in notes]
        knock = np.mean(own, axis=0) / np.mean(own, axis=0).max()
        keys = [_fit(note, knock, iterations, reshape=False) for note in notes]
        attacks, decays, rates, _ = (np.array(part, np.float32) for part in zip(*keys, strict=True))
        ringing = np.exp(-rates[:, np.newaxis] * np.arange(UNIT_FRAMES, dtype=np.float32)).sum(1)
        sums = (attacks.sum(1) * knock.sum() + decays.sum(1) * ringing)[:, np.newaxis]
        return cls(attacks / sums, decays / sums, rates, knock)

    @property
    def timbres(self) -> Array:
        timbres: Array = self.decays / self.decays.sum(1, keepdims=True)
        return timbres

    def envelopes(self, activations: Array) -> Array:
        envelopes: Array = self._ring(activations) * self.decays.sum(1)
        return envelopes

    def synthesise(self, activations: Array) -> Array:
        return self._strike(activations) @ self.attacks + self._ring(activations) @ self.decays

    def correlate(self, spectra: Array) -> Array:
        backwards = spectra[::-1].copy()
        heard = self._strike(backwards @ self.attacks.T) + self._ring(backwards @ self.decays.T)
        return heard[::-1]

    def _strike(self, activations: Array) -> Array:
        early = len(self.knock) // 2
        neighbours = around(activations, len(self.knock) - 1 - early, early)
        return np.asarray(np.einsum("j,jtk->tk", self.knock[::-1], neighbours))

    def _ring(self, activations: Array) -> Array:
        """y[t] = x[t] + exp(-rate) * y[t - 1], in passes that each reach twice as far back."""
        ringing, reach = activations.copy(), 1
        while reach < len(ringing):
            ringing[reach:] += np.maximum(np.exp(-self.rates * reach), FLOOR) * ringing[:-reach]
            reach *= 2
        return ringing


class _Key(NamedTuple):
    attack: Array
    decay: Array
    rate: float
    knock: Array


def _fit(note: Array, knock: Array, iterations: int, *, reshape: bool) -> _Key:
    """Multiplicative updates, with one activation of 1 at the strike."""
    since = np.arange(len(note), dtype=np.float32) - LEAD
    places = (since[:, np.newaxis] == np.arange(len(knock)) - len(knock) // 2).astype(np.float32)
    note, age = note + FLOOR, np.maximum(since, 0)
    spectra, rate = np.stack([note.mean(0), note.mean(0)]), FIRST_RATE

    def envelopes() -> Array:
        return np.asarray(np.stack([places @ knock, np.exp(-rate * age) * (since >= 0)]) + FLOOR)

    def ratio() -> Array:
        return np.asarray(note / (envelopes().T @ spectra))

    for _ in range(iterations):
        spectra *= envelopes() @ ratio() / envelopes().sum(1, keepdims=True)
        spectra = np.maximum(spectra, FLOOR)
        slope = age * envelopes()[1]
        rate *= float(slope.sum() * spectra[1].sum() / (slope @ ratio() @ spectra[1]))
        if reshape:
            knock = knock * (places.T @ ratio() @ spectra[0]) / spectra[0].sum()
            spectra[0] *= knock.max()
            knock = knock / knock.max()
    return _Key(spectra[0], spectra[1], rate, knock)
