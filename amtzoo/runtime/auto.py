"""The model "auto": it listens first, and then chooses the model and the MIDI program."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from amtzoo.audio import Progress, Source
from amtzoo.runtime.model import Guess, Model
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.store.catalogue import AUTO, DEFAULT_MODEL, DEFAULT_RECOGNISER, find_model, list_models
from amtzoo.transcription import Transcription

PIANO = "piano"
"""The name of the instrument, and of the dataset whose note F1 ranks the models for it."""
SOLO_SHARE = 0.8
"""A piano model would lose another player's notes, so a mere lead is not enough."""


class AutoModel(Model):
    """It hears a recording twice, so it has neither a stream nor activations."""

    def __init__(self, load: Callable[[str], Model]) -> None:
        self._load, self._loading = cache(load), threading.Lock()
        self._recogniser, self._piano_model = load(DEFAULT_RECOGNISER), best_piano_model()
        limit = f"{AUTO} needs a whole recording before it can choose: name a model"
        super().__init__(find_model(DEFAULT_MODEL).config, self._recogniser.threads, limit)

    def identify(self, *args: Any, **kwargs: Any) -> list[Guess]:
        return self._recogniser.identify(*args, **kwargs)

    def transcribe(
        self,
        audio: Source,
        sample_rate: float | None = None,
        *,
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> Transcription:
        if hasattr(audio, "read"):
            audio = audio.read()  # It may be a pipe, which cannot be read again.
        guesses = self.identify(audio, sample_rate, options=options)
        name = self._piano_model if is_solo_piano(guesses) else DEFAULT_MODEL
        with self._loading:
            model = self._load(name)
        result = model.transcribe(audio, sample_rate, options=options, progress=progress)
        if not guesses:
            return replace(result, choice=f"heard silence; chose {name}")
        best, program = guesses[0], guesses[0].program or 0
        choice = f"heard {best.name} ({best.share:.0%}); chose {name} and MIDI program {program}"
        return replace(result, program=program, choice=choice)


def is_solo_piano(guesses: Sequence[Guess]) -> bool:
    return any(guess.name == PIANO and guess.share >= SOLO_SHARE for guess in guesses)


def best_piano_model() -> str:
    """The installed model with the best recorded note F1 on piano."""
    scores = {
        model.name: model.config.scores[PIANO]["note"]
        for model in list_models()
        if model.config and "note" in model.config.scores.get(PIANO, {})
    }
    return max(scores, key=scores.__getitem__, default=DEFAULT_MODEL)
