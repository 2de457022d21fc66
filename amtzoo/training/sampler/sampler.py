"""Choosing players and music for a clip, and mixing them."""

from fnmatch import fnmatch

import numpy as np
from numpy.random import Generator

from amtzoo.errors import TrainingError
from amtzoo.notes import KEYS, LOWEST_PITCH, Table
from amtzoo.training.batch import Clip
from amtzoo.training.recipe import Rendered
from amtzoo.training.sampler.bank import Instrument, recorded_instruments
from amtzoo.training.sampler.improvisation import Idiom, improvise, improvise_pedal
from amtzoo.training.sampler.mixing import mix
from amtzoo.training.sampler.playing import play
from amtzoo.training.sampler.scores import Passage, Scores
from amtzoo.training.sampler.soundfont import soundfont_instruments
from amtzoo.training.sampler.synthesis import synthesised_instruments

CHORDAL_FAMILIES = frozenset({"piano", "keys", "guitar", "mallets", "plucked", "synth"})
ENSEMBLE_SIZES = (1, 1, 1, 1, 2, 2, 3, 4, 4, 4, 5)
TUNINGS = (-0.41, 0.55)
"""In semitones from A = 440 Hz. Players and orchestras are more often sharp than flat."""
NO_PEDALS = np.zeros((0, 2))


class Sampler:
    """Renders dry clips. The same generator state always gives the same clip."""

    def __init__(self, settings: Rendered, sample_rate: int = 16000) -> None:
        self.sample_rate = sample_rate
        self._settings = settings
        self._scores = Scores(settings.scores) if settings.scores else None
        self._families: dict[str, list[Instrument]] = {}
        self.instruments = _instruments(settings, sample_rate)
        for instrument in self.instruments:
            self._families.setdefault(instrument.family, []).append(instrument)
        self._weights = settings.families or dict.fromkeys(self._families, 1.0)
        if not self._families:
            raise TrainingError("the sampler needs notes, soundfonts or synthesised instruments")
        if missing := sorted(self._weights.keys() - self._families.keys()):
            known = ", ".join(sorted(self._families))
            raise TrainingError(f"the sampler has no instrument of {missing[0]!r}, only {known}")

    def clip(
        self,
        rng: Generator,
        seconds: float,
        delay: float = 0.0,
        players: list[Instrument] | None = None,
    ) -> Clip:
        """A clip of `seconds`. Its music starts up to `LEAD_IN` seconds before `delay`.

        `players`, from `instruments`, are drawn at random unless they are given.
        """
        audio = np.zeros(round(seconds * self.sample_rate), np.float32)
        labels, clip_pedals = [np.zeros((0, 5))], NO_PEDALS
        tuning = rng.uniform(*TUNINGS) if rng.random() < 0.45 else rng.normal(0.02, 0.07)
        players = players or self._players(rng)
        passage = self._passage(rng, seconds, players)
        for instrument, part in zip(players, passage.parts, strict=False):
            if not len(part):
                continue
            pedals, notes = NO_PEDALS, _fit(part, instrument.compass)
            notes[:, :2] += delay
            if instrument.family == "piano" and not len(clip_pedals):
                clip_pedals = pedals = _pedalling(rng, notes, passage.pedals + delay)
            strokes, played = play(rng, instrument, notes, pedals, self.sample_rate)
            strokes["transpose"] += tuning
            mix(audio, instrument.audio, strokes, self.sample_rate)
            labels.append(played[played[:, 4] > 0])
        return Clip(audio, np.concatenate(labels), clip_pedals)

    def _players(self, rng: Generator) -> list[Instrument]:
        lead = self._family(rng)
        mixed = rng.random() < self._settings.mixing
        size = 1 if lead in CHORDAL_FAMILIES and not mixed else rng.choice(ENSEMBLE_SIZES)
        families = [lead, *(self._family(rng) if mixed else lead for _ in range(size - 1))]
        return [self._instrument(rng, family) for family in families]

    def _family(self, rng: Generator) -> str:
        weights = np.array(list(self._weights.values()))
        return list(self._weights)[rng.choice(len(weights), p=weights / weights.sum())]

    def _instrument(self, rng: Generator, family: str) -> Instrument:
        members = self._families[family]
        weights = np.array([0.25 if m.articulation in ("pizz", "short") else 1 for m in members])
        return members[rng.choice(len(members), p=weights / weights.sum())]

    def _passage(self, rng: Generator, seconds: float, players: list[Instrument]) -> Passage:
        """One part for each player, or for as many as the score has parts."""
        if self._scores and rng.random() >= self._settings.improvised:
            return _arrange(rng, self._scores.passage(rng, seconds, players[0].family), players)
        idiom, parts = Idiom.draw(rng), []
        for player in players:
            if player.family in CHORDAL_FAMILIES:
                hands = rng.choice([1, 1, 2, 3, 4, 6], rng.choice([1, 2, 2]))
            else:
                hands = np.array([2 if player.family == "strings" and rng.random() < 0.15 else 1])
            lines = [improvise(rng, idiom, seconds, player.compass, voices) for voices in hands]
            parts.append(np.concatenate(lines))
        return Passage(parts, [], NO_PEDALS)


