"""What a model returns: a performance that can be saved and read back."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from amtzoo import formats
from amtzoo.audio import Source
from amtzoo.errors import AmtzooError
from amtzoo.files import path_of
from amtzoo.formats import midi
from amtzoo.formats.options import SaveOptions
from amtzoo.notes import Performance
from amtzoo.rhythm import Grid

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI

    from amtzoo.formats.picture import Picture

Reference = Performance | str | os.PathLike[str] | None
"""The right notes, or a file that holds them."""


@dataclass(frozen=True)
class Transcription(Performance):
    """The `notes` of a recording and, from a model that hears them, its `pedals`."""

    recording: Path | None = field(default=None, compare=False)
    """The file that was transcribed. A picture or a .wav reads it again."""
    choice: str = field(default="", compare=False)
    """What the model "auto" heard and chose, in words."""

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Read a .mid, .tsv, .csv or .json file."""
        performance = formats.read(Path(path))
        return cls(performance.notes, performance.pedals, program=performance.program)

    def heard_in(self, audio: Source) -> Self:
        """The same notes, which remember `audio` if it is a file. They never hold its samples."""
        return replace(self, recording=path_of(audio))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        tempo: float | None = None,
        metre: str | None = None,
        upbeat: float | None = None,
        quantise: bool = False,
        reference: Reference = None,
        audio: Source | None = None,
        sample_rate: float | None = None,
    ) -> None:
        """Write `path` atomically, in the format that its suffix names.

        `tempo` in quarter notes a minute, `metre` such as "3/4" and `upbeat` in quarter notes set
        the bars, and are otherwise found from the notes. Only `quantise` moves a note.
        A .png colours the notes against `reference`. A .png and a .wav take the sound from
        `audio`, at `sample_rate` Hz if it is an array, or else from `recording`.
        """
        formats.protect(self.recording, Path(path))
        audio = self.recording if audio is None else audio
        options = SaveOptions(tempo, metre, upbeat, quantise, audio, sample_rate, _read(reference))
        formats.write(self, Path(path), options)

    def grid(self, *, metre: str | None = None, upbeat: float | None = None) -> Grid:
        """The `tempo`, `metre`, `beats` and `downbeats` that the notes were played to."""
        return SaveOptions(metre=metre, upbeat=upbeat).pulse(self)

    def to_pretty_midi(
        self, *, tempo: float | None = None, metre: str | None = None
    ) -> "PrettyMIDI":
        """What a .mid file would hold: the tempo map, the notes, and the pedal as controller 64."""
        return midi.to_pretty_midi(self, SaveOptions(tempo, metre))

    def plot(
        self,
        reference: Reference = None,
        *,
        audio: Source | None = None,
        sample_rate: float | None = None,
    ) -> "Picture":
        """What a .png file would hold, as a matplotlib figure."""
        from amtzoo.formats.picture import draw

        audio = self.recording if audio is None else audio
        options = SaveOptions(audio=audio, sample_rate=sample_rate, reference=_read(reference))
        return draw(self, options)

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the piano roll, or text if matplotlib or the recording is missing."""
        try:
            return self.plot()._repr_png_()
        except AmtzooError:
            return None


def _read(reference: Reference) -> Performance | None:
    return formats.read(Path(reference)) if isinstance(reference, str | os.PathLike) else reference
