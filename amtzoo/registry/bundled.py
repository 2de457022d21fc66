"""Ready-made hooks for a plugin's own files: `amtzoo_models = bundled_models(__file__)`."""

from collections.abc import Callable
from pathlib import Path

from amtzoo.registry.hooks import hookimpl

Hook = Callable[[], dict[str, Path]]


def bundled_models(module_file: str) -> Hook:
    """A hook that offers each model folder in `models/`, beside the module, under its name."""
    folder = Path(module_file).with_name("models")
    return hookimpl(lambda: {c.parent.name: c.parent for c in folder.glob("*/config.json")})


def bundled_recipes(module_file: str) -> Hook:
    """A hook that offers each TOML file in `recipes/`, beside the module, under its stem."""
    folder = Path(module_file).with_name("recipes")
    return hookimpl(lambda: {recipe.stem: recipe for recipe in folder.glob("*.toml")})
