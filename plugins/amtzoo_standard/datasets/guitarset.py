"""GuitarSet (Xi et al. 2018), as its microphone heard it."""

from functools import partial
from pathlib import Path

import msgspec

from amtzoo import formats
from amtzoo.errors import DataError
from amtzoo.notes import Note, Performance
from amtzoo.registry.protocols import Piece
from amtzoo_standard.datasets.common import choose, holds, recordings

TEST_PLAYER = "05"


class GuitarSet:
    """A piece is named `<player>_<tune>__<comp or solo>`. The test split is the last player."""

    def recognises(self, root: Path) -> bool:
        return holds(root, "annotation/0[0-5]_*.jams")

    def pieces(self, root: Path, split: str | None) -> list[Piece]:
        pieces = []
        for stem, audio in recordings(root).items():
            if stem.name.endswith("_mic"):
                track = stem.name.removesuffix("_mic")
                labels = partial(formats.read, root / "annotation" / f"{track}.jams", _decode)
                pieces.append(Piece("__".join(track.rsplit("_", 1)), audio, labels))
        splits = {
            "train": lambda name: not name.startswith(TEST_PLAYER),
            "test": lambda name: name.startswith(TEST_PLAYER),
        }
        return choose(pieces, split, splits)


class _Annotation(msgspec.Struct):
    namespace: str
    data: msgspec.Raw


class _Jams(msgspec.Struct):
    annotations: list[_Annotation]


class _Observation(msgspec.Struct):
    time: float
    duration: float
    value: float


def _decode(content: bytes) -> Performance:
    """JAMS, with an annotation for each string."""
    try:
        notes = [
            Note(each.time, each.time + each.duration, round(each.value))
            for annotation in msgspec.json.decode(content, type=_Jams).annotations
            if annotation.namespace == "note_midi"
            for each in msgspec.json.decode(annotation.data, type=list[_Observation])
            if each.duration
        ]
    except msgspec.DecodeError as error:
        raise DataError(str(error)) from error
    return Performance(notes)


layout = GuitarSet()
