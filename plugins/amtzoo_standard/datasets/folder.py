"""A plain folder of recordings, each with its labels beside it under the same name."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from amtzoo import formats
from amtzoo.errors import DataError
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Piece
from amtzoo_standard.datasets.common import recordings

LABEL_SUFFIXES = (".json", ".mid", ".midi", ".tsv", ".csv", ".txt")
"""Those that keep the most come first."""
ANY_PURPOSE = (".json", ".txt")
SAME_ONSET = 0.005


class Folder:
    """A split is a subfolder."""

    def recognises(self, root: Path) -> bool:
        return False  # It is what remains when no other layout does.

    def pieces(self, root: Path, split: str | None) -> list[Piece]:
        if split and not (root / split).is_dir():
            raise DataError(f"there is no split {split!r}: {root} has no such subfolder")
        root = root / split if split else root
        beside = defaultdict(list)
        for path in root.rglob("*"):
            if path.suffix.lower() in LABEL_SUFFIXES:
                beside[path.with_suffix("")].append(path)
        return [
            Piece(
                audio.relative_to(root).as_posix(),
                audio,
                partial(_read_agreeing, beside[stem]) if stem in beside else None,
            )
            for stem, audio in recordings(root).items()
        ]


def _read_agreeing(paths: Sequence[Path]) -> Performance:
    """Of two files that differ, one may be a model's own output, so neither is trusted."""
    found, unreadable = {}, []
    for path in sorted(paths, key=lambda path: (LABEL_SUFFIXES.index(path.suffix.lower()), path)):
        try:
            found[path] = formats.read(path)
        except DataError as error:
            if path.suffix.lower() not in ANY_PURPOSE:
                raise
            unreadable.append(error)
    if not found:
        raise unreadable[-1]
    first, *others = found
    for problem in unreadable:
        logging.getLogger("amtzoo").warning("%s; the labels are taken from %s", problem, first.name)
    for other in others:
        if not _same_notes(found[first], found[other]):
            raise DataError(f"{first} and {other.name} hold different notes: move the wrong one")
    return found[first]


def _same_notes(*both: Performance) -> bool:
    ours, theirs = (sorted((note.pitch, note.onset) for note in each.notes) for each in both)
    return len(ours) == len(theirs) and all(
        a[0] == b[0] and abs(a[1] - b[1]) < SAME_ONSET for a, b in zip(ours, theirs, strict=True)
    )


layout = Folder()
