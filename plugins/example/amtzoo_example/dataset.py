"""A dataset laid out as SPLIT/TITLE/take.wav, with notes.tsv beside each take."""

from functools import partial
from pathlib import Path

from amtzoo import Transcription
from amtzoo.registry.protocols import Piece


class Takes:
    def recognises(self, root: Path) -> bool:
        return any(root.glob("*/*/take.wav")) and any(root.glob("*/*/notes.tsv"))

    def pieces(self, root: Path, split: str | None) -> list[Piece]:
        return [
            Piece(
                name=take.parent.relative_to(root).as_posix(),
                audio=take,
                labels=partial(Transcription.read, take.with_name("notes.tsv")),
            )
            for take in sorted(root.glob("*/*/take.wav"))
            if split in (None, take.parent.parent.name)
        ]


layout = Takes()
