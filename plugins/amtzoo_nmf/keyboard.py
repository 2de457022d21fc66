"""A single note for every key, from one run up the keyboard or from a folder of notes."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import soxr

from amtzoo.audio import Samples, audio_files, read_audio, stated_seconds
from amtzoo.errors import DataError
from amtzoo.notes import KEYS, LOWEST_PITCH
from amtzoo.training.recipe import Recorded
from amtzoo_nmf.listening import NO_KEY, climb, find_strikes, likeness, new_sound

FEWEST_KEYS = 12
LONGEST_MINUTES = 20
CLEAR = 0.35
"""The likeness to a key above which a sound is surely a note."""
NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")

logger = logging.getLogger("amtzoo")


@dataclass(frozen=True)
class Stroke:
    """`samples` begin at the strike. `place` tells the user where it was."""

    key: int
    samples: Samples
    place: str


def read_keys(sources: Sequence[Recorded], rate: int) -> dict[int, Samples]:
    """The notes that were played, by key from 0 to 87. It warns of what is doubled or missing."""
    played: dict[int, Stroke] = {}
    for stroke in (stroke for source in sources for stroke in _strokes(source, rate)):
        if earlier := played.get(stroke.key):
            places = f"{earlier.place} and {stroke.place}"
            logger.warning("%s was played twice, %s: the second is used", name(stroke.key), places)
        played[stroke.key] = stroke
    if len(played) < FEWEST_KEYS:
        raise DataError(
            f"{sources[0].path} holds {len(played)} keys, and a piano needs {FEWEST_KEYS} or more: "
            "play each key once, going up"
        )
    if missing := missing_keys(played):
        logger.warning("no note was found for %s: a shifted neighbour stands in", missing)
    return {key: stroke.samples for key, stroke in played.items()}


def complete(played: Mapping[int, Samples], rate: int) -> list[Samples]:
    """A note for each key. One that was not played is its nearest neighbour, resampled."""
    nearest = (min(played, key=lambda other: (abs(other - key), -other)) for key in range(KEYS))
    return [
        soxr.resample(played[other], rate * 2 ** ((key - other) / 12), rate)
        for key, other in enumerate(nearest)
    ]


def name(key: int) -> str:
    """Middle C is C4."""
    octave, step = divmod(LOWEST_PITCH + key, 12)
    return f"{NAMES[step]}{octave - 1}"


def missing_keys(played: Iterable[int]) -> str:
    """The others, by name: "A0 to C1, F#4"."""
    missing = np.setdiff1d(range(KEYS), list(played))
    runs = (run for run in np.split(missing, np.flatnonzero(np.diff(missing) > 1) + 1) if len(run))
    return ", ".join(" to ".join(map(name, sorted({run[0], run[-1]}))) for run in runs)


def _strokes(source: Recorded, rate: int) -> list[Stroke]:
    if not source.path.is_dir():
        return _of_run(source.path, rate)
    files = [
        file
        for file in audio_files(source.path)
        if any(fnmatch(file.stem, pattern) for pattern in source.only)
    ]
    if not files:
        raise DataError(f"{source.path} holds no recordings named like {', '.join(source.only)}")
    return _of_files(files, rate) if files[1:] else _of_run(files[0], rate)


def _of_run(file: Path, rate: int) -> list[Stroke]:
    samples = _read(file, rate)
    if not len(strikes := find_strikes(samples, rate)):
        return []
    alike = likeness([new_sound(samples, strike, rate) for strike in strikes])
    keys = climb(alike)
    notes = (keys != NO_KEY) | (alike.max(1) > CLEAR)
    sounds = np.split(samples, strikes[notes])[1:]
    places = [f"at {strike / rate:.1f} s" for strike in strikes[notes]]
    return _in_order(file, list(map(Stroke, keys[notes].tolist(), sounds, places)))


def _of_files(files: Sequence[Path], rate: int) -> list[Stroke]:
    """Names give the keys where the sounds bear them out, and otherwise only the order."""
    named = {file: _named_key(file.stem) for file in files}
    files = sorted(files, key=lambda file: re.sub(r"\d+", lambda m: m[0].zfill(20), str(file)))
    sounds = [_from_strike(_read(file, rate)) for file in files]
    alike = likeness([new_sound(sound, 0, rate) for sound in sounds])
    keys = np.array([named[file] for file in files])
    if np.mean(keys == alike.argmax(1)) < 0.5:
        keys = climb(alike)
    else:
        best, as_named = alike.max(1), alike[np.arange(len(keys)), keys]
        keys[(best > CLEAR) & (as_named < best / 2)] = NO_KEY
    keys[[not sound.any() for sound in sounds]] = NO_KEY
    places = [f"in {file.name}" for file in files]
    return _in_order(files[0].parent, list(map(Stroke, keys.tolist(), sounds, places)))


def _in_order(source: Path, strokes: Sequence[Stroke]) -> list[Stroke]:
    strays = [stroke.place for stroke in strokes if stroke.key == NO_KEY]
    if 3 * len(strays) > len(strokes):
        raise DataError(f"{source} does not climb the keyboard: play each key once, going up")
    if strays:
        logger.warning("left out, as no next key of the run: the sound %s", ", ".join(strays))
    return [stroke for stroke in strokes if stroke.key != NO_KEY]


def _named_key(stem: str) -> int:
    """The key in a name such as "piano-F#4", "Db2", "60_mf" or "M60"."""
    if spelt := re.search(r"(?<![a-z])([a-g])([#♯sb♭]?)([0-8])(?!\d)", stem.lower()):
        letter, sign, octave = spelt.groups()
        shift = 0 if not sign else 1 if sign in "#♯s" else -1
        pitches = [12 * int(octave) + 12 + NAMES.index(letter.upper()) + shift]
    else:
        pitches = [int(number) for number in re.findall(r"\d+", stem)]
    return next((p - LOWEST_PITCH for p in pitches if 0 <= p - LOWEST_PITCH < KEYS), NO_KEY)


def _read(file: Path, rate: int) -> Samples:
    if (stated_seconds(file) or 0) > 60 * LONGEST_MINUTES:
        raise DataError(f"{file} is over {LONGEST_MINUTES} minutes long: cut it to the notes")
    return read_audio(file, rate)


def _from_strike(samples: Samples) -> Samples:
    sizes = np.abs(np.append(samples, 0))
    return samples[np.argmax(sizes >= sizes.max() / 4) :]