def _instruments(settings: Rendered, rate: int) -> list[Instrument]:
    instruments = (
        synthesised_instruments(settings.synthesised, rate) if settings.synthesised else []
    )
    for folder in settings.notes:
        instruments += recorded_instruments(folder, rate)
    for soundfont in settings.soundfonts:
        instruments += soundfont_instruments(soundfont, rate)
    return [
        instrument
        for instrument in instruments
        if any(fnmatch(instrument.name, pattern) for pattern in settings.only)
        and not any(fnmatch(instrument.name, pattern) for pattern in settings.exclude)
    ]


def _arrange(rng: Generator, passage: Passage, players: list[Instrument]) -> Passage:
    lead = players[0].family
    own = [part for part, family in zip(*passage[:2], strict=True) if family == lead]
    others = [part for part, family in zip(*passage[:2], strict=True) if family != lead]
    parts = [group[index] for group in (own, others) for index in rng.permutation(len(group))]
    if len(players) == 1 and lead in CHORDAL_FAMILIES and parts:
        solo = np.concatenate((own or parts)[:4])
        solo[:, 2] += rng.choice([0] * 10 + [-12, 12, 12, 24])
        return passage._replace(parts=[solo])
    return passage._replace(
        parts=[
            part if player.family in CHORDAL_FAMILIES else _melody(part, player.family == "strings")
            for player, part in zip(players, parts, strict=False)
        ]
    )


def _melody(part: Table, double_stops: bool) -> Table:
    """The top note of each chord, or the top two, cut short where the next chord begins."""
    part = part[np.lexsort((-part[:, 2], part[:, 0]))]
    chord = np.cumsum(np.diff(part[:, 0], prepend=-np.inf) > 0.04) - 1
    place_in_chord = np.arange(len(part)) - np.searchsorted(chord, chord)
    next_chord = np.append(part[place_in_chord == 0, 0], np.inf)[chord + 1]
    part[:, 1] = np.minimum(part[:, 1], next_chord)
    melody: Table = part[place_in_chord <= double_stops]
    return melody


def _fit(part: Table, compass: tuple[int, int]) -> Table:
    """Move a part by as few octaves as it needs, and fold in the notes that still stick out."""
    lowest, highest = max(compass[0], LOWEST_PITCH), min(compass[1], LOWEST_PITCH + KEYS - 1)

    def octaves_to_move(pitch: Table, margin: int = 0) -> Table:
        up = np.ceil(np.maximum(lowest + margin - pitch, 0) / 12)
        down = np.ceil(np.maximum(pitch - highest + margin, 0) / 12)
        return np.asarray(12 * (up - down))

    fitted = part.copy()
    fitted[:, 2] += octaves_to_move(part[:, 2].mean(keepdims=True), margin=3)
    fitted[:, 2] += octaves_to_move(fitted[:, 2])
    return fitted


def _pedalling(rng: Generator, part: Table, written: Table) -> Table:
    if len(written) and rng.random() < 0.8:
        return written
    return improvise_pedal(rng, part[np.argsort(part[:, 0])]) if rng.random() < 0.5 else NO_PEDALS
