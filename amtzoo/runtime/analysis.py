"""A recording that the network has heard once, to be read in many ways."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypedDict, Unpack

from amtzoo.audio import Samples
from amtzoo.errors import AmtzooError
from amtzoo.registry.protocols import Activations
from amtzoo.runtime.options import Options
from amtzoo.runtime.scribe import Scribe, gather
from amtzoo.store.config import Config
from amtzoo.transcription import Transcription


class Changes(TypedDict, total=False):
    """The options that need no second pass of the network."""

    lowest: int
    highest: int
    shortest: float
    sensitivity: float
    one_voice: bool
    bends: bool


@dataclass(frozen=True, eq=False)
class Analysis:
    """The `samples` that the network heard, and its `activations`, window by window."""

    config: Config = field(repr=False)
    options: Options
    samples: Samples = field(repr=False)
    activations: list[Activations] = field(repr=False)
    recording: Path | None = None

    def transcribe(self, **changes: Unpack[Changes]) -> Transcription:
        """The notes, under the analysis's own options with these changes."""
        if fixed := changes.keys() - Changes.__optional_keys__:
            allowed = ", ".join(Changes.__annotations__)
            raise AmtzooError(f"an analysis can change {allowed}, but not {min(fixed)}")
        scribe = Scribe(self.config, replace(self.options, **changes))
        scribe.hear(self.samples)
        events = [event for stretch in self.activations for event in scribe.feed(stretch)]
        return replace(gather(events + scribe.close()), recording=self.recording)
