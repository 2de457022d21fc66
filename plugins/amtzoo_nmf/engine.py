"""Transcribing a window of audio with fixed templates, in numpy alone."""

from typing import Self

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from amtzoo.audio import Samples
from amtzoo.errors import ModelError
from amtzoo.notes import KEYS
from amtzoo.registry.protocols import Activations, Transcriber
from amtzoo.runtime.decoding import NoteDecoder
from amtzoo.store.config import Window
from amtzoo.store.folder import WEIGHTS, ModelFolder
from amtzoo_nmf import rolls
from amtzoo_nmf.attack_decay import AttackDecay
from amtzoo_nmf.blas import one_blas_thread
from amtzoo_nmf.convolutive import Convolutive
from amtzoo_nmf.settings import Settings
from amtzoo_nmf.spectrum import around, spectrogram
from amtzoo_nmf.templates import Templates, solve

METHODS: dict[str, type[Templates]] = {"cnmf": Convolutive, "attack-decay": AttackDecay}
WINDOW = Window(size=500, before=rolls.LOOK_BACK, after=rolls.LOOK_AHEAD)
QUIETEST = 1e-4
"""As a share of a window's loudest frame. In silence, nothing is measured against less."""


class Factoriser:
    """Beside the decoder's rolls it gives `activation`, the matrix H of the papers."""

    def __init__(self, templates: Templates, settings: Settings) -> None:
        self._templates, self._settings = templates, settings

    @classmethod
    def open(cls, folder: ModelFolder) -> Self:
        settings = folder.config.transcriber.settings_as(Settings)
        try:
            weights = safetensors.numpy.load(folder.read(WEIGHTS))
            engine = cls(METHODS[folder.config.transcriber.name](**weights), settings)
            fits = engine(np.zeros(folder.config.hop, np.float32))["frame"].shape == (1, KEYS)
        except (SafetensorError, TypeError, ValueError, IndexError):
            fits = False
        if not fits or folder.config.sample_rate != settings.sample_rate:
            raise ModelError(f"the templates of {folder.name} do not fit its settings")
        return engine

    def __call__(self, samples: Samples) -> Activations:
        templates, settings = self._templates, self._settings
        with one_blas_thread():
            spectra = spectrogram(samples, settings)
            scale = float(spectra.sum(1).max()) or 1.0
            spectra /= scale
            activations, noise = solve(templates, spectra, settings)
            parts = rolls.sounding(templates, activations, spectra, noise)
        totals = spectra.sum(1, keepdims=True)
        level = around(totals, rolls.LOOK_BACK, rolls.LOOK_AHEAD).max(0) + QUIETEST
        return {
            "onset": rolls.onsets(activations, parts, level),
            "frame": rolls.frames(parts, level),
            "velocity": rolls.velocities(scale * parts, templates.timbres, settings.power),
            "activation": scale * activations,
        }


transcriber = Transcriber(network=None, decoder=NoteDecoder, engine=Factoriser.open)
