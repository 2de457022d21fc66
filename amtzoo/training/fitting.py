"""Trainers that take no gradient: data in, model folder out. Nothing here imports torch."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from amtzoo import registry
from amtzoo.errors import PluginError
from amtzoo.store.config import Component
from amtzoo.store.folder import ModelFolder
from amtzoo.training.components import build_component
from amtzoo.training.outputs import Report, insist_one_process, insist_unused

if TYPE_CHECKING:
    from amtzoo.training.recipe import Recipe


class Fitter(ABC):
    """Makes a whole model by itself. Its settings are the keyword-only arguments of `__init__`."""

    task = "notes"
    """Or "instrument", whose models need no transcriber from a plugin to run."""

    @abstractmethod
    def fit(self, recipe: "Recipe", output: Path, report: Report) -> ModelFolder:
        """Write a model into the unused folder `output`. `recipe.trainer` has every setting."""


def is_fitter(name: str) -> bool:
    """Whether the trainer of this name takes no gradient."""
    return issubclass(registry.trainers.get(name), Fitter)


def build_fitter(trainer: Component) -> tuple[Fitter, Component]:
    """A fitter, and all of its settings."""
    kind = registry.trainers.get(trainer.name)
    if not issubclass(kind, Fitter):
        raise PluginError(f"the trainer {trainer.name!r} needs a network to train")
    return build_component(kind, trainer)


def fit(recipe: "Recipe", output: Path, report: Report = lambda *_: None) -> ModelFolder:
    """Run a recipe whose trainer is a `Fitter`. Such a run has no checkpoint."""
    fitter, trainer = build_fitter(recipe.trainer)
    insist_one_process(f"the trainer {trainer.name!r}")
    insist_unused(output)
    return fitter.fit(replace(recipe, trainer=trainer), output, report)
