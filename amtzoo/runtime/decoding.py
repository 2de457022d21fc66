"""From activations to notes and pedals, incrementally. docs/embedding.md states the rules."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amtzoo.notes import LOWEST_PITCH, Note, NoteStart, Pedal
from amtzoo.registry.protocols import Activations

SHORTEST_SECONDS = 0.01
PLAIN_VELOCITY = 0.63
PLAIN_THRESHOLD = 0.5


class NoteDecoder:
    """Reads `frame`, and whichever of these a network gives as well.

    `onset`, `offset`, a `_shift` for each, `velocity`, `held`, `pedal` and `pedal_offset`.
    """

    def __init__(self, frame_rate: float, thresholds: Mapping[str, float]) -> None:
        self._frame_rate = frame_rate
        self._lift = thresholds.get("pedal_offset", PLAIN_THRESHOLD)
        self._keys = _Tracker(thresholds)
        self._pedal = _Tracker({"frame": thresholds.get("pedal", PLAIN_THRESHOLD)})

    def feed(self, activations: Activations) -> list[Note | Pedal]:
        if "pedal_offset" in activations:
            down = activations["pedal"] * (activations["pedal_offset"] <= self._lift)
            activations = {**activations, "pedal": down}
        presses = (
            self._pedal.feed({"frame": activations["pedal"]}) if "pedal" in activations else []
        )
        return self._events(self._keys.feed(activations), presses, np.inf)

    def close(self, duration: float) -> list[Note | Pedal]:
        return self._events(self._keys.close(), self._pedal.close(), duration)

    def sounding(self) -> list[NoteStart]:
        return [NoteStart(self._onset(span), *_strike(span)) for span in self._keys.open.values()]

    def _events(
        self, strikes: list["_Span"], presses: list["_Span"], duration: float
    ) -> list[Note | Pedal]:
        events: list[Note | Pedal] = []
        for span in strikes:
            if times := self._seconds(span, duration):
                onset, offset = times
                events.append(Note(onset, offset, *_strike(span)))
        events += [Pedal(*times) for span in presses if (times := self._seconds(span, duration))]
        return events

    def _onset(self, span: "_Span") -> float:
        return round(max(span.start / self._frame_rate, 0.0), 4)

    def _seconds(self, span: "_Span", duration: float) -> tuple[float, float] | None:
        onset = self._onset(span)
        offset = min(round(span.end / self._frame_rate, 4), duration)
        return (onset, offset) if offset - onset >= SHORTEST_SECONDS else None


class _Span(NamedTuple):
    """`start` and `end` are in frames, and need not be whole."""

    key: int
    start: float
    velocity: float
    confidence: float
    end: float = np.inf


class _Tracker:
    """Follows each key from start to end. It runs one frame late, since a peak needs the next."""

    def __init__(self, thresholds: Mapping[str, float]) -> None:
        self._thresholds = thresholds
        self._tail: Activations = {}
        self._first_frame = -1
        self.open: dict[int, _Span] = {}

    def feed(self, activations: Activations) -> list[_Span]:
        tail = self._tail or {name: _silent_frame(roll) for name, roll in activations.items()}
        rolls = {name: np.concatenate([tail[name], roll]) for name, roll in activations.items()}
        self._tail = {name: roll[-2:] for name, roll in rolls.items()}
        starts, stops = self._boundaries(rolls)
        # Of a run of stops, only the first can end a note.
        stops[1:] &= ~stops[:-1] | starts[:-1]
        frames, keys = np.nonzero(starts | stops)

        ended = []
        for frame, key in zip(frames.tolist(), keys.tolist(), strict=True):
            now = self._first_frame + frame
            previous = self.open.pop(key, None)
            if starts[frame, key]:
                self.open[key] = self._start(rolls, frame + 1, key, now)
                if previous:
                    ended.append(previous._replace(end=self.open[key].start))
            elif previous:
                ended.append(previous._replace(end=now + self._end(rolls, frame + 1, key)))
        self._first_frame += len(starts)
        return ended

    def close(self) -> list[_Span]:
        silence = {name: np.zeros_like(roll) for name, roll in self._tail.items()}
        return self.feed(silence) if silence else []

    def _boundaries(self, rolls: Activations) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Where notes start and where they stop, for all frames but the first and the last."""
        on = {
            name: roll > self._thresholds.get(name, PLAIN_THRESHOLD) for name, roll in rolls.items()
        }
        stops = ~on["frame"][1:-1]
        if "offset" in rolls:
            stops |= on["offset"][1:-1] & _peaks(rolls["offset"])
        if "held" in rolls and "pedal" in rolls:
            stops |= on["pedal"][1:-1] & ~on["held"][1:-1]
        if "onset" not in rolls:
            return on["frame"][1:-1] & ~on["frame"][:-2], stops
        return on["onset"][1:-1] & _peaks(rolls["onset"]), stops & ~on["onset"][1:-1]

    def _start(self, rolls: Activations, row: int, key: int, before: int) -> _Span:
        def value(name: str, default: float) -> float:
            return float(rolls[name][row, key]) if name in rolls else default

        # A frame roll alone says only that the note began since the frame before.
        shift = value("onset_shift", 0.0 if "onset" in rolls else -0.5)
        confidence = value("onset", value("frame", 1.0))
        return _Span(key, before + 1 + shift, value("velocity", PLAIN_VELOCITY), confidence)

    def _end(self, rolls: Activations, row: int, key: int) -> float:
        """Where a note that stops at `row` ends, in frames from the row before."""
        if "offset_shift" in rolls:
            before, offset, after = rolls["offset"][row - 1 : row + 2, key].tolist()
            if max(before, self._thresholds.get("offset", PLAIN_THRESHOLD)) < offset >= after:
                return 1 + float(rolls["offset_shift"][row, key])
        return self._fall(rolls["frame"][row - 1 : row + 1, key])

    def _fall(self, pair: NDArray[np.float32]) -> float:
        """How far from one frame to the next the frame roll crosses its threshold, 0 to 1."""
        above, below = (pair - self._thresholds.get("frame", PLAIN_THRESHOLD)).tolist()
        return float(above / (above - below)) if above > 0 >= below else 1.0


def _strike(span: _Span) -> tuple[int, int, float]:
    """Pitch, velocity and confidence."""
    velocity = min(max(round(127 * span.velocity), 1), 127)
    return LOWEST_PITCH + span.key, velocity, round(span.confidence, 3)


def _peaks(roll: NDArray[np.float32]) -> NDArray[np.bool_]:
    return (roll[1:-1] > roll[:-2]) & (roll[1:-1] >= roll[2:])


def _silent_frame(roll: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.zeros((1, roll.shape[1]), np.float32)
