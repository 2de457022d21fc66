"""What a format may want to know besides the notes."""

from dataclasses import dataclass

from amtzoo.audio import Source
from amtzoo.errors import DataError
from amtzoo.notes import Performance
from amtzoo.rhythm import Grid, Metre, find_grid
from amtzoo.rhythm.grid import check_tempo
from amtzoo.rhythm.quantising import quantise

MAX_UPBEAT = 32


@dataclass(frozen=True)
class SaveOptions:
    """`Transcription.save` explains each. A format ignores those that do not concern it."""

    tempo: float | None = None
    metre: str | None = None
    upbeat: float | None = None
    quantise: bool = False
    audio: Source | None = None
    sample_rate: float | None = None
    reference: Performance | None = None
    title: str = ""

    def __post_init__(self) -> None:
        self._metre()
        if self.tempo is not None:
            check_tempo(self.tempo)
        if self.upbeat is not None and not 0 <= self.upbeat < MAX_UPBEAT:
            raise DataError(f"an upbeat is 0 or a few quarter notes, not {self.upbeat}")

    def clock(self, performance: Performance) -> Grid:
        """The grid of a MIDI file: exactly the given tempo from 0 s, or else the player's own."""
        if self.tempo is None:
            return self.pulse(performance)
        seconds = max((note.offset for note in performance.notes), default=0)
        return Grid.steady(self.tempo, self._metre() or Metre(), seconds)

    def pulse(self, performance: Performance) -> Grid:
        """The grid of a score: the player's own, near the given tempo."""
        return find_grid(performance.note_table(), self._metre(), self.tempo, self.upbeat)

    def timed(self, performance: Performance) -> Performance:
        """The notes as they were played, or quantised if that was asked for."""
        return quantise(performance, self.clock(performance)) if self.quantise else performance

    def _metre(self) -> Metre | None:
        return None if self.metre is None else Metre.parse(self.metre)
