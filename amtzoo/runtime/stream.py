"""One recording's way through a model. Whole files and live streams take the same steps."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amtzoo.audio import Conditioner, Progress, Samples, Source, read_blocks
from amtzoo.errors import AmtzooError, AudioError
from amtzoo.notes import Note, NoteStart, Pedal
from amtzoo.registry.protocols import Activations
from amtzoo.runtime.editor import Heard
from amtzoo.runtime.options import Options
from amtzoo.runtime.scribe import Scribe
from amtzoo.runtime.windows import Windower


class Excerpt:
    """Passes on what lies between the options' `start` and `end`, of samples at `rate` Hz."""

    def __init__(self, options: Options, rate: float) -> None:
        self._rate = rate
        self._first, self._last = options.start * rate, options.end * rate
        self._seen = 0

    @property
    def finished(self) -> bool:
        return self._seen >= self._last

    def cut(self, blocks: Iterable[Samples], last: bool) -> Iterator[Samples]:
        """It reads no further than it must. `last` says that no more blocks will follow these."""
        for block in blocks:
            bounds = (bound - self._seen for bound in (self._first, self._last))
            begin, stop = (round(min(max(bound, 0), len(block))) for bound in bounds)
            self._seen += len(block)
            yield block[begin:stop]
            if self.finished:
                return
        if last and self._seen < self._first:
            raise AudioError(f"the audio ends at {self._seen / self._rate:.1f} s, before start")


def read_excerpt(
    audio: Source,
    sample_rate: float | None,
    options: Options,
    rate: float,
    progress: Progress | None = None,
) -> Samples:
    """All that lies between the options' `start` and `end`, as mono at `rate` Hz."""
    blocks = Excerpt(options, rate).cut(read_blocks(audio, rate, sample_rate, progress), last=True)
    return np.concatenate([np.zeros(0, np.float32), *blocks])


@dataclass(frozen=True)
class Pipeline:
    """Mono blocks, their windows, the network's activations, notes."""

    excerpt: Excerpt
    windower: Windower
    network: Callable[[Iterable[Samples]], Iterator[Activations]]
    scribe: Scribe

    def advance(self, blocks: Iterable[Samples], last: bool = False) -> list[Heard]:
        stretches = self.network(self._windows(blocks, last))
        events = [event for stretch in stretches for event in self.scribe.feed(stretch)]
        return events + self.scribe.close() if last else events

    def _windows(self, blocks: Iterable[Samples], last: bool) -> Iterator[Samples]:
        for block in self.excerpt.cut(blocks, last):
            self.scribe.hear(block)
            yield from self.windower.feed(block)
        if last:
            yield from self.windower.close()


class Stream:
    """One recording in progress, for one thread at a time. `pedals` grows as presses end."""

    def __init__(
        self,
        conditioner: Conditioner,
        pipeline: Pipeline,
        on_start: Callable[[NoteStart], object] | None,
    ) -> None:
        self.pedals: list[Pedal] = []
        self._conditioner = conditioner
        self._pipeline = pipeline
        self._on_start = on_start
        self._closed = False

    def feed(self, block: NDArray[Any]) -> list[Note]:
        """Take shape (samples,) or (samples, channels), and return the notes that have ended."""
        if self._closed:
            raise AmtzooError("this stream is closed")
        return self._report(self._pipeline.advance([self._conditioner.feed(block)]))

    def close(self) -> list[Note]:
        """Return the remaining notes."""
        if self._closed:
            return []
        self._closed = True
        return self._report(self._pipeline.advance([self._conditioner.close()], last=True))

    def _report(self, events: list[Heard]) -> list[Note]:
        for event in events:
            if isinstance(event, Pedal):
                self.pedals.append(event)
            elif isinstance(event, NoteStart) and self._on_start:
                self._on_start(event)
        return [event for event in events if isinstance(event, Note)]
