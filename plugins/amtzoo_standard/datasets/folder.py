"""A plain folder of recordings, each with its labels beside it under the same name."""

from functools import partial
from pathlib import Path

from amtzoo import formats
from amtzoo.audio import audio_files
from amtzoo.registry.protocols import Piece


class Folder:
    """A split is a subfolder."""

    def recognises(self, root: Path) -> bool:
        return False  # It is what remains when no other layout does.

    def pieces(self, root: Path, split: str | None) -> list[Piece]:
        root = root / split if split else root
        labels = {
            path.with_suffix(""): partial(formats.read, path)
            for path in sorted(root.rglob("*"))
            if path.suffix.lower()[1:] in formats.FORMATS
        }
        return [
            Piece(path.relative_to(root).as_posix(), path, labels.get(path.with_suffix("")))
            for path in audio_files(root)
        ]


layout = Folder()
