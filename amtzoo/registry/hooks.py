"""The hooks that a plugin may implement. Each maps names to the things that the plugin offers.

Code is offered as a reference, "module:attribute", which is imported only when it is used.
Keep the module that holds the hooks light, since listing the models imports it.
"""

from collections.abc import Mapping
from pathlib import Path

import pluggy

PROJECT = "amtzoo"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def amtzoo_transcribers() -> Mapping[str, str]:
    """References to `Transcriber` objects, in modules that do not import torch."""
    raise NotImplementedError


@hookspec
def amtzoo_frontends() -> Mapping[str, str]:
    """References to subclasses of `amtzoo.training.modules.Frontend`."""
    raise NotImplementedError


@hookspec
def amtzoo_trainers() -> Mapping[str, str]:
    """References to subclasses of `amtzoo.training.modules.Trainer` or `.fitting.Fitter`."""
    raise NotImplementedError


@hookspec
def amtzoo_evaluators() -> Mapping[str, str]:
    """References to `Evaluator` functions."""
    raise NotImplementedError


@hookspec
def amtzoo_datasets() -> Mapping[str, str]:
    """References to `Layout` objects, each of which reads one kind of dataset folder."""
    raise NotImplementedError


@hookspec
def amtzoo_importers() -> Mapping[str, str]:
    """References to `amtzoo.training.importing.Importer` functions, one for each key layout."""
    raise NotImplementedError


@hookspec
def amtzoo_models() -> Mapping[str, Path | str]:
    """Model folders, or models on the Hub as "hf:owner/repo@<the whole commit hash>"."""
    raise NotImplementedError


@hookspec
def amtzoo_adapters() -> Mapping[str, str]:
    """References to `Adapter` objects, whose names `load` takes as it does those of models."""
    raise NotImplementedError


@hookspec
def amtzoo_recipes() -> Mapping[str, Path]:
    """TOML recipes."""
    raise NotImplementedError
