"""The settings of both transcribers. docs/papers/nmf.md gives the published values."""

from typing import Annotated

from msgspec import Meta, Struct

FRAME_RATE = 50

Size = Annotated[int, Meta(ge=256, le=16384)]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    frames: Annotated[int, Meta(ge=1, le=100)] = 10
    """The length of a template or, in the attack/decay model, of the attack."""
    sample_rate: Annotated[int, Meta(ge=16000, le=48000, multiple_of=FRAME_RATE)] = 16000
    window: Size = 1792
    fft: Size = 2048
    per_octave: Annotated[int, Meta(ge=0, le=240)] = 72
    """Bands into which the upper bins are pooled. With 0, every bin is kept."""
    power: Annotated[float, Meta(ge=0.25, le=2)] = 0.8
    """Below 1, it lets faint partials count for more."""
    iterations: Annotated[int, Meta(ge=1, le=1000)] = 25
    stride: Annotated[float, Meta(gt=0, lt=2)] = 1.5
    """The exponent of each update. Above 1 it needs fewer iterations."""
    sparsity: Annotated[float, Meta(ge=0)] = 0.3
    """The extra cost of a faint key, as a share of that of a loud one."""
    noise_bands: Annotated[int, Meta(ge=0, le=32)] = 6
    """Smooth spectra that stand for no key."""

    def __post_init__(self) -> None:
        if self.fft < self.window:
            raise ValueError("fft must not be shorter than window")

    @property
    def hop(self) -> int:
        return self.sample_rate // FRAME_RATE
