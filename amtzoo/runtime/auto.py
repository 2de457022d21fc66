"""The model "auto": it listens first, and then chooses the model and the MIDI program."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from amtzoo.audio import Progress, Source
from amtzoo.errors import ModelError
from amtzoo.runtime.model import Model
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.recogniser import Guess
from amtzoo.store.catalogue import AUTO, DEFAULT_MODEL, DEFAULT_RECOGNISER, list_models
from amtzoo.transcription import Transcription

PIANO = "piano"
"""The name of the instrument, and of the dataset whose note F1 ranks the models for it."""
SOLO_SHARE = 0.8
"""A piano model would lose another player's notes, so a mere lead is not enough."""


class AutoModel(Model):
    """It hears a recording twice, so it has neither a stream nor activations."""

    def __init__(self, load: Callable[[str], Model]) -> None:
        recogniser = load(DEFAULT_RECOGNISER)
        self.threads, self._slots = recogniser.threads, recogniser._slots
        self._load = load
        self._models = {DEFAULT_RECOGNISER: recogniser}
        self._loading = threading.Lock()
        self._piano_model = best_piano_model()
        self.config = self._model(DEFAULT_MODEL).config

    def identify(self, *args: Any, **kwargs: Any) -> list[Guess]:
        return self._model(DEFAULT_RECOGNISER).identify(*args, **kwargs)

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
        result = self._model(name).transcribe(
            audio, sample_rate, options=options, progress=progress
        )
        if not guesses:
            return replace(result, choice=f"heard silence; chose {name}")
        best, program = guesses[0], guesses[0].program or 0
        choice = f"heard {best.name} ({best.share:.0%}); chose {name} and MIDI program {program}"
        return replace(result, program=program, choice=choice)

    def _model(self, name: str) -> Model:
        with self._loading:
            if name not in self._models:
                self._models[name] = self._load(name)
                self._models[name]._slots = self._slots  # `threads` caps them all together.
            return self._models[name]

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ModelError(f"{AUTO} needs a whole recording before it can choose: name a model")

    stream = follow = analyse = activations = decode = _refuse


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
