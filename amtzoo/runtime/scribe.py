"""From activations to the notes that the options ask for, with any model's decoder."""

from collections.abc import Iterable, Sequence

from amtzoo import registry
from amtzoo.audio import Samples
from amtzoo.notes import Note, NoteStart, Pedal
from amtzoo.registry.protocols import Activations, LiveDecoder
from amtzoo.runtime.editor import Editor, Heard
from amtzoo.runtime.options import Options
from amtzoo.store.config import Config
from amtzoo.transcription import Transcription

UNDECIDED_FRAMES = 10
"""A note that a decoder has yet to start lies no further back than this."""


class Scribe:
    """Gives the same notes however its input is cut up. With `starts`, it announces each first."""

    def __init__(self, config: Config, options: Options, starts: bool = False) -> None:
        self._rate = options.rate(config.sample_rate)
        self._frame_rate = self._rate / config.hop
        make_decoder = registry.transcribers.get(config.transcriber.name).decoder
        self._decoder = make_decoder(self._frame_rate, options.thresholds(config.thresholds))
        self._editor = Editor(options, self._rate)
        self._announced: set[NoteStart] | None = set() if starts else None
        self._samples = self._frames = 0

    def hear(self, samples: Samples) -> None:
        """Take the audio, ahead of its activations."""
        self._samples += len(samples)
        self._editor.hear(samples)

    def feed(self, activations: Activations) -> list[Heard]:
        self._frames += len(next(iter(activations.values())))
        ended = self._decoder.feed(activations)
        if not isinstance(self._decoder, LiveDecoder):
            return self._editor.edit(self._with_starts(ended, []), settled=0)
        sounding = self._editor.in_range(self._decoder.sounding())
        now = (self._frames - UNDECIDED_FRAMES) / self._frame_rate
        settled = min([now, *(start.onset for start in sounding)])
        return self._editor.edit(self._with_starts(ended, sounding), settled)

    def close(self) -> list[Heard]:
        ended = self._decoder.close(self._samples / self._rate)
        return self._editor.edit(self._with_starts(ended, []))

    def _with_starts(self, ended: Sequence[Note | Pedal], sounding: list[NoteStart]) -> list[Heard]:
        if self._announced is None:
            return list(ended)
        notes = (event for event in ended if isinstance(event, Note))
        starts = {NoteStart(n.onset, n.pitch, n.velocity, n.confidence) for n in notes}
        fresh = starts.union(sounding) - self._announced
        self._announced = set(sounding)
        return [*sorted(fresh), *ended]


def decode(
    config: Config, activations: Iterable[Activations], seconds: float, **thresholds: float
) -> Transcription:
    """The notes in a whole recording's activations, with any of the thresholds changed."""
    make_decoder = registry.transcribers.get(config.transcriber.name).decoder
    decoder = make_decoder(config.frame_rate, config.thresholds | thresholds)
    events = [event for stretch in activations for event in decoder.feed(stretch)]
    return gather([*events, *decoder.close(seconds)])


def gather(events: Iterable[Heard]) -> Transcription:
    events = list(events)
    notes = [event for event in events if isinstance(event, Note)]
    return Transcription(notes, [event for event in events if isinstance(event, Pedal)])
