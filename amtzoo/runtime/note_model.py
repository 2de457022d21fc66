"""A model that finds notes, a window at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

from amtzoo.audio import Conditioner, Progress, Samples, Source, is_pipe, read_blocks
from amtzoo.files import path_of
from amtzoo.notes import NoteStart
from amtzoo.registry.protocols import Activations, Engine
from amtzoo.runtime.analysis import Analysis
from amtzoo.runtime.editor import Heard
from amtzoo.runtime.excerpt import Excerpt, read_excerpt
from amtzoo.runtime.model import Model
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.scribe import Scribe, gather
from amtzoo.runtime.stream import Pipeline, Stream
from amtzoo.runtime.windows import Windower
from amtzoo.runtime.workers import Workers
from amtzoo.store.catalogue import DEFAULT_RECOGNISER
from amtzoo.store.config import Config
from amtzoo.transcription import Transcription


class NoteModel(Model):
    def __init__(self, config: Config, engine: Engine, workers: Workers | None = None) -> None:
        workers = workers or Workers()
        limit = f"{config.name} finds notes and names no instruments: use {DEFAULT_RECOGNISER}"
        super().__init__(config, workers.threads, limit)
        self._run = partial(workers.run, config, engine)

    def transcribe(
        self,
        audio: Source,
        sample_rate: float | None = None,
        *,
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> Transcription:
        blocks = read_blocks(audio, options.rate(self.config.sample_rate), sample_rate, progress)
        pipeline = self._pipeline(options, live=False, starts=False)
        return gather(pipeline.advance(blocks, last=True)).heard_in(audio)

    def analyse(
        self, audio: Source, sample_rate: float | None = None, *, options: Options = DEFAULTS
    ) -> Analysis:
        samples = read_excerpt(audio, sample_rate, options, options.rate(self.config.sample_rate))
        return Analysis(self.config, options, samples, self.activations(samples), path_of(audio))

    def stream(
        self,
        sample_rate: float,
        *,
        options: Options = DEFAULTS,
        on_start: Callable[[NoteStart], object] | None = None,
    ) -> Stream:
        conditioner = Conditioner(sample_rate, options.rate(self.config.sample_rate))
        return Stream(conditioner, self._pipeline(options, live=True), on_start)

    def follow(self, pipe: BinaryIO, *, options: Options = DEFAULTS) -> Iterator[Heard]:
        pipeline = self._pipeline(options, live=is_pipe(pipe))
        for block in read_blocks(pipe, options.rate(self.config.sample_rate)):
            yield from pipeline.advance([block])
            if pipeline.excerpt.finished:
                break
        yield from pipeline.advance([], last=True)

    def activations(self, samples: Samples) -> list[Activations]:
        """The network's outputs, window by window, for mono samples at the model's own rate."""
        return list(self._run(Windower(self.config.window, self.config.hop).cut([samples])))

    def _pipeline(self, options: Options, live: bool, starts: bool = True) -> Pipeline:
        excerpt = Excerpt(options, options.rate(self.config.sample_rate))
        windower = Windower(self.config.window, self.config.hop, live)
        return Pipeline(excerpt, windower, self._run, Scribe(self.config, options, starts))
