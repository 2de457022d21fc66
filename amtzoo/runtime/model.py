"""A loaded model."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, BinaryIO

from amtzoo import registry
from amtzoo.audio import Conditioner, Progress, Samples, Source, is_pipe, read_blocks
from amtzoo.errors import AmtzooError, ModelError
from amtzoo.files import path_of
from amtzoo.notes import NoteStart
from amtzoo.registry.protocols import Activations
from amtzoo.runtime.analysis import Analysis
from amtzoo.runtime.editor import Heard
from amtzoo.runtime.excerpt import Excerpt, read_excerpt
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.scribe import Scribe, gather
from amtzoo.runtime.stream import Pipeline, Stream
from amtzoo.runtime.windows import Engine, Windower, in_parallel, run_window
from amtzoo.store.catalogue import DEFAULT_RECOGNISER
from amtzoo.store.config import Config
from amtzoo.transcription import Transcription

if TYPE_CHECKING:
    from amtzoo.runtime.recogniser import Guess

MAX_DEFAULT_THREADS = 8
"""Each thread holds a window's activations, and one decoder cannot feed many more."""


class Model:
    """Turns recordings into notes. It keeps no state between calls, so threads may share it.

    However many do, at most `threads` windows run at once.
    """

    def __init__(self, config: Config, engine: Engine, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise AmtzooError(f"threads must be 1 or more, not {threads}")
        self.config = config
        self._engine = engine
        self.threads = threads or min(_usable_cores(), MAX_DEFAULT_THREADS)
        self._slots = threading.Semaphore(self.threads)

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
        blocks = read_blocks(audio, options.rate(self.config.sample_rate), sample_rate, progress)
        pipeline = self._pipeline(options, live=False, starts=False)
        return gather(pipeline.advance(blocks, last=True)).heard_in(audio)

    def identify(
        self,
        audio: Source,
        sample_rate: float | None = None,
        *,
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> "list[Guess]":
        """A recogniser's instruments, the likeliest first; none for silence.

        Of the `options`, it heeds `start`, `end` and `tuning`.
        """
        raise ModelError(
            f"{self.config.name} finds notes and names no instruments: use {DEFAULT_RECOGNISER}"
        )

    def analyse(
        self, audio: Source, sample_rate: float | None = None, *, options: Options = DEFAULTS
    ) -> Analysis:
        """Run the network once and keep what it gives, so that options can be tried at no cost."""
        samples = read_excerpt(audio, sample_rate, options, options.rate(self.config.sample_rate))
        return Analysis(self.config, options, samples, self.activations(samples), path_of(audio))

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
        conditioner = Conditioner(sample_rate, options.rate(self.config.sample_rate))
        return Stream(conditioner, self._pipeline(options, live=True), on_start)

    def follow(self, pipe: BinaryIO, *, options: Options = DEFAULTS) -> Iterator[Heard]:
        """The starts, notes and pedals of encoded audio, as it arrives."""
        pipeline = self._pipeline(options, live=is_pipe(pipe))
        for block in read_blocks(pipe, options.rate(self.config.sample_rate)):
            yield from pipeline.advance([block])
            if pipeline.excerpt.finished:
                break
        yield from pipeline.advance([], last=True)

    def activations(self, samples: Samples) -> list[Activations]:
        """The network's outputs, window by window, for mono samples at the model's own rate."""
        windower = Windower(self.config.window, self.config.hop)
        return list(self._run(windower.cut([samples])))

    def decode(
        self, activations: Iterable[Activations], duration: float, thresholds: Mapping[str, float]
    ) -> Transcription:
        """The notes in `duration` seconds of activations, under other thresholds."""
        transcriber = registry.transcribers.get(self.config.transcriber.name)
        decoder = transcriber.decoder(self.config.frame_rate, thresholds)
        events = [event for stretch in activations for event in decoder.feed(stretch)]
        return gather([*events, *decoder.close(duration)])

    def _pipeline(self, options: Options, live: bool, starts: bool = True) -> Pipeline:
        excerpt = Excerpt(options, options.rate(self.config.sample_rate))
        windower = Windower(self.config.window, self.config.hop, live)
        return Pipeline(excerpt, windower, self._run, Scribe(self.config, options, starts))

    def _run(self, windows: Iterable[Samples]) -> Iterator[Activations]:
        return in_parallel(self._run_one, windows, self.threads)

    def _run_one(self, samples: Samples) -> Activations:
        with self._slots:
            return run_window(self._engine, self.config.window, self.config.hop, samples)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
