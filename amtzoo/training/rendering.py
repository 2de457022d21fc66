"""Whole pieces from a recipe's samplers, as arrays or as a dataset on disk."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from amtzoo import formats
from amtzoo.audio import Samples
from amtzoo.errors import TrainingError
from amtzoo.formats.options import SaveOptions
from amtzoo.formats.wav import write_mono
from amtzoo.notes import Performance
from amtzoo.rhythm.grid import PLAIN_TEMPO
from amtzoo.training.batch import Batch, Clip
from amtzoo.training.effects import degrade
from amtzoo.training.recipe import Data
from amtzoo.training.sampler import Sampler
from amtzoo.training.sampler.scores import LEAD_IN


def render_pieces(
    data: Data, rate: int, pieces: int, seconds: float, seed: int
) -> Iterator[tuple[Samples, Performance]]:
    """Pieces that begin in silence, with the recipe's effects. Training never draws these."""
    if not data.rendered:
        raise TrainingError("the recipe has no data.rendered to render")
    if seconds < 1:
        raise TrainingError("a rendered piece must last a second or more")
    samplers = [Sampler(settings, rate) for settings in data.rendered]
    rng = np.random.default_rng([seed, 1 << 31])

    def endless() -> Iterator[tuple[Samples, Performance]]:
        for number in count():
            clip = samplers[number % len(samplers)].clip(rng, seconds, delay=LEAD_IN + 0.25)
            clip = degraded(rng, clip, rate, data.effects)
            if (labels := clip.performance(rate)).notes:
                yield clip.audio, labels

    return islice(endless(), pieces)


def degraded(rng: Generator, clip: Clip, rate: int, share: float) -> Clip:
    """`clip`, which gets the effects of training with the chance `share`."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(1 << 31)))
        audio, notes, pedals, _ = degrade(Batch.of([clip]), rate, share)
    return Clip(audio[0].numpy(), notes[0].double().numpy(), pedals[0].double().numpy())


def write_piece(
    stem: Path, samples: Samples, labels: Performance, rate: int, suffix: str = "mid"
) -> None:
    """Write `<stem>.wav`, and its labels as `<stem>.<suffix>`."""
    write_mono(Path(f"{stem}.wav"), samples, rate)
    formats.write(labels, Path(f"{stem}.{suffix}"), SaveOptions(tempo=PLAIN_TEMPO))
