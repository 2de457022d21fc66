"""Metres, and the map between seconds and musical time, which is counted in quarter notes."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from amtzoo.errors import DataError
from amtzoo.notes import Table

TEMPOS = (20, 400)
PLAIN_TEMPO = 120.0
THIRTY_SECOND = 1 / 8
"""The shortest written value, in quarter notes."""


class Metre(NamedTuple):
    """A time signature."""

    numerator: int = 4
    denominator: int = 4

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := re.fullmatch(r"\s*([1-9]|1[0-6])\s*/\s*(2|4|8)\s*", str(text))):
            raise DataError(f"a metre is 1 to 16 over 2, 4 or 8, such as 3/4 or 6/8, not {text!r}")
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"

    @property
    def compound(self) -> bool:
        """Whether a beat divides in three, as in 6/8."""
        return self.numerator % 3 == 0 and (self.numerator > 3 or self.denominator == 8)

    @property
    def beats(self) -> int:
        return self.numerator // 3 if self.compound else self.numerator

    @property
    def bar(self) -> float:
        """The quarter notes in a bar."""
        return 4 * self.numerator / self.denominator

    @property
    def beat(self) -> float:
        """The quarter notes in a beat."""
        return self.bar / self.beats


@dataclass(frozen=True, eq=False)
class Grid:
    """Beats and bars. `times` in seconds fall on `quarters`, and the tempo is steady in between.

    Both start at 0. The first bar line comes after `opening` quarter notes, which is under a bar.
    The last tempo goes on for ever, but `beats` and `downbeats` stop at `seconds`.
    """

    times: Table
    quarters: Table
    metre: Metre
    opening: float
    seconds: float

    @classmethod
    def steady(cls, tempo: float, metre: Metre, seconds: float) -> Self:
        """`tempo` quarter notes a minute, with a bar line at 0 s."""
        return cls(np.array([0.0, 60]), np.array([0.0, tempo]), metre, 0.0, seconds)

    @property
    def tempo(self) -> float:
        """The median tempo, in quarter notes a minute."""
        tempos = 60 * np.diff(self.quarters) / np.diff(self.times)
        return float(np.quantile(tempos, 0.5, weights=np.diff(self.times), method="inverted_cdf"))

    @property
    def beats(self) -> Table:
        """The time of each beat, in seconds."""
        return self._every(self.metre.beat)

    @property
    def downbeats(self) -> Table:
        """The time of each bar line, in seconds."""
        return self._every(self.metre.bar)

    def to_quarters(self, seconds: Table) -> Table:
        return _extended(seconds, self.times, self.quarters)

    def to_seconds(self, quarters: Table) -> Table:
        return _extended(quarters, self.quarters, self.times)

    def _every(self, step: float) -> Table:
        end = float(self.to_quarters(np.array(self.seconds)))
        return self.to_seconds(np.arange(self.opening % step, end, step))


def check_tempo(tempo: float) -> None:
    slowest, fastest = TEMPOS
    if not slowest <= tempo <= fastest:
        raise DataError(f"a tempo is {slowest} to {fastest} quarter notes a minute, not {tempo}")


def _extended(x: Table, known: Table, values: Table) -> Table:
    """Linear interpolation that carries the last slope on."""
    slope = (values[-1] - values[-2]) / (known[-1] - known[-2])
    return np.asarray(np.interp(x, known, values) + slope * np.maximum(x - known[-1], 0))
