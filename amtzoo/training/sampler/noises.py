"""Sounds that an instrument makes beside its notes. They get no label."""

import numpy as np
from numpy.random import Generator

from amtzoo.notes import Table
from amtzoo.training.sampler.mixing import Strokes


def sympathy(rng: Generator, strokes: Strokes, pedals: Table, rate: int) -> Strokes:
    """Faint piano strings that ring along with notes struck under the pedal."""
    lifts = np.append(-np.inf, pedals[:, 1])[np.searchsorted(pedals[:, 0], strokes["start"])]
    excited = (lifts > strokes["start"]) & (rng.random(len(strokes)) < 0.4)
    ghosts = strokes[excited]
    ghosts["transpose"] += rng.choice([0.05, 12, 12, 19, -5], len(ghosts))
    ghosts["gain"] *= rng.uniform(0.02, 0.08, len(ghosts))
    ghosts["skip"] += rate // 5
    ghosts["fade"], ghosts["dullness"], ghosts["stop"] = 0.15, 0.7, lifts[excited]
    return ghosts


def bow_noises(rng: Generator, notes: Table, strokes: Strokes) -> list[Strokes]:
    """The scratch before a string speaks, slips within a note, and other strings that ring on."""
    count, onsets = len(notes), notes[:, 0]
    plain = strokes.copy()
    plain["skip"] = (plain["loop_start"] + plain["loop_end"]) // 2
    plain["scoop"] = plain["growth"] = plain["swell"] = plain["vibrato"] = plain["wander"] = 0
    plain["fade"] = 0.02

    # Wide, fast vibrato smears the partials into noise that keeps the instrument's colour.
    scratches = plain.copy()
    scratches["vibrato"] = rng.uniform(2, 12, count)
    scratches["vibrato_rate"] = rng.uniform(17, 70, count)
    scratches["release"] = 0.02
    slips = scratches.copy()
    scratches["start"] = onsets - rng.uniform(0.03, 0.13, count)
    scratches["stop"] = onsets + rng.uniform(-0.01, 0.02, count)
    slips["start"] = onsets + rng.random(count) * (notes[:, 1] - onsets)
    slips["stop"] = slips["start"] + rng.uniform(0.02, 0.08, count)

    brushed = plain.copy()
    brushed["transpose"] += rng.choice([-12, -9, -7, -5, -4, -3, -2, 2, 3, 5, 7, 12, 12], count)
    brushed["start"] = onsets + rng.normal(-0.02, 0.03, count)
    tails = plain.copy()
    tails["start"] = strokes["stop"]
    for ringing in (brushed, tails):
        ringing["stop"] = ringing["start"] + 0.02
        ringing["release"] = rng.uniform(0.08, 0.4, count)
        ringing["dullness"] = rng.uniform(0.6, 0.95, count)

    long_enough = notes[:, 1] - onsets > 0.16
    kinds = (scratches, 0.9, 0.6), (slips, 0.5, 0.5), (brushed, 0.5, 0.4), (tails, 0.5, 0.5)
    heard = []
    for sounds, most, loudest in kinds:
        sounds["gain"] *= loudest * rng.uniform(0.2, 1, count)
        heard.append(sounds[long_enough & (rng.random(count) < rng.uniform(0, most))])
    return heard
