"""What `load` gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from amtzoo.audio import Progress, Source
from amtzoo.errors import ModelError
from amtzoo.notes import NoteStart
from amtzoo.runtime.analysis import Analysis
from amtzoo.runtime.editor import Heard
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.stream import Stream
from amtzoo.store.config import Config
from amtzoo.transcription import Transcription


@dataclass(frozen=True)
class Guess:
    """One instrument of a ranking."""

    name: str
    family: str
    program: int | None
    """In General MIDI, counted from 0."""
    share: float
    """How much of the sound seems to be this instrument's, from 0 to 1."""


class Model:
    """All that can be asked of a model. Each kind overrides what it can do.

    A model keeps no state between calls, so threads may share it.
    """

    def __init__(self, config: Config, threads: int, limit: str) -> None:
        """`threads` calls are worth making at once. `limit` is the answer to what it cannot do."""
        self.config, self.threads, self._limit = config, threads, limit

    def transcribe(
        self,
        audio: Source,
        sample_rate: float | None = None,
        *,
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> Transcription:
        """Transcribe a path, bytes, a binary file, or an array at `sample_rate` Hz.

        `progress` is called with the seconds read so far and, where it is known, their total.
        """
        raise ModelError(self._limit)

    def identify(
        self,
        audio: Source,
        sample_rate: float | None = None,
        *,
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> list[Guess]:
        """The instruments, the likeliest first; none for silence.

        Of the `options`, it heeds `start`, `end` and `tuning`.
        """
        raise ModelError(self._limit)

    def analyse(
        self, audio: Source, sample_rate: float | None = None, *, options: Options = DEFAULTS
    ) -> Analysis:
        """Run the network once and keep what it gives, so that options can be tried at no cost."""
        raise ModelError(self._limit)

    def stream(
        self,
        sample_rate: float,
        *,
        options: Options = DEFAULTS,
        on_start: Callable[[NoteStart], object] | None = None,
    ) -> Stream:
        """Start transcribing audio that arrives in blocks, at `sample_rate` Hz.

        `on_start` is called with each note as soon as it is known to have begun.
        """
        raise ModelError(self._limit)

    def follow(self, pipe: BinaryIO, *, options: Options = DEFAULTS) -> Iterator[Heard]:
        """The starts, notes and pedals of encoded audio, as it arrives."""
        raise ModelError(self._limit)
