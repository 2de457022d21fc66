"""URMP (Li et al. 2019), with the test set of Gardner et al. 2022."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from amtzoo import formats
from amtzoo.formats import table
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Piece
from amtzoo_standard.datasets.common import choose, holds, recordings

TEST_PIECES = {1, 2, 12, 13, 24, 25, 31, 38, 39}
COLUMNS = ("onset", "hz", "duration")


class Urmp:
    """A mix is named `<title>__<number>`, and its parts `<title>__<number>_<k>_<instrument>`."""

    def recognises(self, root: Path) -> bool:
        return holds(root, "AuMix_[0-4][0-9]_*", "*/AuMix_[0-4][0-9]_*")

    def pieces(self, root: Path, split: str | None) -> list[Piece]:
        pieces, split_of = [], {}
        for stem, audio in recordings(root).items():
            if mix := re.fullmatch(r"AuMix_(\d\d)_([^_]+)_(.+)", stem.name):
                number, title, instruments = mix.groups()
                parts = [f"{k}_{each}" for k, each in enumerate(instruments.split("_"), 1)]
                name, kind = f"{title}__{number}", ""
                files = [_notes_file(stem.parent, part, number, title) for part in parts]
            elif solo := re.fullmatch(r"AuSep_(\d_[a-z]+)_(\d\d)_(.+)", stem.name):
                part, number, title = solo.groups()
                name, kind = f"{title}__{number}_{part}", "parts-"
                files = [_notes_file(stem.parent, part, number, title)]
            else:
                continue
            pieces.append(Piece(name, audio, partial(_read_together, files)))
            split_of[name] = kind + ("test" if int(number) in TEST_PIECES else "train")

        def belongs(name: str) -> bool:
            return split_of[name] == split

        splits = dict.fromkeys(("train", "test", "parts-train", "parts-test"), belongs)
        return choose(pieces, split, splits)


def _notes_file(folder: Path, part: str, number: str, title: str) -> Path:
    """The notes of a part such as "2_vn". Its number decides, should the instrument differ."""
    expected = folder / f"Notes_{part}_{number}_{title}.txt"
    return min(folder.glob(f"Notes_{part[0]}_*_{number}_*.txt"), default=expected)


def _read_together(files: Sequence[Path]) -> Performance:
    decode = partial(table.decode, headings=COLUMNS)
    return Performance([note for file in files for note in formats.read(file, decode).notes])


layout = Urmp()
