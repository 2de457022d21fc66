"""The `em-ssl` trainer: a folder for each class, rendered phrases and unlabelled audio in."""

import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from amtzoo.errors import TrainingError
from amtzoo.runtime.loading import load
from amtzoo.store.config import Amount, Config, Count, Instrument, Positive
from amtzoo.store.folder import ModelFolder
from amtzoo.training.assembly import TorchModel
from amtzoo.training.components import build_component
from amtzoo.training.export import write_model
from amtzoo.training.fitting import Fitter
from amtzoo.training.modules import System
from amtzoo.training.outputs import Report
from amtzoo.training.recipe import Recipe, record_of
from amtzoo.training.sampler import Sampler
from amtzoo_emssl.features import Features
from amtzoo_emssl.learning import Scaling, fit_labelled, iterate
from amtzoo_emssl.material import STRIDE, Kind, Phrases, class_of, recorded
from amtzoo_emssl.mixture import Frames
from amtzoo_emssl.network import Mixtures
from amtzoo_emssl.truths import accuracies, read_truths

METHOD = "gmm"
LISTENING = 0.6
"""Roughly the share of a run that passes before the first mixture is fitted."""


class SemiSupervisedEM(Fitter):
    """A mixture of `components` Gaussians for each class; `learning.iterate` explains the rest.

    Classes are the subfolders of the labelled data, and the keys of `instruments`. Each that has
    sounds in the sampler also gets `phrases` rendered examples.
    """

    task = "instrument"

    def __init__(
        self,
        *,
        components: Positive = 16,
        floor: Amount = 0.3,
        classwise: bool = True,
        weighting: bool = True,
        rounds: Count = 30,
        phrases: Positive = 256,
        instruments: dict[str, Kind] | None = None,
    ) -> None:
        self._components, self._floor = components, floor
        self._phrases, self._kinds = phrases, instruments or {}
        self._classwise, self._weighting, self._rounds = classwise, weighting, rounds

    def fit(self, recipe: Recipe, output: Path, report: Report) -> ModelFolder:
        if recipe.frontend or recipe.transcriber.name != METHOD:
            raise TrainingError(f'em-ssl takes no frontend, and only the transcriber "{METHOD}"')
        recipe.data.insist_apart()
        started, rng = time.monotonic(), np.random.default_rng(recipe.seed)
        torch.manual_seed(recipe.seed)
        features, method = build_component(Features, recipe.transcriber)
        pool = [piece for each in recipe.data.unlabelled for piece in each.for_training().pieces()]
        classes = self._labelled(recipe, features, rng, report)
        kinds = {name: self._kinds.get(name, Kind()) for name in classes}
        truths = {each.path.name: read_truths(each, kinds) for each in recipe.data.validation}

        scale = Scaling.of(list(classes.values()))
        labelled = [scale(examples) for examples in classes.values()]
        unlabelled = [each for piece in pool for each in scale(recorded(features, piece.audio))]
        mixtures, steps = fit_labelled(labelled, self._components, self._floor, rng), 0
        options = {"classwise": self._classwise, "weighting": self._weighting}
        for iteration in iterate(mixtures, labelled, unlabelled, rounds=self._rounds, **options):
            mixtures, steps = list(iteration.mixtures), steps + 1
            if iteration.rounds.is_integer():
                done = LISTENING + (1 - LISTENING) * iteration.rounds / self._rounds
                report(done, steps, {"weight of a label": iteration.weight})

        frames = STRIDE * sum(len(each) for group in (*labelled, unlabelled) for each in group)
        heard = frames / features.spec.frame_rate
        system = System(features.mel, Mixtures(features, scale, mixtures))
        config = Config(
            name=recipe.name,
            task="instrument",
            instruments=[Instrument(name, k.family, k.program) for name, k in kinds.items()],
            transcriber=method,
            sample_rate=features.spec.sample_rate,
            hop=features.spec.hop,
            window=features.window,
            thresholds={},
            parameters=sum(parameter.numel() for parameter in system.parameters()),
            about=recipe.about,
            training=record_of(recipe, steps, heard, time.monotonic() - started),
        )
        folder = write_model(TorchModel(system, config), output)
        model = load(output)
        scores = {name: row for name in truths if (row := accuracies(model, truths[name]))}
        return folder.amend(scores=scores)

    def _labelled(
        self, recipe: Recipe, features: Features, rng: Generator, report: Report
    ) -> Mapping[str, list[Frames]]:
        classes: dict[str, list[Frames]] = {name: [] for name in self._kinds}
        pieces = [piece for source in recipe.data.labelled for piece in source.pieces()]
        for name, piece in [(class_of(piece), piece) for piece in pieces]:
            classes.setdefault(name, []).extend(recorded(features, piece.audio))
        if len(classes) < 2:
            raise TrainingError("em-ssl needs two or more classes, each a subfolder of recordings")
        for source in recipe.data.rendered:
            phrases = Phrases(features, Sampler(source, features.spec.sample_rate), self._kinds)
            for done, name in enumerate(self._kinds, 1):
                classes[name] += phrases.render(name, self._phrases, rng)
                report(LISTENING * done / len(self._kinds), 0, {"examples": len(classes[name])})
        if empty := [name for name, examples in classes.items() if not examples]:
            raise TrainingError(f"the class {empty[0]!r} has no recordings, or only silent ones")
        return classes
