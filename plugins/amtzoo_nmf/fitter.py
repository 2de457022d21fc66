"""The trainer: single notes in, a model of that piano out."""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import safetensors.numpy
from msgspec import Meta
from msgspec.structs import asdict, replace

from amtzoo.audio import Samples
from amtzoo.errors import PluginError, TrainingError
from amtzoo.store.config import Component, Config, Positive
from amtzoo.store.folder import WEIGHTS, ModelFolder
from amtzoo.training.fitting import Fitter
from amtzoo.training.outputs import Report
from amtzoo.training.recipe import Recipe, record_of
from amtzoo.training.validation import Validation
from amtzoo_nmf.blas import one_blas_thread
from amtzoo_nmf.engine import METHODS, WINDOW, Factoriser
from amtzoo_nmf.keyboard import complete, missing_keys, read_keys
from amtzoo_nmf.settings import Settings
from amtzoo_nmf.spectrum import Array, spectrogram
from amtzoo_nmf.templates import LEAD

ONSET_THRESHOLDS = {"cnmf": 0.5, "attack-decay": 0.25}
"""What tuning chose for the shipped models."""


class NoteTemplates(Fitter):
    """Learns from the first `seconds` of each note in the recipe's `data.labelled`."""

    def __init__(
        self, *, iterations: Positive = 20, seconds: Annotated[float, Meta(ge=0.1)] = 0.8
    ) -> None:
        self.iterations, self.seconds = iterations, seconds

    def fit(self, recipe: Recipe, output: Path, report: Report) -> ModelFolder:
        began, method = time.monotonic(), recipe.transcriber.name
        if method not in METHODS:
            raise PluginError(f"note-templates fits {' or '.join(METHODS)}, and not {method!r}")
        if not recipe.data.labelled:
            raise TrainingError("the recipe needs data.labelled: a run of notes, or their folder")
        settings = recipe.transcriber.settings_as(Settings)
        played = read_keys(recipe.data.labelled, rate := settings.sample_rate)
        report(0.5, 0, {"keys": len(played)})
        with one_blas_thread():
            notes = [self._spectra(note, settings) for note in complete(played, rate)]
            templates = METHODS[method].learn(notes, settings.frames, self.iterations)
        weights = {name: np.ascontiguousarray(array) for name, array in vars(templates).items()}
        missing = missing_keys(played)
        borrowed = f" These keys borrow a shifted neighbour: {missing}." if missing else ""
        heard = sum(map(len, played.values())) / rate
        config = Config(
            name=recipe.name,
            transcriber=Component(method, asdict(settings)),
            sample_rate=rate,
            hop=settings.hop,
            window=WINDOW,
            thresholds={"onset": ONSET_THRESHOLDS[method], "frame": 0.5},
            parameters=sum(array.size for array in weights.values()),
            about=replace(recipe.about, limits=recipe.about.limits + borrowed),
            training=record_of(recipe, self.iterations, heard, time.monotonic() - began),
        )
        if recipe.data.validation:
            config = Validation.of(recipe.data, rate).tuned(config, Factoriser(templates, settings))
        return ModelFolder.write(output, config, {WEIGHTS: safetensors.numpy.save(weights)})

    def _spectra(self, note: Samples, settings: Settings) -> Array:
        opening = note[: round(self.seconds * settings.sample_rate)]
        spectra = spectrogram(np.pad(opening, (LEAD * settings.hop, 0)), settings)
        return np.asarray(spectra / spectra.sum(1).max())
