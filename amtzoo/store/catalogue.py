"""From what a user calls a model to its folder."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import msgspec

from amtzoo import registry
from amtzoo.errors import AmtzooError, ModelError, PluginError
from amtzoo.files import atomically
from amtzoo.store import hub
from amtzoo.store.config import Config
from amtzoo.store.folder import ModelFolder

DEFAULT_MODEL = "overtone-general"
DEFAULT_RECOGNISER = "emssl-instruments"
AUTO = "auto"
"""What `load` takes for the model that chooses another for each recording."""
PINS = Path(__file__).with_name("pins.json")
"""The short names that load from the Hub, whatever the plugins offer under them."""

ModelName = str | os.PathLike[str]


class Pin(msgspec.Struct, frozen=True):
    """A short name for one commit on the Hub, with what is known of it before it is fetched."""

    name: str
    address: str
    size: int | None = None
    config: Config | None = None


def find_model(model: ModelName) -> ModelFolder:
    """A registered name wins over a folder of the same name, which "./name" reaches."""
    if isinstance(model, str) and model.startswith(hub.PREFIX):
        return ModelFolder.fetch(hub.Address.parse(model))
    if isinstance(model, str) and model in _names():
        return _registered(model)
    if isinstance(model, str) and model in registry.adapters.names():
        raise ModelError(f"{model} is another project's system: it can only transcribe")
    if model == AUTO:
        raise ModelError(f"{AUTO} only chooses among the models that amtzoo list shows: name one")
    if Path(model).is_dir():
        return ModelFolder.open(Path(model))
    if isinstance(model, str) and Path(model).name == model:
        return _registered(model)  # Raises, and suggests the near names.
    raise ModelError(f"there is no model folder {model}")


def list_models() -> list[ModelFolder | Pin]:
    """Every model with a short name, sorted by `.name`. None is loaded or fetched."""
    models = []
    for name in _names():
        try:
            models.append(_listed(name))
        except AmtzooError as error:
            logging.getLogger("amtzoo").warning("model %s was skipped: %s", name, error)
    return models


def shipped_models() -> list[ModelFolder]:
    """The folders in amtzoo's own plugins, even where their names are pinned to the Hub."""
    own = (plugin for plugin in registry.plugins() if plugin.package == "amtzoo")
    offers = map(_offered, sorted(name for each in own for name in each.offers.get("models", ())))
    return [offer for offer in offers if isinstance(offer, ModelFolder)]


def read_pins() -> dict[str, Pin]:
    pins = msgspec.json.decode(PINS.read_bytes(), type=list[Pin]) if PINS.exists() else []
    return {pin.name: pin for pin in pins}


def write_pins(pins: Iterable[Pin]) -> None:
    with atomically(PINS) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(list(pins))) + b"\n")


def _names() -> list[str]:
    return sorted({*read_pins(), *registry.models.names()})


def _registered(name: str) -> ModelFolder:
    found = _listed(name)
    return _named(find_model(found.address), name) if isinstance(found, Pin) else found


def _listed(name: str) -> ModelFolder | Pin:
    return read_pins().get(name) or _offered(name)


def _offered(name: str) -> ModelFolder | Pin:
    plugin = registry.models.owner(name)
    offer = str(plugin.offers["models"][name])
    if not offer.startswith(hub.PREFIX):
        return _named(ModelFolder.open(Path(offer)), name)
    if not hub.Address.parse(offer).pinned:
        raise PluginError(f"the plugin {plugin} must pin {offer} to a whole commit hash")
    return Pin(name, offer)


def _named(folder: ModelFolder, name: str) -> ModelFolder:
    return replace(folder, config=msgspec.structs.replace(folder.config, name=name))
