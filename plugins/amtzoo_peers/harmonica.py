"""harmonica-amt, in two of its sizes."""

from functools import partial

from amtzoo.audio import Samples
from amtzoo.notes import Note, Performance
from amtzoo.registry.protocols import Adapter, ForeignSystem

SAMPLE_RATE = 16000


def _load(size: str, threads: int | None) -> ForeignSystem:
    import torch
    from harmonica import Harmonica

    if threads:
        torch.set_num_threads(threads)
    model = Harmonica(size, device="cpu")

    def transcribe(samples: Samples) -> Performance:
        found = model.transcribe(samples, SAMPLE_RATE)
        columns = (found.onsets, found.offsets, found.pitches, found.velocities)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return Performance([Note(*row) for row in rows])

    return transcribe


def _adapter(size: str) -> Adapter:
    return Adapter(
        load=partial(_load, size),
        sample_rate=SAMPLE_RATE,
        module="harmonica",
        install="pip install --ignore-requires-python harmonica-amt",
        summary=f"harmonica-amt ({size}), Zion Huang's reproduction of Ou et al. (2026): "
        "https://github.com/z-huang/harmonica",
        instruments="any one pitched instrument",
    )


nano = _adapter("nano")
medium = _adapter("medium")
