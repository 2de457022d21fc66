"""What a model's filters have learned. Kernels are complex, of shape (filters, taps)."""

import math

import torch
from torch import Tensor

from amtzoo.errors import ModelError
from amtzoo.store.folder import ModelFolder
from amtzoo.training.assembly import TorchModel
from amtzoo_hilbert.filters import SAMPLE_RATE
from amtzoo_hilbert.frontend import Hilbert

KEPT_ENERGY = 0.99
SPECTRUM_SIZE = 16384
"""Longer than any filter, so that the spectrum is seen between the bins of its own transform."""
PHASES = 32


def learned_kernels(folder: ModelFolder) -> Tensor:
    """The filters of a model with the hilbert frontend."""
    frontend = TorchModel.open(folder).system.frontend if folder.config.frontend else None
    if not isinstance(frontend, Hilbert):
        raise ModelError(f"{folder.name} has no learned filters: its frontend is not hilbert")
    return frontend.kernels()


def frequency_response(kernels: Tensor) -> tuple[Tensor, Tensor]:
    """Frequencies in Hz from 0 upwards, and each filter's RMS response to a tone at each."""
    power = torch.fft.rfft(torch.stack([kernels.real, kernels.imag]), SPECTRUM_SIZE).abs().square()
    return torch.fft.rfftfreq(SPECTRUM_SIZE, 1 / SAMPLE_RATE), (power.sum(0) / 2).sqrt()


def sparsity(values: Tensor) -> float:
    """The share of a row that can be dropped while 99% of its energy stays, averaged over rows."""
    smallest_first = values.abs().square().sort(1).values.cumsum(1)
    return float((smallest_first <= (1 - KEPT_ENERGY) * smallest_first[:, -1:]).float().mean())


def shift_variation(kernels: Tensor) -> float:
    """How much a filter's magnitude varies as its favourite tone slides by, averaged over filters.

    It is the standard deviation over the mean, and 0 for a filter that is shift-invariant.
    """
    hertz, response = frequency_response(kernels)
    seconds = torch.arange(kernels.shape[1]) / SAMPLE_RATE
    angles = 2 * math.pi * hertz[response.argmax(1), None] * seconds
    cosine, sine = ((kernels * wave).sum(1, keepdim=True) for wave in (angles.cos(), angles.sin()))
    phases = torch.arange(PHASES) * (math.pi / PHASES)
    magnitudes = (cosine * phases.cos() + sine * phases.sin()).abs()
    return float((magnitudes.std(1, correction=0) / magnitudes.mean(1)).mean())
