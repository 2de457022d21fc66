"""What a model returns: a performance that can be saved and read back."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Self

from amtzoo import formats
from amtzoo.formats import midi
from amtzoo.notes import Performance

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI


class Transcription(Performance):
    """The `notes` of a recording and, from a model that hears them, its `pedals`."""

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Read a .mid, .tsv, .csv or .json file."""
        performance = formats.read(Path(path))
        return cls(performance.notes, performance.pedals)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `path` atomically, in the format that its suffix names."""
        formats.write(self, Path(path))

    def to_pretty_midi(self) -> "PrettyMIDI":
        """One track with the notes, and the pedal as controller 64."""
        return midi.to_pretty_midi(self)
