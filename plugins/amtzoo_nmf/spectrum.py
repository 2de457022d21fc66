"""The magnitude spectrogram that both methods factorise."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from amtzoo.audio import Samples
from amtzoo_nmf.settings import Settings

Array = NDArray[np.float32]

LOWEST_HERTZ = 24.0


def spectrogram(samples: Samples, settings: Settings) -> Array:
    """Shape (frames, bands), with frame t centred on sample t * hop."""
    width = settings.window
    frames = sliding_window_view(np.pad(samples, (width // 2, width)), width)
    hann = np.hanning(width + 1)[:-1].astype(np.float32)
    tapered = frames[: len(samples) : settings.hop] * (hann / hann.sum())
    energy: Array = np.square(np.abs(np.fft.rfft(tapered, settings.fft)))
    if settings.per_octave:
        energy = energy @ _bands(settings.sample_rate, settings.fft, settings.per_octave)
    return energy ** (settings.power / 2)


def triangles(centres: NDArray[np.float64], width: int) -> Array:
    """Shape (centres, width). Each rises from the centre before its own and falls to the next."""
    rows = [np.interp(np.arange(width), centres, peak) for peak in np.eye(len(centres))]
    return np.array(rows, np.float32).reshape(-1, width)


def around(values: Array, before: int, after: int) -> Array:
    """The neighbours in time of each value, along a new first axis. Zeros lie beyond the ends."""
    padded = np.pad(values, [(before, after)] + [(0, 0)] * (values.ndim - 1))
    return np.moveaxis(sliding_window_view(padded, before + 1 + after, axis=0), -1, 0)


@cache
def _bands(rate: int, fft: int, per_octave: int) -> Array:
    """Shape (bins, bands): a band for each bin in the bass, and then evenly by pitch."""
    steps = np.arange(np.log2(rate / 2 / LOWEST_HERTZ) * per_octave) / per_octave
    centres = np.unique(np.round(LOWEST_HERTZ * fft / rate * np.exp2(steps)))
    return triangles(centres, fft // 2 + 1)[1:-1].T
