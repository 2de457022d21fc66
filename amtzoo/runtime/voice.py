"""Reducing notes to a single line."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from amtzoo.notes import Note

TOGETHER_SECONDS = 0.05


class OneVoice:
    """Of notes that start together the surest stays, and each note ends where the next begins.

    A note that lies wholly inside a surer one is taken for its overtone or its echo.
    """

    def __init__(self, shortest: float) -> None:
        self._together = max(TOGETHER_SECONDS, shortest)
        self._waiting: list[Note] = []
        self._held: Note | None = None

    def feed(self, notes: Iterable[Note], settled: float) -> list[Note]:
        """Take notes as they end. None that comes later may start before `settled` seconds."""
        waiting = sorted([*self._waiting, *notes])
        self._waiting = [note for note in waiting if note.onset >= settled]
        line = list(self._follow(note for note in waiting if note.onset < settled))
        if self._held and self._held.offset <= settled:
            line.append(self._held)
            self._held = None
        return line

    def _follow(self, notes: Iterable[Note]) -> Iterator[Note]:
        for note in notes:
            if held := self._held:
                together = note.onset < min(held.onset + self._together, held.offset)
                if (together or note.offset <= held.offset) and note.confidence <= held.confidence:
                    continue
                if not together:
                    yield _ended_by(held, note.onset)
            self._held = note


def _ended_by(note: Note, time: float) -> Note:
    offset = min(note.offset, time)
    bends = tuple(bend for bend in note.bends if note.onset + bend.time < offset)
    return replace(note, offset=offset, bends=bends)
