"""Rooms, microphones, noise and codecs, applied to whole batches on the training device."""

import math

import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn import functional

from amtzoo.training.batch import LONG_AGO, Batch

LONGEST_REVERB = 2.0


def degrade(batch: Batch, rate: int, share: float) -> Batch:
    """Make `share` of the labelled clips sound recorded. Draws on torch's global generator."""
    if not share:
        return batch
    chance = _Chance(batch.audio, rate)
    chosen = chance.of(share)
    # Some clips lose their music, so that noise alone comes to mean no notes.
    empty = chosen & chance.of(0.02)
    size = batch.audio.shape[1]
    padded = 1 << math.ceil(math.log2(size + LONGEST_REVERB * rate))
    hertz = torch.linspace(0, rate / 2, padded // 2 + 1, device=batch.audio.device)

    response = _room(chance, hertz, padded) * _microphone(chance, hertz)
    music = irfft(rfft(batch.audio, padded) * response)[:, :size]
    level = _rms(batch.audio).clamp(min=2e-3) * _decibels(3 * chance.normal())
    audio = level * (music / _rms(music) * ~empty + _noise(chance, hertz)[:, :size])
    ceiling = audio.abs().amax(1, keepdim=True) * chance.between(0.1, 0.5)
    audio = audio.clamp(-ceiling, ceiling).where(chance.of(0.28), audio)
    audio = _codec(chance, audio).where(chance.of(0.18), audio)

    # Recordings start and end abruptly, with the runtime's silent padding beyond them.
    seconds = size / rate
    start = (chance.between(0, seconds / 3)).where(chosen & chance.of(0.15), LONG_AGO)
    end = (chance.between(2 * seconds / 3, seconds)).where(chosen & chance.of(0.05), -LONG_AGO)
    clock = chance.clock(size)
    audio = audio.where(chosen, batch.audio) * ((clock >= start) & (clock < end))
    end = end.masked_fill(empty, LONG_AGO)
    return batch._replace(
        audio=audio,
        notes=_cut(batch.notes, (0, 1, 4), start, end),
        pedals=_cut(batch.pedals, (0, 1), start, end),
    )


class _Chance:
    """Random numbers with a row for each clip."""

    def __init__(self, audio: Tensor, rate: int) -> None:
        self._clips, self._device, self.rate = len(audio), audio.device, rate

    def between(self, low: float, high: float, columns: int = 1) -> Tensor:
        return torch.empty(self._clips, columns, device=self._device).uniform_(low, high)

    def normal(self, columns: int = 1) -> Tensor:
        return torch.randn(self._clips, columns, device=self._device)

    def of(self, probability: float) -> Tensor:
        return self.between(0, 1) < probability

    def clock(self, samples: int) -> Tensor:
        return torch.arange(samples, device=self._device) / self.rate

    def curve(self, hertz: Tensor, knots: int) -> Tensor:
        """A smooth curve along log frequency, with a spread of about 1."""
        fine = functional.interpolate(self.normal(knots)[:, None], 512, mode="linear")[:, 0]
        return fine[:, (torch.log1p(hertz / 60) * (511 / math.log1p(self.rate / 120))).long()]


def _room(chance: _Chance, hertz: Tensor, size: int) -> Tensor:
    """Direct sound, early reflections, and a tail whose highs die first."""
    clock = chance.clock(int(LONGEST_REVERB * chance.rate))
    noise = chance.normal(len(clock))
    reverb_time = chance.between(math.log(0.15), math.log(2.4)).exp()
    tail = noise * (clock > chance.between(0.004, 0.03)) * torch.exp(-6.9 * clock / reverb_time)
    tail *= _decibels(chance.between(-20, 5)) * chance.of(0.85) / tail.norm(dim=1, keepdim=True)
    bright_tail = tail * torch.exp(-6.9 * clock / reverb_time * chance.between(0.2, 1.5))
    early = noise.flip(1) * torch.exp(-clock / chance.between(0.001, 0.012))
    early *= chance.between(0, 1) / early.norm(dim=1, keepdim=True)
    lows = 1 / (1 + (hertz / 1800).square())
    echo: Tensor = lows * rfft(tail + early, size) + (1 - lows) * rfft(bright_tail + early, size)
    return 1 + echo


def _microphone(chance: _Chance, hertz: Tensor) -> Tensor:
    """A gentle equaliser, often with no bass and sometimes with no treble."""
    colour = _decibels(chance.curve(hertz, 9) * chance.between(0, 6))
    low_cut = chance.between(math.log(15), math.log(90)).exp() * (1 + 3 * chance.of(0.15))
    high_cut = chance.between(2800, 7500).where(chance.of(0.2), 1e5)
    bass = (hertz / low_cut).square()
    return colour * bass / (1 + bass) / (1 + (hertz / high_cut) ** 12)


def _noise(chance: _Chance, hertz: Tensor) -> Tensor:
    """Hiss or rumble, and sometimes hum, clicks or clapping, beside music with an RMS of 1."""
    slope = (1 + hertz / 40) ** chance.between(-1.2, 0.1) * _decibels(4 * chance.curve(hertz, 12))
    white = torch.complex(chance.normal(len(hertz)), chance.normal(len(hertz)))
    noise: Tensor = irfft(white * slope)
    noise /= _rms(noise)
    size = noise.shape[1]

    blocks = size // 128
    knocks = chance.between(0, 1, blocks) < chance.between(-6.5, -2).exp()
    knocks = (knocks * chance.between(0, 1, blocks))[:, None]
    ring = torch.exp(0.7 * torch.arange(-7, 1, device=noise.device))[None, None]
    bursts = functional.conv1d(functional.pad(knocks, (7, 0)), ring)[:, 0].repeat_interleave(128, 1)
    bursts *= _decibels(chance.between(-20, 8)) * chance.of(0.25)

    mains = torch.sin(2 * math.pi * (50 + 10 * chance.of(0.5)) * chance.clock(size))
    hum = torch.tanh(mains * chance.between(1, 8) + chance.between(0, 1))
    hum *= _decibels(chance.between(-45, -18)) * chance.of(0.1)
    floor = _decibels(chance.between(-60, -14)) * chance.of(0.93)
    return noise * (floor + bursts) + hum


def _codec(chance: _Chance, audio: Tensor) -> Tensor:
    """A phone's codec: in each 20 ms, noise that follows the spectrum takes the place of detail."""
    hop = chance.rate // 50
    window = torch.hann_window(2 * hop, device=audio.device)
    spectrum = audio.stft(2 * hop, hop, window=window, pad_mode="constant", return_complex=True)
    power = torch.view_as_real(spectrum).square().sum(3).mT
    envelope = functional.avg_pool1d(power, 9, stride=1, padding=4).mT.sqrt()
    # The bits go to the low bands first.
    height = torch.linspace(0, 1, spectrum.shape[1], device=audio.device).sqrt()
    lost = _decibels(chance.between(-24, -10) + chance.between(6, 24) * height).clamp(max=0.9)
    kept = (1 - lost.square()).sqrt()[..., None] * spectrum
    coded = kept + lost[..., None] * envelope * torch.randn_like(spectrum)
    return torch.istft(coded, 2 * hop, hop, window=window, length=audio.shape[1])


def _cut(rows: Tensor, times: tuple[int, ...], start: Tensor, end: Tensor) -> Tensor:
    """Limit the `times` columns of notes or pedals to a span, and drop what falls outside it."""
    rows = rows.clone()
    gone = (rows[..., times[-1]] < start + 0.05) | (rows[..., 0] > end - 0.03)
    for column in times:
        rows[..., column] = rows[..., column].clamp(start, end)
    return rows.masked_fill(gone[..., None], LONG_AGO)


def _rms(audio: Tensor) -> Tensor:
    return audio.square().mean(1, keepdim=True).sqrt() + 1e-9


def _decibels(level: Tensor) -> Tensor:
    return torch.exp(level * (math.log(10) / 20))
