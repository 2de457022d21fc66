"""Transkun, with the checkpoint that its package holds."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

from amtzoo.audio import Samples
from amtzoo.notes import Note, Pedal, Performance
from amtzoo.registry.protocols import Adapter, ForeignSystem

SAMPLE_RATE = 44100
SUSTAIN = -64
"""It reports a pedal as a note whose pitch is the negative of its MIDI controller."""


def _load(threads: int | None) -> ForeignSystem:
    import torch
    from transkun.ModelTransformer import Config, TransKun

    if threads:
        torch.set_num_threads(threads)
    # It checkpoints gradients even where there are none, and torch says so.
    warnings.filterwarnings(
        "ignore", "torch.utils.checkpoint: the use_reentrant|None of the inputs"
    )
    pretrained = files("transkun.pretrained")
    config = Config()
    vars(config).update(json.loads((pretrained / "2.0.conf").read_text())["Model"]["config"])
    with _without_torchaudio():
        model = TransKun(config).eval()
    with (pretrained / "2.0.pt").open("rb") as file:
        checkpoint = torch.load(file, map_location="cpu", weights_only=True)
    model.load_state_dict(checkpoint.get("best_state_dict") or checkpoint["state_dict"])

    def transcribe(samples: Samples) -> Performance:
        with torch.no_grad():
            events = model.transcribe(torch.from_numpy(samples)[:, None])
        spans = [(max(e.start, 0.0), e.end, e) for e in events if e.end > max(e.start, 0.0)]
        return Performance(
            [Note(on, off, e.pitch, max(e.velocity, 1)) for on, off, e in spans if e.pitch > 0],
            [Pedal(on, off) for on, off, e in spans if e.pitch == SUSTAIN],
        )

    return transcribe


@contextmanager
def _without_torchaudio() -> Iterator[None]:
    """It imports torchaudio, which few builds of torch suit, for one matrix that it then loads."""
    import torch

    def blank(n_freqs: int, n_mels: int, **_: float) -> torch.Tensor:
        return torch.zeros(n_freqs, n_mels)

    stand_in: Any = SimpleNamespace(functional=SimpleNamespace(melscale_fbanks=blank))
    sys.modules.setdefault("torchaudio", stand_in)
    try:
        yield
    finally:
        if sys.modules["torchaudio"] is stand_in:
            del sys.modules["torchaudio"]


adapter = Adapter(
    load=_load,
    sample_rate=SAMPLE_RATE,
    module="transkun",
    install="pip install --no-deps transkun && pip install torch mir_eval",
    summary="Transkun, by Yan and Duan (2024): https://github.com/Yujia-Yan/Transkun",
    instruments="piano, with pedal",
    hears_pedal=True,
)
