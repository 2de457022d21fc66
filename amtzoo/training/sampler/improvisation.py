"""Random music, which reaches the registers, leaps and chords that scores seldom do."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from amtzoo.notes import Table
from amtzoo.training.sampler.scores import LEAD_IN

SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 11), tuple(range(12)))
BEATS = np.array([0.5, 1, 1, 1, 2, 2, 3, 4, 8])


class Idiom(NamedTuple):
    """What the players of one clip agree on."""

    scale: Table
    pulse: float
    start: float

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        pitches = np.arange(128.0)
        in_scale = np.isin((pitches - rng.integers(12)) % 12, SCALES[rng.integers(len(SCALES))])
        pulse = np.exp(rng.uniform(np.log(0.11), np.log(0.7)))
        return cls(pitches[in_scale], pulse, rng.uniform(-LEAD_IN, 1))


def improvise(
    rng: Generator, idiom: Idiom, seconds: float, compass: tuple[int, int], voices: int
) -> Table:
    """A note table: one line within `compass`, thickened to chords of up to `voices` notes."""
    lengths = rng.choice(rng.choice(BEATS, 3), int((seconds + LEAD_IN) / 0.07)) * idiom.pulse
    lengths = np.maximum(lengths, 0.07)
    offsets = idiom.start + np.cumsum(lengths)
    onsets = offsets - lengths
    played = (onsets < seconds) & (rng.random(len(lengths)) > rng.choice([0.03, 0.1, 0.4]))
    onsets, offsets = onsets[played], offsets[played]
    count = len(onsets)

    scale = idiom.scale[(idiom.scale >= compass[0]) & (idiom.scale <= compass[1])]
    leaps = rng.integers(-7, 8, count) * (rng.random(count) < 0.25)
    moves = (rng.choice([-2, -1, -1, 1, 1, 2], count) + leaps) * (
        rng.random(count) > rng.choice([0.05, 0.15, 0.6])
    )
    degrees = rng.integers(len(scale)) + np.cumsum(moves)
    stack = np.cumsum(rng.choice([1, 2, 2, 2, 3, 3, 4, 5, 7], (count, voices)), axis=1)
    chords = degrees[:, None] + stack - stack[:, :1]
    top = max(len(scale) - 1, 1)
    pitches = scale[(top - np.abs(chords % (2 * top) - top)) % len(scale)]  # Bounces off the ends.

    sounding = np.arange(voices) < rng.integers(1 + voices // 2, voices + 1, (count, 1))
    rows = np.nonzero(sounding)[0]
    return np.column_stack([onsets[rows], offsets[rows], pitches[sounding], np.full(len(rows), 80)])


def improvise_pedal(rng: Generator, notes: Table) -> Table:
    """Presses that change just after some of the onsets, as a pianist's do."""
    spacing = rng.uniform(0.4, 2.5)
    _, firsts = np.unique(notes[:, 0] // spacing, return_index=True)
    changes = np.append(notes[firsts, 0], notes[:, 1].max() + spacing)
    downs = changes[:-1] + rng.uniform(0.06, 0.25, len(firsts))
    ups = changes[1:] + rng.uniform(-0.06, 0.03, len(firsts))
    pressed = (ups > downs + 0.1) & (rng.random(len(firsts)) < 0.8)
    return np.column_stack([downs[pressed], ups[pressed]])
