"""Building what a recipe names, with its settings checked."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from amtzoo.store.config import Component

T = TypeVar("T")


def build_component(
    factory: Callable[..., T], component: Component, *inputs: Any
) -> tuple[T, Component]:
    """Call `factory`, checking the settings against its keyword-only parameters."""
    fields = [
        (p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default)
        for p in inspect.signature(factory, eval_str=True).parameters.values()
        if p.kind is p.KEYWORD_ONLY
    ]
    schema = msgspec.defstruct("Settings", fields, kw_only=True, forbid_unknown_fields=True)
    settings = msgspec.structs.asdict(component.settings_as(schema))
    as_json = msgspec.json.decode(msgspec.json.encode(settings))
    return factory(*inputs, **settings), Component(component.name, as_json)
