"""Checks of the torch side: frontends, networks, trainers, importers and recipes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from amtzoo import registry
from amtzoo.errors import TrainingError
from amtzoo.notes import KEYS, Note
from amtzoo.registry.protocols import Activations
from amtzoo.runtime.scribe import decode
from amtzoo.store.config import Component, Config, Window
from amtzoo.testing.rules import insist
from amtzoo.testing.sounds import tones
from amtzoo.training.assembly import TorchModel
from amtzoo.training.batch import Batch, Clip
from amtzoo.training.components import build_component
from amtzoo.training.fitting import build_fitter, is_fitter
from amtzoo.training.graph import export_graph, run_in_torch
from amtzoo.training.modules import FeatureSpec, Network, System, Tensors
from amtzoo.training.recipe import read_recipe
from amtzoo.training.targets import Targets

SECONDS = 1.2
SMALL_NETWORK = Component("overtone", {"width": 16, "blocks": 1})


def check_frontend(name: str, /, **settings: Any) -> None:
    """Its features are what its `spec` says, in shape, range, pitch and time, and it exports."""
    frontend, component = build_component(registry.frontends.get(name), Component(name, settings))
    spec = frontend.eval().spec
    insist((np.diff(spec.frequencies) > 0).all(), "`frequencies` must ascend")
    frames = round(SECONDS * spec.frame_rate)
    middle, time = frames // 2, torch.arange(frames * spec.hop) / spec.sample_rate
    swell = torch.exp(-(((time - middle / spec.frame_rate) / 0.05) ** 2))
    audio = torch.stack([0.5 * swell * torch.sin(2 * torch.pi * 440 * time), 0 * time])
    with torch.no_grad():
        features, alone = frontend(audio), frontend(audio[:1])
    shape = (2, spec.channels, frames, spec.bins)
    insist(features.shape == shape, f"features must have shape {shape}, not {(*features.shape,)}")
    slack = 1e-3 * (spec.high - spec.low)
    inside = (spec.low - slack <= features) & (features <= spec.high + slack)
    insist(inside.all(), "features must lie between `low` and `high`, for silence too")
    insist((features[:1] - alone).abs().max() <= slack, "a clip must not affect its batch")

    loudest = int(features[0, 0, middle].argmax())
    nearest = int(np.abs(spec.frequencies - 440).argmin())
    hertz = spec.frequencies[loudest]
    insist(abs(loudest - nearest) <= 2, f"a tone of 440 Hz must not peak at {hertz:.0f} Hz")
    level = features[0, 0, :, loudest]
    plateau = (level >= level.max() - slack).nonzero()
    insist(plateau.min() - 1 <= middle <= plateau.max() + 1, "frame t must centre on t * hop")

    config = Config(
        name=name,
        transcriber=component,
        sample_rate=spec.sample_rate,
        hop=spec.hop,
        window=Window(frames, 4, 4),
        thresholds={},
        parameters=0,
    )
    _check_export(TorchModel(System(frontend, _Bare(spec)), config))


def check_network(transcriber: Component, frontend: str | Component) -> None:
    """The torch half of `check_transcriber`."""
    model = _build(frontend, transcriber)
    system, config = model.system.train(), model.config
    batch = _batch(system.frontend.spec)
    frames = batch.audio.shape[1] // config.hop
    logits = system.network(system.features(batch.audio))
    targets = Targets(batch.notes, batch.pedals, config.frame_rate, frames)
    _check_loss(system.network.loss(logits, targets), system)

    activations = run_in_torch(system, batch.audio[0].numpy())
    insist("frame" in activations, "the activations must include `frame`")
    for name, roll in activations.items():
        shape = (frames, 1 if name.startswith("pedal") else KEYS)
        insist(roll.shape == shape, f"`{name}` must have shape {shape}, not {roll.shape}")
    strays = config.thresholds.keys() - activations.keys()
    insist(not strays, f"the thresholds {strays} must be named after activations")
    _check_decoder(config, activations)
    _check_export(model)


def check_trainer(
    name: str,
    /,
    frontend: str | Component = "mel",
    transcriber: str | Component = SMALL_NETWORK,
    **settings: Any,
) -> None:
    """Its loss reaches the network, with unlabelled audio and without, and it ships nothing.

    A `Fitter` need only take its settings: it needs data, so `check_model` judges what it makes.
    """
    if is_fitter(name):
        build_fitter(Component(name, settings))
        return
    model = _build(frontend, transcriber)
    shipped = model.system.state_dict().keys()
    trainer, _ = model.trainer(Component(name, settings))
    batch = _batch(model.system.frontend.spec)
    for unlabelled in (batch.audio[:0], batch.audio):
        _check_loss(trainer.train()(batch._replace(unlabelled=unlabelled)), model.system)
    insist(model.system.state_dict().keys() == shipped, "its modules must stay out of the system")


def check_importer(name: str, checkpoint: Mapping[str, Any] | None = None) -> None:
    """It leaves other layouts alone, and turns `checkpoint` into a model that exports."""
    importer = registry.importers.get(name)
    strangers: list[dict[str, Any]] = [{}, {"stranger.weight": torch.ones(1)}, {"model": 1}]
    for stranger in strangers:
        insist(importer(stranger) is None, f"it must give None for a checkpoint like {stranger}")
    if checkpoint is None:
        return
    model, again = importer(checkpoint), importer(checkpoint)
    if not (model and again):
        raise AssertionError("it must recognise the checkpoint")
    for key, weights in model.system.state_dict().items():
        insist(weights.equal(again.system.state_dict()[key]), f"{key} must not be left random")
    _check_export(model)


def check_recipe(name: str) -> None:
    """It reads, and its frontend, transcriber and trainer take their settings. No data is read."""
    recipe = read_recipe(name)
    if is_fitter(recipe.trainer.name):
        if build_fitter(recipe.trainer)[0].task == "notes":
            registry.transcribers.get(recipe.transcriber.name)
    else:
        TorchModel.build(recipe.name, recipe.frontend, recipe.transcriber).trainer(recipe.trainer)


class _Bare(Network):
    """Passes on a frontend's features, scaled to its range, so that their export is what counts."""

    def __init__(self, spec: FeatureSpec) -> None:
        super().__init__()
        self.scale = torch.nn.Parameter(torch.tensor(1 / (spec.high - spec.low)))

    def forward(self, features: Tensor) -> Tensors:
        return {"frame": features.mean(1) * self.scale}

    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        return {}


