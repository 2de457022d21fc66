"""The schema of a model folder's config.json."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from amtzoo.errors import PluginError

FORMAT = 1

S = TypeVar("S", bound=Struct)

Positive = Annotated[int, Meta(gt=0)]
Count = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Program = Annotated[int, Meta(ge=0, le=127)]
FileName = Annotated[str, Meta(pattern=r"^\w[\w.-]*$")]


class Component(Struct, frozen=True, forbid_unknown_fields=True):
    """Something from the registry, and the keyword arguments that it is built with."""

    name: str
    settings: dict[str, Any] = {}

    def settings_as(self, schema: type[S]) -> S:
        try:
            return msgspec.convert(self.settings, schema)
        except msgspec.ValidationError as error:
            known = ", ".join(schema.__struct_fields__) or "none"
            raise PluginError(f"{self.name}: {error}; its settings are {known}") from error


class Window(Struct, frozen=True):
    """How a graph is run over long audio, in frames.

    Each run sees `before + size + after` frames, and the middle `size` are kept.
    """

    size: Positive
    before: Count
    after: Count
    live: Positive | None = None
    """A shorter `size` for streams, if no frame depends on anything outside its own context."""


class Instrument(Struct, frozen=True, forbid_unknown_fields=True):
    """One of the classes that a recogniser tells apart."""

    name: str
    family: str = ""
    program: Program | None = None


class About(Struct, frozen=True):
    """The parts of a card that only the model's author knows."""

    summary: str = ""
    instruments: str = ""
    method: str = ""
    data: str = ""
    credits: str = ""
    limits: str = ""
    license: str = "unknown"


class Training(Struct, frozen=True):
    """What the run that made the weights did."""

    trainer: Component
    steps: int
    audio_hours: float
    minutes: float
    device: str
    recipe: dict[str, Any] = {}
    """The recipe's keys that the config does not hold elsewhere, without local paths."""


class Config(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    task: Literal["notes", "instrument"] = "notes"
    instruments: list[Instrument] = []
    """What each column of a recogniser's likelihoods stands for."""
    transcriber: Component
    frontend: Component | None = None
    sample_rate: Positive
    hop: Positive
    window: Window
    thresholds: dict[str, Share]
    written_thresholds: dict[str, float] = {}
    """Those that the graph and the scores go with, which shows up an edit."""
    parameters: int
    precision: Literal["float32", "int8"] = "float32"
    about: About = About()
    training: Training | None = None
    earlier_training: list[Training] = []
    """The runs that made the weights which `training` started from, the first one first."""
    scores: dict[str, dict[str, float]] = {}
    """Mean F1 or error in percent, by dataset and evaluator, on the data that chose thresholds."""
    speed: dict[str, float] = {}
    """How many times as fast as "real_time" and as "basic_pitch", where the benchmark has run."""
    plugins: dict[str, str] = {}
    """The plugin that offers the "transcriber" and the "frontend", to name if it is missing."""
    files: dict[FileName, str] = {}
    """SHA-256 by file name."""

    @property
    def has_edited_thresholds(self) -> bool:
        return self.written_thresholds not in ({}, self.thresholds)

    @property
    def stages(self) -> list[Training]:
        """Every run that the weights have been through."""
        return [*self.earlier_training, *filter(None, [self.training])]

    @property
    def frame_rate(self) -> float:
        """Frames per second."""
        return self.sample_rate / self.hop
