"""Applying the options that act on finished notes, whichever model found them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from amtzoo.audio import Samples
from amtzoo.notes import Note, NoteStart, Pedal
from amtzoo.runtime.bends import Bender
from amtzoo.runtime.options import Options
from amtzoo.runtime.voice import OneVoice

Heard = NoteStart | Note | Pedal
Pitched = TypeVar("Pitched", NoteStart, Note)


class Editor:
    """Gives the same notes however they are shared out between calls.

    It takes times that count from the options' `start`, and gives those of the whole recording.
    """

    def __init__(self, options: Options, rate: float) -> None:
        self._options = options
        self._bender = Bender(rate, options.tuning) if options.bends else None
        self._voice = OneVoice(options.shortest) if options.one_voice else None

    def hear(self, samples: Samples) -> None:
        """Take the audio, ahead of its notes."""
        if self._bender:
            self._bender.hear(samples)

    def edit(self, events: Sequence[Heard], settled: float = math.inf) -> list[Heard]:
        """No note of a later call may start before `settled` seconds."""
        starts = self.in_range([event for event in events if isinstance(event, NoteStart)])
        notes = self.in_range([event for event in events if isinstance(event, Note)])
        notes = [note for note in notes if note.offset - note.onset >= self._options.shortest]
        if self._bender:
            notes = [self._bender.bend(note) for note in notes]
            self._bender.forget(settled)
        if self._voice:
            notes = self._voice.feed(notes, settled)
        kept: list[Heard] = [*starts, *notes, *(e for e in events if isinstance(e, Pedal))]
        return [_later(e, self._options.start) for e in kept] if self._options.start else kept

    def in_range(self, notes: Sequence[Pitched]) -> list[Pitched]:
        return [n for n in notes if self._options.lowest <= n.pitch <= self._options.highest]


def _later(event: Heard, seconds: float) -> Heard:
    onset = round(event.onset + seconds, 4)
    if isinstance(event, NoteStart):
        return replace(event, onset=onset)
    return replace(event, onset=onset, offset=round(event.offset + seconds, 4))
