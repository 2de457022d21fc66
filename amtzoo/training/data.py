"""A recipe's data as an endless series of batches, each a function of the seed and its number."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Protocol

import numpy as np
import soxr
import torch
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset

from amtzoo.audio import FULL_SCALE, read_audio, to_int16
from amtzoo.datasets import read_labels
from amtzoo.notes import Performance, sounding_offsets
from amtzoo.registry.protocols import Piece
from amtzoo.training.batch import Batch, Clip
from amtzoo.training.cache import cache_file, mapped
from amtzoo.training.recipe import Data, Recorded
from amtzoo.training.sampler import Sampler

REUSE_GROUP = 16
DETUNING = 0.15
"""Semitones by which a transposed clip may miss its key."""


class ClipSource(Protocol):
    def clip(self, rng: Generator, seconds: float) -> Clip: ...


class Recordings:
    """Random crops of a dataset's pieces. Longer pieces are drawn more often."""

    def __init__(self, source: Recorded, rate: int, *, labelled: bool) -> None:
        pieces = source.for_training().pieces()
        labels = read_labels(pieces) if labelled else [Performance()] * len(pieces)
        self._rate, self._transpose = rate, source.transpose
        self._pedals = [each.pedal_table() for each in labels]
        self._notes = [
            np.column_stack([notes := each.note_table(), sounding_offsets(notes, pedals)])
            for each, pedals in zip(labels, self._pedals, strict=True)
        ]
        self._files = [self._decoded(piece) for piece in pieces]
        lengths = np.array([len(mapped(file)) + 1 for file in self._files])
        self._shares = lengths / lengths.sum()

    def clip(self, rng: Generator, seconds: float) -> Clip:
        if not self._transpose:
            return self._crop(rng, seconds)
        # As on a tape, the music also gets faster or slower.
        semitones = rng.integers(-self._transpose, self._transpose + 1)
        speed = 2 ** ((semitones + rng.uniform(-DETUNING, DETUNING)) / 12)
        audio, notes, pedals = self._crop(rng, speed * seconds + 0.01)
        audio = soxr.resample(audio, speed * self._rate, self._rate)[: round(seconds * self._rate)]
        notes = notes / [speed, speed, 1, 1, speed] + [0, 0, semitones, 0, 0]
        return Clip(audio, notes, pedals / speed)

    def _crop(self, rng: Generator, seconds: float) -> Clip:
        index = rng.choice(len(self._shares), p=self._shares)
        audio, size = mapped(self._files[index]), round(seconds * self._rate)
        first = rng.integers(max(len(audio) - size, 0) + 1)
        crop = audio[first : first + size].astype(np.float32) / FULL_SCALE
        start, notes, pedals = first / self._rate, self._notes[index], self._pedals[index]
        return Clip(
            np.pad(crop, (0, size - len(crop))),
            notes[(notes[:, 4] > start) & (notes[:, 0] < start + seconds)]
            - [start, start, 0, 0, start],
            pedals[(pedals[:, 1] > start) & (pedals[:, 0] < start + seconds)] - start,
        )

    def _decoded(self, piece: Piece) -> Path:
        path, rate = piece.audio, self._rate
        return cache_file([path], f"recording {rate}", lambda: to_int16(read_audio(path, rate)))


class Batches(Dataset[Batch]):
    """Clips are cut to whole frames of `hop` samples."""

    def __init__(self, data: Data, rate: int, hop: int, seed: Sequence[int]) -> None:
        self.seconds = max(round(data.seconds * rate / hop), 1) * hop / rate
        self._data = data
        self._seed = seed
        self._labelled: list[tuple[ClipSource, float]] = [
            *((Recordings(each, rate, labelled=True), each.weight) for each in data.labelled),
            *((Sampler(each, rate), each.weight) for each in data.rendered),
        ]
        self._unlabelled: list[tuple[ClipSource, float]] = [
            (Recordings(each, rate, labelled=False), each.weight) for each in data.unlabelled
        ]

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([*self._seed, number])
        labelled = self._draw(rng, self._labelled, self._data.batch)
        unlabelled = self._draw(rng, self._unlabelled, self._data.unlabelled_batch)
        return Batch.of(labelled, [clip.audio for clip in unlabelled])

    def sample(self, clips: int) -> Batch:
        """Any number of labelled clips, the same on every call."""
        return Batch.of(self._draw(np.random.default_rng([*self._seed, 0]), self._labelled, clips))

    def from_step(self, step: int, workers: int, device: torch.device) -> Iterator[Batch]:
        """The batches of `step` and all later ones.

        With `reuse`, each group of batches is served that many times, which feeds a GPU that is
        faster than the sampler. The effects still differ each time.
        """
        reuse = self._data.reuse
        size = REUSE_GROUP if reuse > 1 else 1
        groups_done, into_group = divmod(step, size * reuse)
        numbers = count(groups_done * size)
        ahead = max(size // workers, 2) if workers else None  # A whole group is taken at once.
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=numbers,
            num_workers=workers,
            prefetch_factor=ahead,
            pin_memory=device.type == "cuda",
        )
        fresh = (batch.to(device) for batch in loader)
        groups = (list(islice(fresh, size)) * reuse for _ in count())
        return islice(chain.from_iterable(groups), into_group, None)

    def _draw(
        self, rng: Generator, sources: Sequence[tuple[ClipSource, float]], clips: int
    ) -> list[Clip]:
        if not sources:
            return []
        weights = np.array([weight for _, weight in sources])
        picks = rng.choice(len(sources), clips, p=weights / weights.sum())
        return [sources[pick][0].clip(rng, self.seconds) for pick in picks]
