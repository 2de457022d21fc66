"""How a player turns written notes into sound, and where a listener would put their labels.

A label's place matters more than anything else here. People mark a bowed or blown note where its
pitch is established, and end it after its release, so playback runs ahead of the labels.
"""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from amtzoo.notes import Table, next_strikes, sounding_offsets
from amtzoo.training.sampler.bank import Instrument
from amtzoo.training.sampler.mixing import STROKE, Strokes
from amtzoo.training.sampler.noises import bow_noises, sympathy

SHORTEST_SECONDS = 0.04
HAMMER_SECONDS = 0.006
"""A piano is labelled this long before a take reaches a tenth of its peak."""
FULL_LEVEL = 0.12
"""The RMS of a note at velocity 127."""
DEEPEST_VIBRATO = {"strings": 0.4, "voice": 0.9, "woodwinds": 0.15, "brass": 0.1, "synth": 0.4}
"""In semitones either way."""
HEARD_ON = {"woodwinds": 0.12, "brass": 0.12}
"""Seconds from the end of the breath to the label's. A bow or a voice has a little less."""
ARRIVED = 0.4
"""A slide is labelled when it comes within this many semitones of its note."""
SLIDING_SHARE = {"strings": 0.12, "voice": 0.7, "brass": 0.08, "synth": 0.1}


def play(
    rng: Generator, instrument: Instrument, written: Table, pedals: Table, rate: int
) -> tuple[Strokes, Table]:
    """The strokes to mix for a note table, and their labels as a clip holds them."""
    notes = _interpret(rng, instrument, written)
    distance = np.abs(notes[:, 2:3] - instrument.takes["pitch"])
    distance += np.abs(notes[:, 3:4] - instrument.takes["velocity"]) / 15
    takes = instrument.takes[np.argmin(distance + rng.uniform(0, 2.5, distance.shape), axis=1)]

    strokes = np.zeros(len(notes), STROKE)
    for field in ("first", "length", "loop_start", "loop_end"):
        strokes[field] = takes[field]
    strokes["transpose"] = notes[:, 2] - takes["pitch"]
    strokes["gain"] = FULL_LEVEL * takes["gain"] * (notes[:, 3] / 127) ** rng.uniform(1.6, 2)
    # A take that was played harder than the note is also brighter than it should be.
    strokes["dullness"] = np.clip((takes["velocity"] - notes[:, 3]) / 70, 0, 0.8)
    strokes["phase"] = rng.uniform(0, 2 * np.pi, len(notes))
    strokes["glide"] = rng.uniform(0.015, 0.05, len(notes))
    if instrument.articulation == "sustain":
        ends = _sustain(rng, instrument.family, notes, takes, strokes, rate)
        if instrument.family == "strings":
            strokes = np.concatenate([strokes, *bow_noises(rng, notes, strokes)])
    else:
        ends = _strike(rng, instrument.family, notes, pedals, takes, strokes, rate)
        strokes = np.concatenate([strokes, sympathy(rng, strokes, pedals, rate)])
    notes[:, 1] = np.minimum(notes[:, 1], ends)
    return strokes, np.column_stack([notes, ends])


def _interpret(rng: Generator, instrument: Instrument, written: Table) -> Table:
    """Human timing and dynamics, with one note to a key at a time."""
    notes = written[np.lexsort((written[:, 2], written[:, 0]))]
    count = len(notes)
    chord = np.cumsum(np.diff(notes[:, 0], prepend=-np.inf) > 0.005) - 1
    place_in_chord = np.arange(count) - np.searchsorted(chord, chord)
    delay = rng.normal(0, rng.uniform(0.002, 0.018), count)[chord] + rng.normal(0, 0.005, count)
    if rng.random() < (0.6 if instrument.family in ("guitar", "plucked") else 0.06):
        delay += place_in_chord * rng.uniform(0.004, 0.035) * rng.choice([1, 1, -1], count)[chord]
    notes[:, :2] += delay[:, None]

    sustained = instrument.articulation == "sustain"
    spread = rng.uniform(3, 9) if sustained else rng.uniform(3, 14)
    level = rng.uniform(55, 100) if sustained else rng.uniform(35, 100)
    contour = rng.uniform(0.4, 1) * (notes[:, 3] - notes[:, 3].mean())
    contour += rng.uniform(0, 12) * np.sin(notes[:, 0] * rng.uniform(0.3, 2) + rng.uniform(0, 7))
    notes[:, 3] = np.clip(level + contour + rng.normal(0, spread, count), 18, 127).round()

    lengths = notes[:, 1] - notes[:, 0]
    detached = rng.random(count) < rng.choice([0, 0, 0.15, 0.9])
    lengths *= np.where(detached, rng.uniform(0.3, 0.8, count), 1)
    if not sustained:
        rings = instrument.family in ("guitar", "plucked", "mallets") and rng.random() < 0.4
        lengths += rng.uniform(0, 1.5, count) if rings else rng.normal(0, 0.025, count)
    notes[:, 1] = np.minimum(notes[:, 0] + np.maximum(lengths, 0.06), next_strikes(notes))
    notes = notes[notes[:, 1] - notes[:, 0] >= SHORTEST_SECONDS]
    return notes[np.argsort(notes[:, 0])]


