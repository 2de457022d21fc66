"""Reading the comb's layers as a notebook would save them: {"comb": layers.state_dict()}."""

from collections.abc import Mapping
from typing import Any

from amtzoo.store.config import Component
from amtzoo.training.assembly import TorchModel


def import_sequential(checkpoint: Mapping[str, Any]) -> TorchModel | None:
    layers = checkpoint.get("comb")
    if not (isinstance(layers, Mapping) and "0.weight" in layers):
        return None
    network = Component("comb", {"width": len(layers["0.weight"])})
    model = TorchModel.build("comb", Component("semitones"), network)
    model.load_weights({f"network.layers.{name}": each for name, each in layers.items()})
    return model
