"""Passages from a folder of MIDI scores."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import symusic
from numpy.random import Generator

from amtzoo.errors import DataError
from amtzoo.notes import Table
from amtzoo.training.sampler.general_midi import PROGRAMS

LEAD_IN = 2.5
"""Seconds of music before a clip, whose notes may still be sounding in it."""


class Passage(NamedTuple):
    """A note table for each part, sorted by onset; the family each was written for; the pedals."""

    parts: list[Table]
    families: list[str]
    pedals: Table


class Scores:
    """Every subfolder is drawn from equally often, so that a large one does not drown the rest."""

    def __init__(self, folder: Path) -> None:
        paths = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in (".mid", ".midi"))
        self._shelves: dict[str | None, dict[Path, list[Passage]]] = defaultdict(dict)
        for path in paths:
            score = _read(path)
            for family in (None, *set(score.families)) if score.parts else ():
                self._shelves[family].setdefault(path.parent, []).append(score)
        if not self._shelves:
            raise DataError(f"{folder} holds no MIDI scores")

    def passage(self, rng: Generator, seconds: float, family: str) -> Passage:
        """A random stretch at a random tempo and in a random key, usually written for `family`."""
        suited = family in self._shelves and rng.random() < 0.8
        shelves = list(self._shelves[family if suited else None].values())
        weights = np.minimum([len(shelf) for shelf in shelves], 30)
        shelf = shelves[rng.choice(len(shelves), p=weights / weights.sum())]
        score = shelf[rng.integers(len(shelf))]

        anchor = score.parts[rng.integers(len(score.parts))]
        stretch = np.exp(rng.uniform(-0.45, 0.35))
        origin = anchor[rng.integers(len(anchor)), 0] - rng.uniform(0, seconds / 2) / stretch
        span = origin + np.array([-LEAD_IN, seconds]) / stretch
        shift = np.array([-origin, -origin, rng.integers(-6, 7), 0])
        passage = Passage([], [], (score.pedals - origin) * stretch)
        for part, written_for in zip(score.parts, score.families, strict=True):
            first, last = np.searchsorted(part[:, 0], span)
            if first < last:
                passage.parts.append((part[first:last] + shift) * [stretch, stretch, 1, 1])
                passage.families.append(written_for)
        near = (passage.pedals[:, 1] > -LEAD_IN) & (passage.pedals[:, 0] < seconds)
        return passage._replace(pedals=passage.pedals[near])


def _read(path: Path) -> Passage:
    # symusic reads a thousand scores in seconds, where pretty_midi takes minutes.
    try:
        tracks = symusic.core.ScoreSecond.from_midi(path.read_bytes()).tracks
    except (OSError, RuntimeError, ValueError) as error:
        raise DataError(f"cannot read {path}: {error}") from error
    score = Passage([], [], np.zeros((0, 2)))
    for track in tracks:
        if track.is_drum or not len(track.notes):
            continue
        notes = track.notes.numpy()
        columns = (
            notes["time"],
            notes["time"] + notes["duration"],
            notes["pitch"],
            notes["velocity"],
        )
        table = np.column_stack(columns).astype(np.float64, order="F")
        score.parts.append(table[np.argsort(table[:, 0], kind="stable")])
        score.families.append(PROGRAMS[track.program].family if track.program in PROGRAMS else "")
        if len(track.pedals) > len(score.pedals):
            presses = sorted((pedal.time, pedal.end) for pedal in track.pedals)
            score = score._replace(pedals=np.array(presses))
    return score
