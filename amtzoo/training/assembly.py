"""Building torch modules from the names and settings in a recipe or a model folder."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import msgspec
import safetensors.torch
from torch import Tensor

from amtzoo import registry
from amtzoo.errors import ModelError, PluginError
from amtzoo.registry.kinds import import_reference
from amtzoo.store.config import Component, Config
from amtzoo.store.folder import WEIGHTS, ModelFolder
from amtzoo.training.modules import Network, System, Trainer

T = TypeVar("T")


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
        return build_component(registry.trainers.get(trainer.name), trainer, self.system)


def build_component(
    factory: Callable[..., T], component: Component, *inputs: Any
) -> tuple[T, Component]:
    """Call `factory`, checking the settings against its keyword-only parameters."""
    fields = [
        (p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default)
        for p in inspect.signature(factory, eval_str=True).parameters.values()
        if p.kind is p.KEYWORD_ONLY
    ]
    schema = msgspec.defstruct("Settings", fields, kw_only=True, forbid_unknown_fields=True)
    try:
        settings = msgspec.structs.asdict(msgspec.convert(component.settings, schema))
    except msgspec.ValidationError as error:
        known = ", ".join(field[0] for field in fields) or "none"
        raise PluginError(f"{component.name}: {error}; its settings are {known}") from error
    as_json = msgspec.json.decode(msgspec.json.encode(settings))
    return factory(*inputs, **settings), Component(component.name, as_json)
