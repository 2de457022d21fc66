"""Building torch modules from the names and settings in a recipe or a model folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import safetensors.torch
from torch import Tensor

from amtzoo import registry
from amtzoo.errors import ModelError, PluginError
from amtzoo.registry.kinds import import_reference
from amtzoo.store.config import Component, Config
from amtzoo.store.folder import WEIGHTS, ModelFolder
from amtzoo.training.components import build_component
from amtzoo.training.fitting import Fitter
from amtzoo.training.modules import Network, System, Trainer


@dataclass(frozen=True)
class TorchModel:
    """A system, and the config that says how to build it again and how to decode it."""

    system: System
    config: Config

    @classmethod
    def build(cls, name: str, frontend: Component | None, transcriber: Component) -> Self:
        """With random weights. The config spells out every setting, so later defaults may move."""
        reference = registry.transcribers.get(transcriber.name).network
        if not (reference and frontend):
            raise PluginError(f"the transcriber {transcriber.name!r} has no network to train")
        front, frontend = build_component(registry.frontends.get(frontend.name), frontend)
        network_class: type[Network] = import_reference(reference)
        network, transcriber = build_component(network_class, transcriber, front.spec)
        system = System(front, network)
        config = Config(
            name=name,
            transcriber=transcriber,
            frontend=frontend,
            sample_rate=front.spec.sample_rate,
            hop=front.spec.hop,
            window=network.window,
            thresholds=dict(network.thresholds),
            parameters=sum(parameter.numel() for parameter in system.parameters()),
        )
        return cls(system, config)

    @classmethod
    def open(cls, folder: ModelFolder) -> Self:
        """With the weights of a model folder."""
        if folder.config.task != "notes":
            raise ModelError(f"{folder.name} names instruments, and has no network for notes")
        folder.require("transcriber", "frontend")
        config = folder.config
        model = cls(cls.build(config.name, config.frontend, config.transcriber).system, config)
        model.load_weights(safetensors.torch.load(folder.read(WEIGHTS)))
        return model

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        try:
            self.system.load_state_dict(weights)
        except RuntimeError as error:
            cause = str(error).splitlines()[1].strip()[:200]
            raise ModelError(f"the weights do not fit {self.config.name}: {cause}") from error

    def trainer(self, trainer: Component) -> tuple[Trainer, Component]:
        """A trainer for this system, and all of its settings."""
        kind = registry.trainers.get(trainer.name)
        if issubclass(kind, Fitter):
            raise PluginError(f"the trainer {trainer.name!r} cannot train a network")
        return build_component(kind, trainer, self.system)
