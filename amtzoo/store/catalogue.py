"""From what a user calls a model to its folder."""

import logging
import os
from pathlib import Path

from msgspec.structs import replace

from amtzoo import registry
from amtzoo.errors import AmtzooError, ModelError
from amtzoo.store.folder import ModelFolder

DEFAULT_MODEL = "overtone-general"

ModelName = str | os.PathLike[str]


def find_model(model: ModelName) -> ModelFolder:
    """A registered name wins over a folder of the same name, which "./name" reaches."""
    if isinstance(model, str) and model in registry.models.names():
        return _registered(model)
    if Path(model).is_dir():
        return ModelFolder.open(Path(model))
    if isinstance(model, str) and Path(model).name == model:
        return _registered(model)  # Raises, and suggests the near names.
    raise ModelError(f"there is no model folder {model}")


def list_models() -> list[ModelFolder]:
    """Every installed model, sorted by `.name`, without loading any. Broken ones are logged."""
    folders = []
    for name in registry.models.names():
        try:
            folders.append(_registered(name))
        except AmtzooError as error:
            logging.getLogger("amtzoo").warning("model %s was skipped: %s", name, error)
    return folders


def _registered(name: str) -> ModelFolder:
    folder = ModelFolder.open(registry.models.get(name))
    return ModelFolder(folder.path, replace(folder.config, name=name))
