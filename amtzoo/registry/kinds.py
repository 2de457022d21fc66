"""Looking up what plugins offer, by kind and name."""

import difflib
import logging
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from amtzoo.errors import MissingExtraError, PluginError
from amtzoo.registry.discovery import Plugin, plugins

T = TypeVar("T")


@dataclass(frozen=True)
class Kind(Generic[T]):
    """Everything that the installed plugins offer through one hook."""

    noun: str
    resolve: Callable[[Any], T]

    def names(self) -> list[str]:
        """Sorted, and found without importing what they stand for."""
        return sorted({name for plugin in plugins() for name in plugin.offers.get(self._key, ())})

    def get(self, name: str) -> T:
        """The one thing with this name."""
        return self.resolve(self.owner(name).offers[self._key][name])

    def usable(self) -> dict[str, T]:
        """Everything that loads, by name. The rest is skipped with a warning, unless it is all."""
        found, failures = {}, {}
        for name in self.names():
            try:
                found[name] = self.get(name)
            except (PluginError, MissingExtraError) as error:
                failures[name] = error
        for name, failure in failures.items():
            if not found:
                raise failure
            _warn_once(f"{self.noun} {name} was skipped: {failure}")
        return found

    def owner(self, name: str) -> Plugin:
        """The one plugin that offers this name."""
        owners = [plugin for plugin in plugins() if name in plugin.offers.get(self._key, ())]
        if not owners:
            raise PluginError(self._unknown(name))
        if len(owners) > 1:
            sides = " and ".join(map(str, owners))
            raise PluginError(f"the plugins {sides} both offer the {self.noun} {name!r}")
        return owners[0]

    @property
    def _key(self) -> str:
        return f"{self.noun}s"

    def _unknown(self, name: str) -> str:
        names = self.names()
        near = difflib.get_close_matches(name.lower(), names)
        hint = f"did you mean {' or '.join(near)}?" if near else f"choose from {', '.join(names)}"
        return f"no installed plugin offers the {self.noun} {name!r}: {hint}"


def import_reference(reference: str) -> Any:
    """The object behind "module:attribute"."""
    try:
        return pkgutil.resolve_name(reference)
    except MissingExtraError:
        raise
    except Exception as error:
        raise PluginError(f"cannot load {reference}: {type(error).__name__}: {error}") from error


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("amtzoo").warning(message)
