"""The plugin registry: `registry.frontends.get("mel")`, `registry.models.names()`."""

from pathlib import Path
from typing import TYPE_CHECKING

from amtzoo.registry.discovery import plugins
from amtzoo.registry.hooks import hookimpl
from amtzoo.registry.kinds import Kind, import_reference
from amtzoo.registry.protocols import Adapter, Evaluator, Layout, Transcriber

if TYPE_CHECKING:
    from amtzoo.training.fitting import Fitter
    from amtzoo.training.importing import Importer
    from amtzoo.training.modules import Frontend, Trainer

__all__ = [
    "adapters",
    "datasets",
    "evaluators",
    "frontends",
    "hookimpl",
    "importers",
    "models",
    "plugins",
    "recipes",
    "trainers",
    "transcribers",
]

transcribers: Kind[Transcriber] = Kind("transcriber", import_reference)
frontends: "Kind[type[Frontend]]" = Kind("frontend", import_reference)
trainers: "Kind[type[Trainer | Fitter]]" = Kind("trainer", import_reference)
evaluators: Kind[Evaluator] = Kind("evaluator", import_reference)
datasets: Kind[Layout] = Kind("dataset", import_reference)
importers: "Kind[Importer]" = Kind("importer", import_reference)
adapters: Kind[Adapter] = Kind("adapter", import_reference)
models: Kind[Path] = Kind("model", Path)
recipes: Kind[Path] = Kind("recipe", Path)
