"""Dividing a few labelled recordings into those that train, tune and judge a model."""

import glob
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from amtzoo.audio import read_audio, stated_seconds
from amtzoo.datasets import PLAIN_LAYOUT, work_of
from amtzoo.errors import DataError
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Piece
from amtzoo.training.recipe import Recorded
from amtzoo.training.rendering import write_piece

HELD_SHARE = 0.2
MOST_HELD_WORKS = 12


@dataclass(frozen=True)
class Part:
    """The stretch from `start` to `end` of some pieces, as shares of their length."""

    pieces: Sequence[Piece]
    start: float = 0.0
    end: float = 1.0

    @property
    def is_whole(self) -> bool:
        return self.end - self.start == 1

    def __str__(self) -> str:
        count = f"{len(self.pieces)} recording{'s' * (len(self.pieces) != 1)}"
        return count if self.is_whole else f"{self.start:.0%} to {self.end:.0%} of {count}"


class Division(NamedTuple):
    training: Part
    tuning: Part
    """Chooses the thresholds."""
    test: Part
    """Gives neither a gradient nor a threshold."""


def divide(pieces: Sequence[Piece]) -> Division:
    """Hold out whole works. Only where there are fewer than three is one cut in time."""
    by_work: dict[str, list[Piece]] = {}
    for piece in pieces:
        by_work.setdefault(work_of(piece.name), []).append(piece)
    # A hash shuffles alike on every machine, and a new piece hardly moves the others.
    works = [by_work[name] for name in sorted(by_work, key=_shuffled)]
    if len(works) == 1:
        return Division(Part(pieces, 0, 0.6), Part(pieces, 0.6, 0.8), Part(pieces, 0.8, 1))
    if len(works) == 2:
        shorter, longer = sorted(works, key=lambda work: sum(map(_seconds, work)))
        return Division(Part(longer), Part(shorter, 0, 0.5), Part(shorter, 0.5, 1))
    held = min(round(HELD_SHARE * len(works)), MOST_HELD_WORKS)
    groups = works[2 * held :], works[held : 2 * held], works[:held]
    return Division(*(Part([piece for work in group for piece in work]) for group in groups))


def narrowed(source: Recorded, pieces: Iterable[Piece]) -> Recorded:
    """`source`, with exactly these pieces."""
    return msgspec.structs.replace(source, only=[glob.escape(piece.name) for piece in pieces])


def as_source(
    part: Part, source: Recorded, labels: Mapping[Piece, Performance], scratch: Path, rate: int
) -> Recorded:
    """A part of `source` for a recipe. Excerpts become files in `scratch`, at `rate` Hz."""
    if part.is_whole:
        _insist_on_notes(part, (labels[piece] for piece in part.pieces))
        return narrowed(source, part.pieces)
    audio = [read_audio(piece.audio, rate) for piece in part.pieces]
    # A mix and its stems are cut at the same moment, even if they differ in length.
    first, last = (round(share * max(map(len, audio))) for share in (part.start, part.end))
    excerpts = {
        f"{number:04}": (samples[first:last], labels[piece].excerpt(first / rate, last / rate))
        for number, (piece, samples) in enumerate(zip(part.pieces, audio, strict=True))
        if len(samples) > first
    }
    _insist_on_notes(part, (notes for _, notes in excerpts.values()))
    for name, (samples, notes) in excerpts.items():
        write_piece(scratch / name, samples, notes, rate, suffix="json")
    return Recorded(scratch, PLAIN_LAYOUT, only=[f"{name}.wav" for name in excerpts])


def _insist_on_notes(part: Part, labels: Iterable[Performance]) -> None:
    if not any(each.notes for each in labels):
        where = "" if part.is_whole else f" from {part.start:.0%} to {part.end:.0%} of its length"
        raise DataError(f"{part.pieces[0].audio} has no labelled notes{where}")


def _shuffled(name: str) -> bytes:
    return hashlib.sha256(ascii(name).encode()).digest()


def _seconds(piece: Piece) -> float:
    return stated_seconds(piece.audio) or 0
