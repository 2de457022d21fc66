"""A loaded model. Whole files and live streams take the same steps, in the same windows."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from numpy.typing import NDArray

from amtzoo import registry
from amtzoo.audio import Conditioner, Progress, Samples, Source, read_blocks
from amtzoo.errors import AmtzooError
from amtzoo.notes import Note, Pedal
from amtzoo.registry.protocols import Activations, Decoder
from amtzoo.runtime.graph import Graph
from amtzoo.runtime.windows import Engine, Windower, in_parallel, run_window
from amtzoo.store.catalogue import DEFAULT_MODEL, ModelName, find_model
from amtzoo.store.config import Config
from amtzoo.store.folder import GRAPH
from amtzoo.transcription import Transcription

MAX_DEFAULT_THREADS = 8
"""Each thread holds a window's activations, and one decoder cannot feed many more."""


class Model:
    """Turns recordings into notes. It keeps no state between calls, so threads may share it."""

    def __init__(self, config: Config, engine: Engine, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise AmtzooError(f"threads must be 1 or more, not {threads}")
        self.config = config
        self._engine = partial(run_window, engine, config.window, config.hop)
        self._threads = threads or min(_usable_cores(), MAX_DEFAULT_THREADS)
        self._transcriber = registry.transcribers.get(config.transcriber.name)

    def transcribe(
        self, audio: Source, sample_rate: float | None = None, *, progress: Progress | None = None
    ) -> Transcription:
        """Transcribe a path, bytes, a binary file, or an array at `sample_rate` Hz.

        `progress` is called with the seconds read so far and, where it is known, their total.
        """
        stream = self.stream(self.config.sample_rate)
        notes = stream._advance(read_blocks(audio, self.config.sample_rate, sample_rate, progress))
        return Transcription(notes + stream.close(), stream.pedals)

    def stream(self, sample_rate: float) -> "Stream":
        """Start transcribing audio that arrives in blocks, at `sample_rate` Hz."""
        return Stream(self, sample_rate)

    def activations(self, samples: Samples) -> list[Activations]:
        """The network's outputs, window by window, for mono samples at the model's own rate."""
        windower = Windower(self.config.window, self.config.hop)
        return list(self._run(windower.feed(samples) + windower.close()))

    def decode(
        self, activations: Iterable[Activations], duration: float, thresholds: Mapping[str, float]
    ) -> Transcription:
        """The notes in `duration` seconds of activations, under other thresholds."""
        decoder = self._decoder(thresholds)
        events = [event for stretch in activations for event in decoder.feed(stretch)]
        return Transcription(*_sort_out([*events, *decoder.close(duration)]))

    def _run(self, windows: Iterable[Samples]) -> Iterator[Activations]:
        return in_parallel(self._engine, windows, self._threads)

    def _decoder(self, thresholds: Mapping[str, float]) -> Decoder:
        return self._transcriber.decoder(self.config.frame_rate, thresholds)


class Stream:
    """One recording in progress. `pedals` grows as presses end."""

    def __init__(self, model: Model, sample_rate: float) -> None:
        self.pedals: list[Pedal] = []
        self._model = model
        self._conditioner = Conditioner(sample_rate, model.config.sample_rate)
        self._windower = Windower(model.config.window, model.config.hop)
        self._decoder = model._decoder(model.config.thresholds)
        self._closed = False

    def feed(self, block: NDArray[Any]) -> list[Note]:
        """Take shape (samples,) or (samples, channels), and return the notes that have ended."""
        if self._closed:
            raise AmtzooError("this stream is closed")
        return self._advance([self._conditioner.feed(block)])

    def close(self) -> list[Note]:
        """Return the remaining notes."""
        if self._closed:
            return []
        self._closed = True
        notes = self._decode(
            self._windower.feed(self._conditioner.close()) + self._windower.close()
        )
        duration = self._windower.samples_seen / self._model.config.sample_rate
        return notes + self._keep(self._decoder.close(duration))

    def _advance(self, blocks: Iterable[Samples]) -> list[Note]:
        return self._decode(window for block in blocks for window in self._windower.feed(block))

    def _decode(self, windows: Iterable[Samples]) -> list[Note]:
        stretches = self._model._run(windows)
        return self._keep([event for each in stretches for event in self._decoder.feed(each)])

    def _keep(self, events: Iterable[Note | Pedal]) -> list[Note]:
        notes, pedals = _sort_out(list(events))
        self.pedals += pedals
        return notes


def load(model: ModelName = DEFAULT_MODEL, *, threads: int | None = None) -> Model:
    """Load a model by its name or its folder. By default it uses every core, up to eight."""
    folder = find_model(model)
    folder.require("transcriber")
    return Model(folder.config, Graph(folder.read(GRAPH)), threads)


def transcribe(
    audio: Source, sample_rate: float | None = None, *, model: ModelName = DEFAULT_MODEL
) -> Transcription:
    """Load a model and transcribe one recording with it."""
    return load(model).transcribe(audio, sample_rate)


def _sort_out(events: list[Note | Pedal]) -> tuple[list[Note], list[Pedal]]:
    notes = [event for event in events if isinstance(event, Note)]
    return notes, [event for event in events if isinstance(event, Pedal)]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
