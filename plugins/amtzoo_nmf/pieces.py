"""Pieces on the piano of the shipped templates: python -m amtzoo_nmf.pieces --data DIR.

They are played with its soft and loud notes alone, and the templates hear neither.
"""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.fft import irfft, rfft, rfftfreq
from numpy.random import Generator
from typer import Option

from amtzoo.cli.terminal import run_command
from amtzoo.errors import DataError
from amtzoo.training.batch import Clip
from amtzoo.training.rendering import degraded, write_piece
from amtzoo.training.sampler.bank import Instrument, recorded_instruments
from amtzoo.training.sampler.mixing import mix
from amtzoo.training.sampler.playing import play
from amtzoo.training.sampler.scores import LEAD_IN, Scores

PIANO = "iowa--piano"
TEMPLATE_VELOCITY = 80
RATE = 16000
SECONDS = 20
PIECES = 16
TUNING, TEST, HARSH = "same-piano-tuning", "same-piano-test", "same-piano-harsh"


def write_sets(
    data: Annotated[Path, Option(help="The material of docs/data.md.")],
    output: Annotated[Path | None, Option(help="[default: the material's folder]")] = None,
) -> None:
    """Write three folders of labelled pieces, where they are missing."""
    # The pieces that choose thresholds share no music with those that test them.
    sets = [
        (TUNING, "mutopia-piano", _in_a_room),
        (TEST, "vienna4x22", _in_a_room),
        (HARSH, "vienna4x22", _as_in_training),
    ]
    for name, shelf, record in sets:
        stems = [(output or data) / name / f"{number:02}" for number in range(PIECES)]
        if stems[-1].with_suffix(".mid").exists():
            continue
        piano, scores = _other_layers(data / "notes"), Scores(data / "scores" / shelf)
        generators = map(np.random.default_rng, count())
        clips = (record(rng, _perform(rng, piano, scores)) for rng in generators)
        sounding = (clip for clip in clips if clip.performance(RATE).notes)
        for stem, clip in zip(stems, sounding, strict=False):
            write_piece(stem, clip.audio, clip.performance(RATE), RATE)


def _other_layers(notes: Path) -> Instrument:
    piano = next((each for each in recorded_instruments(notes, RATE) if each.name == PIANO), None)
    if not piano:
        raise DataError(f"{notes} has no {PIANO}")
    takes = piano.takes[piano.takes["velocity"] != TEMPLATE_VELOCITY]
    takes["pitch"] = takes["pitch"].round()  # Or the sampler would retune the piano.
    return replace(piano, takes=takes)


def _perform(rng: Generator, piano: Instrument, scores: Scores) -> Clip:
    passage, delay = scores.passage(rng, SECONDS, "piano"), LEAD_IN + 0.25
    written, pedals = np.concatenate(passage.parts), passage.pedals + delay
    written[:, :2] += delay
    lowest, highest = piano.takes["pitch"].min(), piano.takes["pitch"].max()
    playable = (lowest <= written[:, 2]) & (written[:, 2] <= highest)
    strokes, played = play(rng, piano, written[playable], pedals, RATE)
    dry = np.zeros(SECONDS * RATE, np.float32)
    mix(dry, piano.audio, strokes, RATE)
    return Clip(dry, played, pedals)


def _in_a_room(rng: Generator, clip: Clip) -> Clip:
    """0.3 to 0.8 s of reverberation, 3 to 12 dB down, and pink noise 30 to 45 dB down."""
    clock, size = np.arange(RATE) / RATE, len(clip.audio) + RATE
    tail = rng.normal(size=RATE) * np.exp(-6.9 * clock / rng.uniform(0.3, 0.8)) * (clock > 0.005)
    tail *= 10 ** (rng.uniform(-12, -3) / 20) / np.linalg.norm(tail)
    music = irfft(rfft(clip.audio, size) * (1 + rfft(tail, size)))
    noise = irfft(rfft(rng.normal(size=size)) / np.sqrt(20 + rfftfreq(size, 1 / RATE)))
    noise *= 10 ** (rng.uniform(-45, -30) / 20) * music.std() / noise.std()
    return clip._replace(audio=(music + noise)[:-RATE].astype(np.float32))


def _as_in_training(rng: Generator, clip: Clip) -> Clip:
    """The effects that networks train on: halls, poor microphones, hum, clapping and clipping."""
    return degraded(rng, clip, RATE, share=1)


if __name__ == "__main__":
    run_command(write_sets)
