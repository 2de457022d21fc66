"""Another project's system, behind the interface of a model."""

from amtzoo import registry
from amtzoo.audio import Progress, Source
from amtzoo.errors import MissingExtraError, ModelError
from amtzoo.runtime.decoding import PLAIN_THRESHOLD
from amtzoo.runtime.editor import Editor
from amtzoo.runtime.excerpt import read_excerpt
from amtzoo.runtime.model import Model
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.scribe import gather
from amtzoo.store.config import About, Component, Config, Window
from amtzoo.transcription import Transcription

SHORTEST_SECONDS = 0.05
"""A recording without one whole frame makes some systems fail."""


class ForeignModel(Model):
    """It takes a whole recording at once, so it has neither a stream nor activations."""

    def __init__(self, name: str, threads: int | None = None) -> None:
        adapter = registry.adapters.get(name)
        if not adapter.installed:
            raise MissingExtraError(f"{name} is not installed: run {adapter.install}")
        # Frames and thresholds are the system's own affair; the pedal's only says that it is heard.
        config = Config(
            name=name,
            transcriber=Component(name),
            sample_rate=adapter.sample_rate,
            hop=1,
            window=Window(1, 0, 0),
            thresholds={"pedal": PLAIN_THRESHOLD} if adapter.hears_pedal else {},
            parameters=0,
            about=About(summary=adapter.summary, instruments=adapter.instruments),
        )
        # It has threads of its own, so a batch gives it one recording at a time.
        super().__init__(config, 1, f"{name} can only turn a whole recording into notes")
        try:
            self._system = adapter.load(threads)
        except ModuleNotFoundError as error:
            raise MissingExtraError(f"{name} needs {error.name}: run {adapter.install}") from error

    def transcribe(
        self,
        audio: Source,
        sample_rate: float | None = None,
        *,
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> Transcription:
        if (options.sensitivity, options.tuning) != (DEFAULTS.sensitivity, DEFAULTS.tuning):
            raise ModelError(f"{self.config.name} takes neither a sensitivity nor a tuning")
        samples = read_excerpt(audio, sample_rate, options, self.config.sample_rate, progress)
        if len(samples) < SHORTEST_SECONDS * self.config.sample_rate or not samples.any():
            return Transcription().heard_in(audio)
        performance = self._system(samples)
        editor = Editor(options, self.config.sample_rate)
        editor.hear(samples)
        return gather(editor.edit([*performance.notes, *performance.pedals])).heard_in(audio)
