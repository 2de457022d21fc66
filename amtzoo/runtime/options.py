"""What a user may ask of any model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from amtzoo.errors import AmtzooError

STANDARD_TUNING = 440.0
TUNINGS = (370, 525)
"""Three semitones either way, which holds every historical pitch."""
ODDS_AT_THE_ENDS = 9
"""How far a sensitivity of 0 or 1 moves a threshold, as a factor on its odds."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """Pitches are MIDI numbers, and times are in seconds. The defaults change nothing."""

    lowest: int = 0
    highest: int = 127
    shortest: float = 0.0
    sensitivity: float = 0.5
    """From 0, for only the surest notes, to 1."""
    one_voice: bool = False
    bends: bool = False
    start: float = 0.0
    """Where to begin listening. Notes keep their times in the whole recording."""
    end: float = math.inf
    tuning: float = STANDARD_TUNING
    """The frequency of A4 in the recording, in Hz."""

    def __post_init__(self) -> None:
        limits = {
            "lowest": (0, 127),
            "highest": (self.lowest, 127),
            "shortest": (0, math.inf),
            "sensitivity": (0, 1),
            "start": (0, math.inf),
            "tuning": TUNINGS,
        }
        for name, (least, most) in limits.items():
            if not least <= (value := getattr(self, name)) <= most:
                allowed = f"{least} or more" if most == math.inf else f"from {least} to {most}"
                raise AmtzooError(f"{name} must be {allowed}, not {value}")
        if not self.start < self.end:
            raise AmtzooError(f"end must come after start, {self.start} s, not at {self.end} s")

    def rate(self, sample_rate: int) -> float:
        """The rate to resample to, so that a model that expects `sample_rate` hears A at 440 Hz."""
        return sample_rate * self.tuning / STANDARD_TUNING

    def thresholds(self, tuned: Mapping[str, float]) -> Mapping[str, float]:
        """A model's thresholds, with the one that starts notes moved by the sensitivity."""
        if self.sensitivity == DEFAULTS.sensitivity:
            return tuned
        name = "onset" if "onset" in tuned else "frame"
        if not 0 < tuned.get(name, 0) < 1:
            raise AmtzooError("this model has no threshold that sensitivity could move")
        odds = tuned[name] / (1 - tuned[name]) * ODDS_AT_THE_ENDS ** (1 - 2 * self.sensitivity)
        return {**tuned, name: odds / (1 + odds)}


DEFAULTS = Options()
