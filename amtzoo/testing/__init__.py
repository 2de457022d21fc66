"""Conformance checks for plugin authors: `check_frontend("my-frontend", bins=40)`.

Each takes the name under which an installed plugin offers something, and raises `AssertionError`
with the rule that it breaks. Those that build torch modules need the `train` extra.
"""

from typing import TYPE_CHECKING, Any

from amtzoo.errors import needs_extra
from amtzoo.testing.data import check_dataset, check_evaluator
from amtzoo.testing.models import check_adapter, check_model, check_plugin, check_transcriber
from amtzoo.testing.sounds import SCALE, tones

if TYPE_CHECKING:
    from amtzoo.testing.modules import check_frontend, check_importer, check_recipe, check_trainer

__all__ = [
    "SCALE",
    "check_adapter",
    "check_dataset",
    "check_evaluator",
    "check_frontend",
    "check_importer",
    "check_model",
    "check_plugin",
    "check_recipe",
    "check_trainer",
    "check_transcriber",
    "tones",
]


def __getattr__(name: str) -> Any:
    """The checks that import torch, so that the others do without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):
        from amtzoo.testing import modules
    return getattr(modules, name)
