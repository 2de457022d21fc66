"""MAESTRO (Hawthorne et al. 2019), any version, with the splits of its own index."""

from functools import partial
from operator import itemgetter
from pathlib import Path

from amtzoo import formats
from amtzoo.errors import DataError
from amtzoo.registry.protocols import Piece
from amtzoo_standard.datasets.common import choose, holds, recordings, records

INDEX = "maestro-v*.csv"
SPLITS = ("train", "validation", "test")


class Maestro:
    """Pieces whose audio is not on disk are left out, since many keep only some of the years."""

    def recognises(self, root: Path) -> bool:
        return holds(root, INDEX)

    def pieces(self, root: Path, split: str | None) -> list[Piece]:
        if not (index := max(root.glob(INDEX), default=None)):
            raise DataError(f"{root} has no {INDEX}")
        fields = itemgetter("split", "audio_filename", "midi_filename")
        on_disk, pieces, split_of = recordings(root), [], {}
        for its_split, audio, midi in formats.parse(index, partial(records, convert=fields)):
            name = audio.removesuffix(Path(audio).suffix)
            if root / name in on_disk:
                pieces.append(Piece(name, on_disk[root / name], partial(formats.read, root / midi)))
                split_of[name] = its_split

        def belongs(name: str) -> bool:
            return bool(split_of[name] == split)

        return choose(pieces, split, dict.fromkeys(SPLITS, belongs))


layout = Maestro()
