"""Invented instruments, which need no data and keep a model from expecting only known timbres."""

from collections.abc import Iterator

import numpy as np

from amtzoo.training.sampler.bank import Instrument, Take, instruments_from

SECONDS = 1.5
MAX_PARTIALS = 40


def synthesised_instruments(count: int, rate: int) -> list[Instrument]:
    """Always the same ones. Every fourth is a sung vowel, in the family "voice"."""

    def takes() -> Iterator[Take]:
        for number in range(count):
            yield from _invent(number, rate)

    return instruments_from([], f"synthesis {count}", rate, takes)


def _invent(number: int, rate: int) -> Iterator[Take]:
    rng = np.random.default_rng(number)
    sung, struck = number % 4 == 3, number % 2 == 0
    lowest = int(rng.integers(40, 58)) if sung else 24
    slope = rng.uniform(0.7, 1.6) if sung else rng.choice([0.5, 1, 1, 1.5, 2, 3, 8])
    order = np.arange(1, MAX_PARTIALS + 1)
    levels = order**-slope * 10 ** (rng.normal(0, 0.05 if sung else 0.2, MAX_PARTIALS))
    levels[1::2] *= 1 if sung else rng.choice([1, 1, 1, 0.1])
    formants = rng.uniform([280, 850, 2300, 3200], [850, 2300, 3100, 4200])
    decay = rng.uniform(1, 4) * order ** rng.choice([0, 0.3, 0.7]) * struck
    time = np.arange(int(SECONDS * rate), dtype=np.float32) / rate
    attack = np.minimum(time / (0.002 if struck else rng.uniform(0.005, 0.05)), 1)

    for pitch in range(lowest, lowest + 30 if sung else 109, 4):
        frequencies = order * 440 * 2 ** ((pitch - 69) / 12)
        audible = frequencies < 0.45 * rate
        resonance = (1 / (1 + ((frequencies[:, None] - formants) / 90) ** 2)).sum(axis=1)
        amplitudes = levels * (0.12 + resonance if sung else 1)
        phases = rng.uniform(0, 2 * np.pi, MAX_PARTIALS)
        columns = np.array([amplitudes, frequencies, phases, decay], np.float32)[:, audible, None]
        amplitude, frequency, phase, damping = columns
        partials = (
            amplitude * np.sin(2 * np.pi * frequency * time + phase) * np.exp(-damping * time)
        )
        kind = "voice" if sung else "synth", "decay" if struck else "sustain"
        yield Take(f"synthesised--{number}", *kind, pitch, 80, partials.sum(axis=0) * attack)
