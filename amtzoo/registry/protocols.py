"""What plugins provide on the side that needs no torch. The rest is in `training.modules`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from amtzoo.audio import Samples
from amtzoo.notes import Note, NoteStart, Pedal, Performance

if TYPE_CHECKING:
    from amtzoo.store.folder import ModelFolder

Activations = Mapping[str, NDArray[np.float32]]
"""A network's named outputs, each of shape (frames, keys)."""
Engine = Callable[[Samples], Activations]
"""Gives a frame for each hop of its input; frame t is centred on sample t * hop."""


class Decoder(Protocol):
    """Turns activations into notes and pedals, a stretch of frames at a time."""

    def feed(self, activations: Activations) -> Sequence[Note | Pedal]:
        """Take the next frames, and return what has ended."""

    def close(self, duration: float) -> Sequence[Note | Pedal]:
        """Return the rest, ending no later than `duration` seconds."""


@runtime_checkable
class LiveDecoder(Decoder, Protocol):
    """A decoder with which a stream can report notes as they start, and not only as they end."""

    def sounding(self) -> Sequence[NoteStart]:
        """The notes that have started and not yet ended."""


@dataclass(frozen=True)
class Transcriber:
    """The two halves of a method."""

    network: str | None
    """A reference to a subclass of `amtzoo.training.modules.Network`, if the method has one."""
    decoder: Callable[[float, Mapping[str, float]], Decoder]
    """Makes a decoder from the frames per second and the model's thresholds."""
    engine: "Callable[[ModelFolder], Engine] | None" = None
    """Makes what computes each window, in place of the folder's graph. Threads share it."""


ForeignSystem = Callable[[Samples], Performance]
"""Transcribes a whole recording, given as mono samples."""


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """Another project's system, which brings its own weights, windows and decoding."""

    load: Callable[[int | None], ForeignSystem]
    """Imports the system and sets it up for that many threads or, with None, as it likes."""
    sample_rate: int
    module: str
    """The top-level module that shows the system to be installed."""
    install: str
    """The command that installs it."""
    summary: str
    instruments: str
    hears_pedal: bool = False

    @property
    def installed(self) -> bool:
        return find_spec(self.module) is not None


class Score(NamedTuple):
    """Each from 0 to 1."""

    precision: float
    recall: float
    f1: float

    @property
    def headline(self) -> float:
        return self.f1


class Deviation(NamedTuple):
    """A mean absolute error, as a share of the full scale. Its evaluator's name says "error"."""

    error: float

    @property
    def headline(self) -> float:
        return self.error


Measure = Score | Deviation


class Evaluator(Protocol):
    """Scores one piece, or gives None where its labels cannot tell."""

    def __call__(self, reference: Performance, estimate: Performance) -> Measure | None: ...


@dataclass(frozen=True)
class Piece:
    """A recording and, if it is labelled, a function that reads its labels."""

    name: str
    audio: Path
    labels: Callable[[], Performance] | None = None


class Layout(Protocol):
    """How one kind of dataset lies on disk."""

    def recognises(self, root: Path) -> bool:
        """Whether `root` has the marks of this very layout."""

    def pieces(self, root: Path, split: str | None) -> Sequence[Piece]:
        """The pieces of one split, or all of them, in a fixed order."""
