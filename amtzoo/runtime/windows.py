"""Cutting endless audio into overlapping windows."""

from collections.abc import Iterable, Iterator

import numpy as np

from amtzoo.audio import Samples
from amtzoo.registry.protocols import Activations, Engine
from amtzoo.store.config import Window

SILENCE = 1e-6


class Windower:
    """Windows are anchored at the first sample and move by whole frames, so times cannot drift.

    `live` windows are as short as the model allows, unless more audio is already waiting.
    """

    def __init__(self, window: Window, hop: int, live: bool = False) -> None:
        self.samples_seen = 0
        self._hop = hop
        self._step = window.size * hop
        self._least = hop * ((live and window.live) or window.size)
        self._before = window.before * hop
        self._after = window.after * hop
        self._pending = [np.zeros(self._before, np.float32)]
        self._pending_samples = self._before

    def feed(self, samples: Samples) -> list[Samples]:
        """The windows that `samples` completes."""
        self.samples_seen += len(samples)
        self._pending.append(samples)
        self._pending_samples += len(samples)
        context = self._before + self._after
        ready = (self._pending_samples - context) // self._least * self._least
        if ready <= 0:
            return []
        audio = np.concatenate(self._pending)
        self._pending = [audio[ready:]]
        self._pending_samples -= ready
        return self._split(audio[: ready + context])

    def close(self) -> list[Samples]:
        """The windows that hold the ending, with silence after it. The last may be short."""
        silence = np.zeros(-self.samples_seen % self._hop + self._after, np.float32)
        return self._split(np.concatenate([*self._pending, silence]))

    def cut(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        """Every window of a whole recording."""
        for block in blocks:
            yield from self.feed(block)
        yield from self.close()

    def _split(self, audio: Samples) -> list[Samples]:
        context = self._before + self._after
        starts = range(0, len(audio) - context, self._step)
        return [audio[start : start + self._step + context] for start in starts]


def run_window(engine: Engine, window: Window, hop: int, samples: Samples) -> Activations:
    """The activations of a window's own frames, without its context."""
    # Silence gives no notes, whatever a network that normalises its input makes of it.
    sounding = np.abs(samples).reshape(-1, hop).max(axis=1) > SILENCE
    near_sound = np.convolve(sounding, np.ones(5))[2:-2, np.newaxis] > 0
    own = slice(window.before, len(sounding) - window.after)
    return {name: values[own] * near_sound[own] for name, values in engine(samples).items()}
