"""The pieces of MAPS (Emiya et al. 2010), with the splits of Cheuk et al. 2021."""

import re
from functools import partial
from pathlib import Path

from amtzoo import formats
from amtzoo.datasets import work_of
from amtzoo.registry.protocols import Piece
from amtzoo_standard.datasets.common import choose, holds, recordings

REAL_PIANOS = ("ENSTDkAm", "ENSTDkCl")
SMALL_PIANO = "AkPnBcht"
ONE_PIECE = "chp_op31"


class Maps:
    """A piece is named `<work>__<piano>`. Labels come from MIDI, which alone has the pedal."""

    def recognises(self, root: Path) -> bool:
        return holds(root, "MUS/MAPS_MUS-*", "*/MUS/MAPS_MUS-*", "MAPS_*/*/MUS/MAPS_MUS-*")

    def pieces(self, root: Path, split: str | None) -> list[Piece]:
        pieces = [
            Piece(f"{name[1]}__{name[2]}", audio, partial(formats.read, audio.with_suffix(".mid")))
            for stem, audio in recordings(root).items()
            if (name := re.fullmatch(r"MAPS_MUS-(.+)_([^_]+)", stem.name))
        ]
        tested = {work_of(piece.name) for piece in pieces if piece.name.endswith(REAL_PIANOS)}
        splits = {
            "train": lambda name: work_of(name) not in tested,
            "test": lambda name: name.endswith(REAL_PIANOS),
            "small": lambda name: work_of(name) not in tested and name.endswith(SMALL_PIANO),
            "one": lambda name: name == f"{ONE_PIECE}__{SMALL_PIANO}",
        }
        return choose(pieces, split, splits)


layout = Maps()
