"""Finding the pieces of a dataset, whichever way it lies on disk."""

from collections.abc import Sequence
from pathlib import Path

from amtzoo import registry
from amtzoo.errors import DataError
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Piece

PLAIN_LAYOUT = "folder"


def find_pieces(root: Path, layout: str | None = None, split: str | None = None) -> Sequence[Piece]:
    """The pieces under `root`. With no `layout`, the one that recognises the folder is used."""
    if not root.is_dir():
        raise DataError(f"there is no folder {root}")
    known = (name for name in registry.datasets.names() if _recognises(name, root))
    pieces = registry.datasets.get(layout or next(known, PLAIN_LAYOUT)).pieces(root, split)
    if not pieces:
        raise DataError(f"{root} holds no recordings")
    return pieces


def read_labels(pieces: Sequence[Piece]) -> list[Performance]:
    """The labels of every piece, so that a wrong file is named before any long work starts."""
    if missing := [str(piece.audio) for piece in pieces if piece.labels is None]:
        others = f" and {len(missing) - 1} more" if missing[1:] else ""
        raise DataError(f"no labels were found for {missing[0]}{others}")
    return [piece.labels() for piece in pieces if piece.labels]


def _recognises(layout: str, root: Path) -> bool:
    return registry.datasets.get(layout).recognises(root)
