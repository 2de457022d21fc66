"""Finding the strikes in a run up the keyboard, and the key of each, with no templates yet."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from amtzoo.audio import Samples
from amtzoo.notes import KEYS, LOWEST_PITCH, pitch_to_hz
from amtzoo_nmf.settings import Settings
from amtzoo_nmf.spectrum import Array, around, spectrogram

Indices = NDArray[np.intp]

HEARD_SECONDS = 0.25
"""What is compared on either side of a strike."""
NEAREST_FRAMES = 7
BIN_HERTZ, BINS = 2, 3750
TUNINGS = (0, -0.2, 0.2, -0.4, 0.4)
"""In semitones. A piano that is further out is taken for one in tune, on other keys."""
STIFFNESSES = (0.4, 1, 2.5)
"""Factors on the inharmonicity of a usual piano."""
PITCHED = 0.14
"""The likeness to a key above which a sound is more likely a note than a noise."""
SKIP_COST, REPEAT_COST = 0.2, 0.1
NO_KEY = -1


def find_strikes(samples: Samples, rate: int) -> Indices:
    """The samples at which something starts, be it a note or a knock."""
    settings = Settings(sample_rate=rate, window=rate // 25, fft=rate // 25, per_octave=24, power=1)
    spectra = spectrogram(np.pad(samples, (0, 1)), settings)
    floor = 3 * np.quantile(spectra, 0.1, axis=0) + 1e-3 * spectra.max() + 1e-12
    heights = np.log1p(spectra / floor)
    growth = np.maximum(around(heights, 0, 1).mean(0) - around(heights, 6, 0)[:5].max(0), 0).sum(1)
    peaks = growth == around(growth, NEAREST_FRAMES, NEAREST_FRAMES).max(0)
    frames = np.flatnonzero(peaks & (growth > 0.03 * growth.max()))
    # Growth peaks once the strike is well inside the window.
    return np.maximum(frames * settings.hop - 2 * settings.hop // 3, 0)


def new_sound(samples: Samples, strike: int, rate: int) -> Array:
    """The spectrum of what a strike adds to the sound before it, with a norm of 1."""
    size = round(HEARD_SECONDS * rate)
    both = samples[max(strike - size, 0) : strike + size]
    early = max(size - strike, 0)
    both = np.pad(both, (early, 2 * size - early - len(both))).reshape(2, size)
    # The highest strings are gone in a moment, so the taper must spare the start.
    taper = np.sqrt(np.hanning(size))
    before, after = np.abs(np.fft.rfft(both * taper, rate // BIN_HERTZ))[:, :BINS]
    added = np.maximum(after - before, 0) ** 0.7
    # Hammers and rooms add a broad floor, which says nothing of the pitch.
    added = np.maximum(added - 1.5 * np.convolve(added, np.ones(61) / 61, "same"), 0)
    return np.asarray(added / (np.linalg.norm(added) + 1e-12), np.float32)


def likeness(sounds: Sequence[Array]) -> Array:
    """Shape (sounds, keys), up to 1, under the one tuning that suits them all best."""
    by_tuning = (
        np.max([np.array(sounds) @ _combs(tuning, each).T for each in STIFFNESSES], axis=0)
        for tuning in TUNINGS
    )
    best: Array = max(by_tuning, key=lambda table: float(table.max(1).sum()))
    return best


def climb(likeness: Array) -> Indices:
    """The key of each sound, or `NO_KEY`, on the likeliest way up the keyboard.

    The order settles the lowest and highest keys, whose pitch alone is unclear.
    """
    steps = np.arange(KEYS)[:, np.newaxis] - np.arange(-1, KEYS)  # To each key, from none or each.
    costs = np.select([steps < 0, steps == 0, steps > 1], [np.inf, REPEAT_COST, SKIP_COST], 0)
    costs[:, 0] = SKIP_COST * (np.arange(KEYS) > 0) / 2
    merit, origins = np.append(0, np.full(KEYS, -np.inf)), []
    for row in likeness:
        arrivals = merit - costs
        arrival = arrivals.max(1) + row - PITCHED
        origins.append(np.where(arrival > merit[1:], arrivals.argmax(1), NO_KEY))
        merit[1:] = np.maximum(merit[1:], arrival)
    keys, state = np.full(len(likeness), NO_KEY), int(merit.argmax())
    for index in reversed(range(len(keys))):
        if state and (origin := origins[index][state - 1]) != NO_KEY:
            keys[index], state = state - 1, origin
    return keys


def _combs(tuning: float, stiffness: float) -> Array:
    """Shape (keys, bins): a tooth on each partial of a stiff string, and a dip on either side."""
    pitches = LOWEST_PITCH + np.arange(KEYS, dtype=np.float64)
    stretch = np.interp(pitches, [21, 45, 72, 108], [-0.15, -0.03, 0.02, 0.25])
    inharmonicity = stiffness * 10 ** np.interp(pitches, [21, 45, 108], [-3.7, -3.9, -1.8])
    hertz, combs = BIN_HERTZ * np.arange(BINS), np.zeros((KEYS, BINS), np.float32)
    orders = np.arange(1, 25)
    for comb, first, bend in zip(
        combs, pitch_to_hz(pitches + stretch + tuning), inharmonicity, strict=True
    ):
        partials = first * orders * np.sqrt((1 + bend * orders**2) / (1 + bend))
        phase = np.interp(hertz, np.append(0, partials), np.append(0, orders))
        order = np.maximum(np.round(phase), 1)
        width = np.minimum(np.maximum((0.012 + first / 3e5) * order, 3 / first), 0.2)
        tooth = np.exp(-(((phase - order) / width) ** 2) / 2)
        dip = 2.5 * width * (phase > 0.4)
        comb[:] = (tooth - dip) * (hertz < partials[-1]) / order**0.5
        comb *= order ** (-0.25 * np.log2(max(first / 200, 1)))
    return np.asarray(combs / np.linalg.norm(combs, axis=1, keepdims=True))
