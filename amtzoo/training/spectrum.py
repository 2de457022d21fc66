"""The framing and the power spectrum that frontends share."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def framed(audio: Tensor, size: int, hop: int) -> Tensor:
    """(batch, frames * hop) to (batch, frames, size).

    Frames are centred on multiples of `hop`, with silence beyond the ends.
    """
    hops = math.ceil(size / hop)
    padded = functional.pad(audio, (size // 2, hops * hop - hop - size // 2))
    if not torch.onnx.is_in_onnx_export():
        return padded.unfold(1, hops * hop, hop)[..., :size]
    blocks = padded.reshape(padded.shape[0], -1, hop)
    shifted = [blocks[:, first : first - hops + 1 or None] for first in range(hops)]
    frames = torch.cat(shifted, dim=2)
    return frames[..., :size] if size % hop else frames  # Even a whole slice is copied.


def power_spectrum(audio: Tensor, size: int, hop: int, bins: int | None = None) -> Tensor:
    """(batch, frames * hop) to (batch, frames, bins), under a periodic Hann window of `size`.

    Frames are those of `framed`. Nothing is scaled.
    """
    bins = bins or size // 2 + 1
    frames = framed(audio, size, hop)
    if not torch.onnx.is_in_onnx_export():
        spectrum = torch.fft.rfft(frames * torch.hann_window(size, device=audio.device))[..., :bins]
        power: Tensor = spectrum.real.square() + spectrum.imag.square()
        return power

    # A matrix product outruns ONNX's STFT, and browsers have it. The window is symmetric, so
    # folding each frame about its centre halves the work. The centre itself is then counted twice.
    centre = size // 2
    later, earlier = frames[..., size - centre :], frames[..., 1 : centre + 1].flip(2)
    lags = _column(centre, audio.device) + size % 2 / 2
    window = (0.5 + 0.5 * torch.cos(lags * (2 * math.pi / size))) * (0.5 + lags).clamp(max=1)
    turns = lags * torch.arange(bins, dtype=torch.float32)
    angles = (turns - torch.floor(turns / size) * size) * (2 * math.pi / size)
    real = (later + earlier) @ (window * angles.cos())
    imaginary = (later - earlier) @ (window * angles.sin())
    return real * real + imaginary * imaginary


def triangular_filters(
    below: Tensor, centres: Tensor, above: Tensor, bins: int, spacing: float
) -> Tensor:
    """Shape (bins, filters), for a spectrum whose bins are `spacing` Hz apart. Each peaks at 1."""
    hertz = _column(bins, centres.device) * spacing
    rising, falling = (hertz - below) / (centres - below), (above - hertz) / (above - centres)
    return torch.minimum(rising, falling).clamp(min=0)


def unfolded(constant: Tensor) -> Tensor:
    """The same values, hidden from the exporter's constant folding.

    The runtime then computes the matrices made from them as it loads, and the file is spared them.
    """
    hidden: Tensor = _Opaque.apply(constant)  # type: ignore[no-untyped-call]
    return hidden


def _column(length: int, device: torch.device) -> Tensor:
    return unfolded(torch.arange(length, dtype=torch.float32, device=device)[:, None])


class _Opaque(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        return values.clone()

    @staticmethod
    def symbolic(graph: Any, values: Any) -> Any:
        return graph.op("Identity", values)
