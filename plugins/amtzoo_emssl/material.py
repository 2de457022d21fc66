"""Examples to learn from: the sounding frames of each window of a recording or a phrase."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.random import Generator

from amtzoo.audio import Samples, read_blocks
from amtzoo.errors import DataError, TrainingError
from amtzoo.registry.protocols import Piece
from amtzoo.runtime.recogniser import sounding
from amtzoo.runtime.windows import Windower, run_window
from amtzoo.store.config import Program
from amtzoo.training.batch import Batch
from amtzoo.training.effects import degrade
from amtzoo.training.sampler import Sampler
from amtzoo.training.sampler.bank import Instrument
from amtzoo_emssl.features import Features
from amtzoo_emssl.mixture import Frames

STRIDE = 4
"""Neighbouring frames are alike, so only one in this many is fitted to."""
RECORDED_SHARE = 0.9
MOST_PARTNERS = 3
BATCH = 16


class Kind(Struct, frozen=True, forbid_unknown_fields=True):
    """What a recipe says of one class."""

    family: str = ""
    program: Program | None = None
    sounds: list[str] = []
    """Patterns for the names of the sampler's instruments that play it."""
    ensemble: list[str] = []
    """Other classes: the first plays with from `partners` to three of the rest."""
    partners: Literal[1, 2, 3] = 1

    def is_played_by(self, sound: str) -> bool:
        return any(fnmatch(sound, pattern) for pattern in self.sounds)


def recorded(features: Features, path: Path) -> list[Frames]:
    """A recording's examples, cut as `identify` would cut it, less its pauses."""
    blocks = read_blocks(path, features.spec.sample_rate)
    examples, peaks = [], []
    for frames, peak in _heard(features, Windower(features.window, features.spec.hop).cut(blocks)):
        examples.append(frames)
        peaks.append(peak)
    return [each for each, loud in zip(examples, sounding(np.array(peaks)), strict=True) if loud]


def class_of(piece: Piece) -> str:
    """The name of the subfolder that a labelled recording lies in."""
    *folders, _ = PurePosixPath(piece.name).parts
    if not folders:
        raise DataError(
            f"{piece.audio} has no class: put it in a subfolder named for its instrument"
        )
    return folders[0]


class Phrases:
    """Music from the sampler, played by one class at a time and made to sound recorded."""

    def __init__(self, features: Features, sampler: Sampler, kinds: Mapping[str, Kind]) -> None:
        self._features, self._sampler, self._kinds = features, sampler, kinds
        self._sounds = {
            name: [each for each in sampler.instruments if kind.is_played_by(each.name)]
            for name, kind in kinds.items()
        }
        for name, kind in kinds.items():
            if kind.sounds and not self._sounds[name]:
                raise TrainingError(f"the sampler has none of the sounds of {name!r}")
            if kind.ensemble and not (
                kind.ensemble[1:] and all(map(self._sounds.get, kind.ensemble))
            ):
                raise TrainingError(f"the ensemble {name!r} needs two or more classes with sounds")

    def render(self, name: str, count: int, rng: Generator) -> Iterator[Frames]:
        """Up to `count` examples, since some phrases are rests. Effects use torch's generator."""
        if not (self._sounds[name] or self._kinds[name].ensemble):
            return
        spec, window = self._features.spec, self._features.window
        seconds = (window.before + window.size + window.after) / spec.frame_rate
        for done in range(0, count, BATCH):
            bands = (self._players(name, rng) for _ in range(min(BATCH, count - done)))
            clips = [self._sampler.clip(rng, seconds, players=players) for players in bands]
            batch = degrade(Batch.of(clips), spec.sample_rate, RECORDED_SHARE)
            onsets, ends = batch.notes[..., 0], batch.notes[..., 4]
            played = batch.audio[((onsets < seconds - 1) & (ends > 1)).any(1)]
            yield from (frames for frames, _ in _heard(self._features, played.numpy()))

    def _players(self, name: str, rng: Generator) -> list[Instrument]:
        kind, names = self._kinds[name], [name]
        if kind.ensemble:
            lead, *others = kind.ensemble
            count = rng.integers(kind.partners, MOST_PARTNERS + 1)
            names = [lead, *rng.permutation(others)[:count]]
        return [self._sounds[each][rng.integers(len(self._sounds[each]))] for each in names]


def _heard(features: Features, windows: Iterable[Samples]) -> Iterator[tuple[Frames, float]]:
    """The frames and the greatest power of each window that is not silent."""
    for samples in windows:
        heard = run_window(features.of, features.window, features.spec.hop, samples)
        levels = heard["level"][:, 0]
        if len(frames := heard["features"][sounding(levels)]):
            yield frames[::STRIDE].copy(), levels.max()
