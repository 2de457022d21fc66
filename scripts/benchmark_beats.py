"""Beat F-measure of amtzoo, which tracks its own notes, and of librosa, which tracks the audio.

python scripts/benchmark_beats.py SCORES --soundfont FILE [--guitarset DIR]
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import librosa
import mir_eval
import numpy as np
import pretty_midi
import symusic
import typer

import amtzoo
from amtzoo.audio import Samples, audio_files, read_audio
from amtzoo.cli.terminal import print_table
from amtzoo.notes import Table
from amtzoo.rhythm.grid import Metre
from amtzoo.store.catalogue import DEFAULT_MODEL
from amtzoo.training.sampler.soundfont import play_tracks

RATE = 22050
SECONDS = 30
DRIFT = 0.08
JITTER = 0.01
LAGS = (0, 0.03, 0.06, 0.09)
"""Soft attacks make a tracker of audio late, so librosa is also scored at its best lag."""


class Take(NamedTuple):
    group: str
    audio: Samples
    beats: Table
    metre: Metre


def scores(folder: Path, tuning: bool) -> Iterator[tuple[Any, Metre]]:
    """The scores whose bars are known, by the composers kept for tuning or by all the others."""
    for path in sorted(folder.rglob("*.mid")):
        composer = path.name.partition("_")[0]
        if (zlib.crc32(composer.encode()) % 2 == 0) != tuning:
            continue
        score: Any = symusic.Score.from_midi(path.read_bytes(), ttype="quarter")
        metres = {Metre(each.numerator, each.denominator) for each in score.time_signatures}
        if len(metres) != 1 or len({each.mspq for each in score.tempos}) != 1:
            continue
        # A MIDI file does not mark an upbeat, but one would push the last chord off its bar line.
        if onsets(score).max() % (metre := metres.pop()).bar == 0:
            yield score, metre


def onsets(score: Any) -> Table:
    return np.concatenate([track.notes.numpy()["time"] for track in score.tracks], dtype=float)


def perform(
    score: Any, metre: Metre, drift: float, rng: np.random.Generator
) -> tuple[list[pretty_midi.Instrument], Table]:
    """The start of a score as tracks and beats, in a tempo that swings by the share `drift`."""
    origin = onsets(score).min() // metre.bar * metre.bar
    quarter = 60 / score.tempos[0].qpm * rng.uniform(0.9, 1.1)
    delay, swing = rng.uniform(0.2, 1), 2 * np.pi / rng.uniform(12, 30)

    def played(quarters: Table) -> Table:
        time = (quarters - origin) * quarter
        return np.asarray(delay + time + drift * np.sin(swing * time) / swing)

    tracks = []
    for written in score.tracks:
        tracks.append(track := pretty_midi.Instrument(written.program, written.is_drum))
        for note in written.notes:
            start, end = played(np.array([note.time, note.end])) + rng.normal(0, JITTER)
            if start < SECONDS - 0.1:
                end = min(max(end - 0.03, start + 0.03), SECONDS)
                track.notes.append(pretty_midi.Note(note.velocity, note.pitch, start, end))
    beats = played(np.arange(origin, onsets(score).max(), metre.beat))
    return tracks, beats[beats < SECONDS]


def rendered(folder: Path, soundfont: Path, tuning: bool) -> Iterator[Take]:
    for number, (score, metre) in enumerate(scores(folder, tuning)):
        for group, drift in ("steady", 0), ("drifting", DRIFT):
            tracks, beats = perform(score, metre, drift, np.random.default_rng(number))
            yield Take(group, play_tracks(tracks, soundfont, RATE)[: SECONDS * RATE], beats, metre)


def recorded(folder: Path) -> Iterator[Take]:
    """GuitarSet was played to a click that starts with the file. Its names give the tempo."""
    for path in audio_files(folder):
        if found := re.search(r"\d\d_[A-Za-z]+\d-(\d+)-", path.name):
            audio = read_audio(path, RATE)
            beats = np.arange(0, len(audio) / RATE, 60 / int(found[1]))
            yield Take("GuitarSet", audio, beats, Metre(4, 4))


def f_measure(wanted: Table, found: Table, any_octave: bool = True) -> float:
    """Within 70 ms. With `any_octave`, the best of the tempo, its double and its two halves."""
    double = np.interp(np.arange(0, len(wanted) - 0.9, 0.5), np.arange(len(wanted)), wanted)
    levels = [wanted, double, wanted[::2], wanted[1::2]] if any_octave else [wanted]
    found = found[(found > wanted[0] - 0.1) & (found < wanted[-1] + 0.1)]
    return float(max(mir_eval.beat.f_measure(level, found) for level in levels))


def measure(take: Take, model: amtzoo.Model) -> dict[str, float]:
    grid = model.transcribe(take.audio, RATE).grid()
    _, theirs = librosa.beat.beat_track(y=take.audio, sr=RATE, units="time", trim=False)
    return {
        "amtzoo": f_measure(take.beats, grid.beats),
        "librosa": f_measure(take.beats, theirs),
        "librosa, shifted": max(f_measure(take.beats, theirs - lag) for lag in LAGS),
        "amtzoo, exact": f_measure(take.beats, grid.beats, any_octave=False),
        "librosa, exact": f_measure(take.beats, theirs, any_octave=False),
        "amtzoo, bar lines": f_measure(take.beats[:: take.metre.beats], grid.downbeats),
    }


def main(
    folder: Path,
    soundfont: Path = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2"),
    guitarset: Path | None = None,
    model: str = DEFAULT_MODEL,
    tuning: bool = False,
) -> None:
    """Report on the held-out composers or, with --tuning, on those that set the constants."""
    loaded = amtzoo.load(model)
    groups = defaultdict(list)
    for takes in rendered(folder, soundfont, tuning), recorded(guitarset) if guitarset else ():
        for take in takes:
            groups[take.group].append(measure(take, loaded))
    columns = list(groups["steady"][0])
    rows = (
        [group, str(len(pieces)), *(f"{fmean(p[name] for p in pieces):.3f}" for name in columns)]
        for group, pieces in groups.items()
    )
    print_table(["", "pieces", *columns], rows)


if __name__ == "__main__":
    typer.run(main)