def _build(*parts: str | Component) -> TorchModel:
    frontend, transcriber = (Component(part) if isinstance(part, str) else part for part in parts)
    return TorchModel.build(transcriber.name, frontend, transcriber)


def _batch(spec: FeatureSpec) -> Batch:
    """A clip with a note under the pedal, and a silent one."""
    seconds = round(SECONDS * spec.frame_rate) / spec.frame_rate
    audio = tones([Note(0.4, 1.0, 69, 100)], seconds, spec.sample_rate)
    notes, pedals = np.array([[0.4, 0.8, 69, 100, 1.0]]), np.array([[0.6, 1.0]])
    return Batch.of([Clip(audio, notes, pedals), Clip(0 * audio, notes[:0], pedals[:0])])


def _check_loss(terms: Tensors, system: System) -> None:
    insist(terms, "a loss must have terms")
    for name, term in terms.items():
        insist(term.ndim == 0 and term.isfinite(), f"the loss `{name}` must be one finite number")
    system.zero_grad()
    total = torch.stack(list(terms.values())).sum()
    insist(total.requires_grad, "the loss must reach the network")
    total.backward()
    gradients = [each.grad for each in system.network.parameters() if each.grad is not None]
    insist(any(each.any() for each in gradients), "the loss must reach the network")
    insist(all(each.isfinite().all() for each in gradients), "the gradients must be finite")


def _check_decoder(config: Config, like: Activations) -> None:
    """On random rolls, since an untrained network would give it nothing to do."""
    random = np.random.default_rng(0)
    rolls = {name: random.random(roll.shape, np.float32) for name, roll in like.items()}
    frames = len(rolls["frame"])
    seconds, results = frames / config.frame_rate, []
    for step in (frames, 1, 7):
        stretches = ({n: r[i : i + step] for n, r in rolls.items()} for i in range(0, frames, step))
        results.append(decode(config, stretches, seconds))
    whole = results[0]
    insist(all(each == whole for each in results), "notes must not depend on how frames are fed")
    insist(all(note.offset <= seconds for note in whole.notes), "notes must end by `duration`")


def _check_export(model: TorchModel) -> None:
    try:
        export_graph(model)
    except TrainingError as error:
        raise AssertionError(f"it must export for any length: {error}") from error
