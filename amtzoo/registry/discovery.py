"""Finding the installed plugins, so that a broken one never stops the others."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import pluggy

from amtzoo.registry import hooks

logger = logging.getLogger("amtzoo")


@dataclass(frozen=True)
class Plugin:
    """One entry point: its offers by kind and name, or else the reason that it failed."""

    name: str
    package: str
    offers: Mapping[str, Mapping[str, str | Path]] = field(default_factory=dict)
    failure: str | None = None

    def __str__(self) -> str:
        return f"{self.name} ({self.package})"


@cache
def plugins() -> list[Plugin]:
    """Every installed plugin, sorted by name."""
    found = sorted(entry_points(group=hooks.PROJECT), key=lambda entry: (entry.name, entry.value))
    return [_ask(entry) for entry in found]


def _ask(entry: EntryPoint) -> Plugin:
    package = entry.dist.name if entry.dist else entry.module
    # A manager for each plugin, since one exception ends a hook call for all who share it.
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    try:
        manager.register(entry.load())
        manager.check_pending()
        offers = {
            hook_name.removeprefix("amtzoo_"): _checked(offer)
            for hook_name, hook in vars(manager.hook).items()
            if hook.has_spec()
            for offer in hook()
        }
    except (Exception, SystemExit) as error:
        plugin = Plugin(entry.name, package, failure=f"{type(error).__name__}: {error}")
        logger.warning("plugin %s was skipped: %s", plugin, plugin.failure)
        return plugin
    return Plugin(entry.name, package, offers)


def _checked(offer: Mapping[str, str | Path]) -> Mapping[str, str | Path]:
    for name, value in offer.items():
        if not (isinstance(name, str) and isinstance(value, str | Path)):
            raise TypeError(f"{name!r} must be a name for a 'module:attribute' string or a path")
    return offer
