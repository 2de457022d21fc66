"""Turning the checkpoints of other people's code into model folders."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from msgspec.structs import replace

from amtzoo import registry
from amtzoo.errors import ModelError
from amtzoo.store.folder import ModelFolder
from amtzoo.training.assembly import TorchModel
from amtzoo.training.export import write_model
from amtzoo.training.outputs import insist_unused

Importer = Callable[[Mapping[str, Any]], TorchModel | None]
"""Builds a model with a checkpoint's weights, or gives None if the layout is not its own."""


def import_checkpoint(path: Path, output: Path) -> ModelFolder:
    """Write the model in a PyTorch file to `output`, whose name it takes."""
    insist_unused(output)
    checkpoint = _read(path)
    layouts = registry.importers.usable()
    for layout, importer in layouts.items():
        if model := importer(checkpoint):
            about = replace(
                model.config.about,
                summary=f"Imported from {path.name}, a checkpoint in the {layout} layout.",
            )
            config = replace(model.config, name=output.resolve().name, about=about)
            return write_model(TorchModel(model.system, config), output)
    raise ModelError(f"{path} is in none of the known layouts: {', '.join(layouts)}")


def _read(path: Path) -> Mapping[str, Any]:
    try:
        with path.open("rb") as file:
            checkpoint = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # An unpickler can fail in any way.
        cause = (
            error.strerror
            if isinstance(error, FileNotFoundError | IsADirectoryError | PermissionError)
            else "it is not a whole PyTorch file, or it holds code as well as weights"
        )
        raise ModelError(f"cannot read {path}: {cause}") from error
    if not (isinstance(checkpoint, Mapping) and all(isinstance(key, str) for key in checkpoint)):
        raise ModelError(f"{path} holds no named weights")
    return checkpoint
