"""Complex filters: the variable-Q bank that learning starts from, and the Hilbert transform."""

import math

import numpy as np
import torch
from torch import Tensor

from amtzoo.notes import Table

SAMPLE_RATE = 16000
LOWEST_HZ = 32.70
OCTAVES = 7
COMB_HARMONICS = (1, 2, 3, 4, 5)


def centres(per_octave: int) -> Table:
    """The frequency of each variable-Q filter in Hz."""
    return LOWEST_HZ * 2 ** (np.arange(OCTAVES * per_octave) / per_octave)


def variable_q(per_octave: int, harmonic: int = 1) -> Tensor:
    """Centred, Hann-windowed complex sinusoids that peak at 1, shape (filters, taps).

    They lie at a `harmonic` of the centres, and are 0 where that is beyond the audio's band.
    """
    hertz = torch.from_numpy(centres(per_octave))[:, None] * harmonic
    spacing = 2 ** (1 / per_octave) - 1
    least_bandwidth = 24.7 * spacing / 0.108  # After the ear's equivalent rectangular bandwidth.
    taps = math.ceil(SAMPLE_RATE / (spacing * LOWEST_HZ + least_bandwidth))
    seconds = (torch.arange(taps, dtype=torch.float64) - taps // 2) / SAMPLE_RATE
    place = (seconds * (spacing * hertz + least_bandwidth)).clamp(-0.5, 0.5)
    window = torch.cos(math.pi * place).square() * (hertz < SAMPLE_RATE / 2)
    return torch.polar(window, 2 * math.pi * hertz * seconds).to(torch.complex64)


def comb(per_octave: int) -> Tensor:
    """Each filter is the sum of the variable-Q filters at its harmonics, and peaks at 1."""
    summed = torch.stack([variable_q(per_octave, each) for each in COMB_HARMONICS]).sum(0)
    return summed / summed.abs().amax(1, keepdim=True)


def hilbert_transform(real: Tensor) -> Tensor:
    """The imaginary part that leaves each row without negative frequencies."""
    # The inverse transform ignores what this puts at 0 Hz and at the Nyquist frequency.
    imaginary: Tensor = torch.fft.irfft(-1j * torch.fft.rfft(real), real.shape[-1])
    return imaginary


def convolve_circularly(rows: Tensor, kernel: Tensor) -> Tensor:
    """Shape (rows, taps) with (taps,), as a matrix product, since ONNX has no complex numbers."""
    taps = kernel.shape[0]
    # Cut into rows one tap too long, a repeated kernel moves on by a tap in each.
    shifts = kernel.roll(-1, 0).repeat(taps + 1).reshape(taps, taps + 1)
    return (rows.flip(1) @ shifts)[:, :taps]
