"""One recording's way through a model. Whole files and live streams take the same steps."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from amtzoo.audio import Conditioner, Samples
from amtzoo.errors import AmtzooError
from amtzoo.notes import Note, NoteStart, Pedal
from amtzoo.registry.protocols import Activations
from amtzoo.runtime.editor import Heard
from amtzoo.runtime.excerpt import Excerpt
from amtzoo.runtime.scribe import Scribe
from amtzoo.runtime.windows import Windower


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
