"""A model that names the instrument. Its graph gives each frame a `level` and `likelihood`s."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from amtzoo.audio import Progress, Source, read_blocks
from amtzoo.registry.protocols import Activations, Engine
from amtzoo.runtime.excerpt import Excerpt
from amtzoo.runtime.model import Guess, Model
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.windows import Windower
from amtzoo.runtime.workers import Workers
from amtzoo.store.config import Config, Instrument

QUIETEST = 1e-3
"""A frame or a window with less than this share of the greatest power is a pause."""
SHARPNESS = 3.0
"""Frames are far from independent, so a whole window weighs only as much as this many."""


class Recogniser(Model):
    """It judges each window apart, so a few odd seconds cannot outvote the rest."""

    def __init__(self, config: Config, engine: Engine, workers: Workers) -> None:
        limit = (
            f"{config.name} names instruments and finds no notes: use it to identify, "
            "or transcribe with the model auto"
        )
        super().__init__(config, workers.threads, limit)
        self._run = partial(workers.run, config, engine)

    def identify(
        self,
        audio: Source,
        sample_rate: float | None = None,
        *,
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> list[Guess]:
        rate = options.rate(self.config.sample_rate)
        blocks = Excerpt(options, rate).cut(read_blocks(audio, rate, sample_rate, progress), True)
        windows = Windower(self.config.window, self.config.hop).cut(blocks)
        return _rank(self.config.instruments, self._run(windows))


def sounding(levels: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which of these powers are no pause."""
    return levels > QUIETEST * float(levels.max(initial=0))


def _rank(instruments: Sequence[Instrument], windows: Iterable[Activations]) -> list[Guess]:
    peaks, votes = [], []
    for window in windows:
        levels = window["level"][:, 0]
        if len(frames := window["likelihood"][sounding(levels)]):
            evidence = SHARPNESS * frames.mean(0, np.float64)
            peaks.append(levels.max())
            votes.append(len(frames) * np.exp(evidence - np.logaddexp.reduce(evidence)))
    if not votes:
        return []
    total = np.array(votes)[sounding(np.array(peaks))].sum(0)
    shares = zip(instruments, (total / total.sum()).tolist(), strict=True)
    guesses = (Guess(each.name, each.family, each.program, share) for each, share in shares)
    return sorted(guesses, key=lambda guess: -guess.share)