def _strike(
    rng: Generator,
    family: str,
    notes: Table,
    pedals: Table,
    takes: NDArray[Any],
    strokes: Strokes,
    rate: int,
) -> Table:
    """Shape `strokes` as notes that are hit or plucked, and return where their sounds end."""
    count, pitches = len(notes), notes[:, 2]
    strokes["skip"] = np.maximum(takes["speaks"] - rate // 250, 0)
    strokes["start"] = notes[:, 0] - (takes["speaks"] - strokes["skip"]) / rate
    strokes["fade"] = 0.002
    strokes["growth"] = rng.uniform(-0.6, 0.25) + rng.normal(0, 0.1, count)
    strokes["transpose"] += rng.normal(0, 0.02 if family == "piano" else 0.05, count)
    strokes["gain"] *= 10 ** (-np.maximum(pitches - 66, 0) * rng.uniform(0, 0.25) / 20)
    strokes["release"] = rng.uniform(0.02, 0.09) * rng.uniform(0.7, 1.4, count)
    ends = sounding_offsets(notes, pedals)
    if family == "piano":
        strokes["start"] += HAMMER_SECONDS
        # Bass strings take longer to damp, and the top ones have no dampers.
        strokes["release"] *= np.interp(pitches, [21, 60, 88, 90], [1.8, 1, 0.8, 4])
        strokes["release"] *= rng.uniform(1, 1.5)
        strokes["stop"] = ends + rng.uniform(0, 0.06) + rng.uniform(0, 0.03, count)
        _damp(rng, strokes, pedals)
        return ends
    if family in ("guitar", "bass"):
        strokes["vibrato"] = rng.uniform(0, 0.25, count) * (rng.random(count) < 0.1)
        strokes["vibrato_rate"] = rng.uniform(4, 7)
        strokes["scoop"] = rng.uniform(-1, 0.3, count) * (rng.random(count) < 0.1)
    strokes["stop"] = ends - 0.03
    ringing = takes["length"] / rate / np.exp2(strokes["transpose"] / 12)
    return np.asarray(np.minimum(ends, notes[:, 0] + ringing))


def _damp(rng: Generator, strokes: Strokes, pedals: Table) -> None:
    """Dampers never quite silence a string, and the next press of the pedal frees what is left."""
    count = len(strokes)
    leak = 10 ** ((rng.uniform(-24, -4) + rng.normal(0, 4, count)) / 20)
    next_press = np.append(pedals[:, 0], np.inf)[np.searchsorted(pedals[:, 0], strokes["stop"])]
    caught = np.exp((strokes["stop"] - next_press) / strokes["release"])
    strokes["residue"] = np.minimum(np.maximum(leak, caught), 0.5)
    strokes["lingers"] = np.where(caught > leak, 0.8, rng.uniform(0.15, 0.6))


def _sustain(
    rng: Generator, family: str, notes: Table, takes: NDArray[Any], strokes: Strokes, rate: int
) -> Table:
    """Shape `strokes` as notes that are bowed, blown or sung, and return where their sounds end."""
    count, (onsets, offsets, pitches, _) = len(notes), notes.T
    leap = np.diff(pitches, prepend=pitches[:1])
    joined = np.abs(onsets - np.roll(offsets, 1)) < 0.06
    slurred = joined & (leap != 0) & (rng.random(count) < rng.uniform(0, 1.2))
    # A change of bow or a soft tongue has no fresh attack either, but the level dips before it.
    smooth = slurred | (joined & (rng.random(count) < rng.uniform(0, 0.6)))
    slurs_on, runs_on = np.roll(slurred, -1), np.roll(joined, -1)

    # A bow can take a long time to make a long note speak.
    patience = rng.uniform(0.05, 0.22) if family in ("strings", "voice") else 0.07
    rise = np.minimum(rng.uniform(0.02, patience, count), 0.4 * (offsets - onsets))
    rise *= np.where(joined, 1, rng.uniform(1, 1.8, count))
    attack = np.minimum(takes["speaks"] / rate, rise)
    swells_in = smooth | (rng.random(count) < 3 * patience - 0.15)
    into_steady = rng.uniform(0.3, 1, count) * (takes["loop_start"] - takes["speaks"])
    strokes["skip"] = takes["speaks"] + np.where(smooth, into_steady, -attack * rate)
    strokes["fade"] = np.where(swells_in, rise, np.maximum(attack / 2, 0.003))
    lead = 0.72 * np.where(swells_in, rise, attack)
    strokes["start"] = onsets - lead + (-0.005 if family == "strings" else 0.006)

    following = np.where(runs_on, np.roll(onsets, -1), np.inf)
    gaps = rng.uniform(0, 1, count) * np.minimum(rng.uniform(0.01, 0.12), (offsets - onsets) / 4)
    gaps += 0.025 * (np.roll(leap, -1) == 0)  # A repeat without a dip would be one long note.
    stops = np.where(runs_on, following - np.where(slurs_on, 0.02, 0.035 + gaps), offsets - 0.05)
    strokes["stop"] = np.maximum(stops, onsets + 0.02)
    ends = np.minimum(strokes["stop"] + HEARD_ON.get(family, 0.08), following)
    ends = np.maximum(ends, onsets + SHORTEST_SECONDS)
    slowest = 0.09 if family == "strings" else 0.05
    strokes["release"] = rng.uniform(0.02, slowest) * rng.uniform(0.6, 1.3, count)
    strokes["growth"] = rng.normal(-0.1, rng.uniform(0.1, 0.5), count)
    strokes["swell"] = rng.uniform(0, 0.3, count)

    if deepest := DEEPEST_VIBRATO.get(family):
        depth = deepest * max(rng.uniform(-0.4, 1), 0)
        strokes["vibrato"] = depth * rng.uniform(0.3, 1, count)
        strokes["vibrato_rate"] = rng.uniform(4.5, 7) * rng.uniform(0.95, 1.05, count)
        looseness = rng.uniform(0.02, 0.17 if family == "voice" else 0.13)
        strokes["transpose"] += np.clip(rng.normal(0, looseness, count), -0.3, 0.3)
        strokes["wander"] = rng.normal(0, looseness / 2, count)
        slides = slurred & (rng.random(count) < SLIDING_SHARE.get(family, 0.02))
        slide = -np.clip(leap, -3, 3) * rng.uniform(0.4, 1, count)
        strokes["scoop"] = np.where(slides, slide, rng.normal(-1, 3, count) * looseness)
        slow = slides & (np.abs(leap) <= 7) & (rng.random(count) < 0.5)
        _slide_slowly(rng, slow & (np.diff(onsets, prepend=np.inf) > 0.3), notes, strokes)
    return np.asarray(ends)


def _slide_slowly(
    rng: Generator, chosen: NDArray[np.bool_], notes: Table, strokes: Strokes
) -> None:
    """The `chosen` notes set out early from the pitch before, and are labelled as they arrive."""
    for index in np.flatnonzero(chosen):
        stroke, (since, _, leap, _) = strokes[index], notes[index] - notes[index - 1]
        seconds = rng.uniform(0.08, min(0.6, since - 0.15))
        stroke["start"], stroke["fade"] = notes[index, 0] - seconds, 0.03
        stroke["scoop"], stroke["glide"] = -leap, seconds / np.sqrt(np.log(abs(leap) / ARRIVED))
        strokes[index - 1]["stop"], strokes[index - 1]["release"] = stroke["start"] + 0.01, 0.015
