"""Instruments made of single recorded notes, each measured once so that labels can be exact."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from amtzoo import formats
from amtzoo.audio import FULL_SCALE, Samples, read_audio, to_int16
from amtzoo.errors import DataError
from amtzoo.training.cache import cached

INDEX = "index.tsv"

TAKE = np.dtype(
    [
        ("instrument", "U80"),
        ("family", "U20"),
        ("articulation", "U10"),
        ("pitch", "f8"),
        ("velocity", "f8"),
        ("gain", "f8"),  # Brings the loudest 50 ms of the int16 audio to an RMS of 1.
        # The rest count samples: `first` from the start of the bank, the others from `first`.
        ("first", "i8"),
        ("length", "i8"),
        ("speaks", "i8"),
        ("loop_start", "i8"),
        ("loop_end", "i8"),
    ]
)


class Take(NamedTuple):
    """One note of one instrument. Any articulation but "sustain" dies away by itself."""

    instrument: str
    family: str
    articulation: str
    pitch: float
    velocity: float
    samples: Samples


@dataclass(frozen=True)
class Instrument:
    name: str
    family: str
    articulation: str
    takes: NDArray[Any]
    audio: NDArray[np.int16]

    @cached_property
    def compass(self) -> tuple[int, int]:
        """The lowest and highest pitch, a little beyond those that were recorded."""
        return round(self.takes["pitch"].min()) - 2, round(self.takes["pitch"].max()) + 3


def instruments_from(
    sources: Sequence[Path], tag: str, rate: int, record: Callable[[], Iterable[Take]]
) -> list[Instrument]:
    """The instruments among the takes that `record` gives, which are cached."""
    packed = cache(lambda: _pack(record(), rate))
    audio = cached(sources, f"{tag} audio {rate}", lambda: packed()[0])
    takes = cached(sources, f"{tag} takes {rate}", lambda: packed()[1])
    groups = (takes[takes["instrument"] == name] for name in np.unique(takes["instrument"]))
    return [
        Instrument(
            str(g["instrument"][0]), str(g["family"][0]), str(g["articulation"][0]), g, audio
        )
        for g in groups
    ]


def recorded_instruments(folder: Path, rate: int) -> list[Instrument]:
    """The instruments of a folder of single notes; docs/sampler.md describes its index."""
    sources = [folder / INDEX, *sorted(folder.glob("*/*"))]
    return instruments_from(sources, "notes", rate, lambda: _indexed_takes(folder, rate))


def read_index(folder: Path) -> "csv.DictReader[str]":
    text = formats.parse(folder / INDEX, lambda content: content.decode("utf-8-sig", "replace"))
    return csv.DictReader(text.splitlines(), delimiter="\t")


def _indexed_takes(folder: Path, rate: int) -> Iterator[Take]:
    reader = read_index(folder)
    for row in reader:
        try:
            file = folder / row["file"]
            pitch = float(row["pitch"]) + float(row.get("cents") or 0) / 100
            kind = file.parent.name, row["family"], row["articulation"]
            velocity = float(row.get("velocity") or 80)
        except (KeyError, TypeError, ValueError) as error:
            raise DataError(
                f"{folder / INDEX}, line {reader.line_num}: "
                "it needs a file, a family, an articulation and a MIDI pitch"
            ) from error
        yield Take(*kind, pitch, velocity, read_audio(file, rate))


def _pack(takes: Iterable[Take], rate: int) -> tuple[NDArray[np.int16], NDArray[Any]]:
    pieces, rows, first = [np.zeros(0, np.int16)], [], 0
    for take in takes:
        peak = np.abs(take.samples).max(initial=0)
        if peak < 1e-4 or len(take.samples) < rate // 16:
            continue  # A key that the instrument does not have.
        samples = take.samples / peak
        loudness = FULL_SCALE * _envelope(samples[:rate], rate // 20).max()
        marks = _landmarks(samples, rate, take.articulation == "sustain")
        rows.append((*take[:-1], 1 / loudness, first, len(samples), *marks))
        pieces.append(to_int16(samples))
        first += len(samples)
    return np.concatenate(pieces), np.array(rows, TAKE)


def _landmarks(samples: Samples, rate: int, sustained: bool) -> tuple[int, int, int]:
    """Where the note is established, and a stretch that can be looped (empty if it dies away)."""
    if not sustained:
        return int(np.argmax(np.abs(samples) > 0.1)), 0, 0
    envelope = _envelope(samples, rate // 60)
    speaks = int(np.argmax(envelope > 0.35 * envelope[: rate * 3 // 5].max()))
    steady = np.flatnonzero(envelope > 0.6 * np.median(envelope[speaks:]))
    end = min(int(steady[-1]), len(samples) * 9 // 10)
    # Playback turns round on crests of the wave, where doing so makes no click.
    reach = rate // 50
    turns = (max(mark - reach, 0) for mark in (speaks + (end - speaks) // 3, end))
    loop_start, loop_end = (turn + int(np.argmax(samples[turn : turn + reach])) for turn in turns)
    return speaks, loop_start, loop_end


def _envelope(samples: Samples, width: int) -> NDArray[np.float64]:
    """The RMS over `width` samples, centred on each."""
    energy = np.cumsum(np.pad(samples, (width // 2, width - width // 2)) ** 2, dtype=np.float64)
    return np.sqrt((energy[width:] - energy[:-width]) / width)
