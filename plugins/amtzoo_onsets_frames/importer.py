"""Reading a state dict in the key layout of Kim's PyTorch port."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace
from torch import Tensor

from amtzoo.errors import ModelError
from amtzoo.store.config import About, Component
from amtzoo.training.assembly import TorchModel

THEIR_NAMES = {
    "events.onset": "onset_stack",
    "events.offset": "offset_stack",
    "activation": "frame_stack",
    "frame": "combined_stack",
    "velocity": "velocity_stack",
}
FIRST_LAYER = "onset_stack.0.cnn.0.weight"


def import_kim(checkpoint: Mapping[str, Any]) -> TorchModel | None:
    """The network at the checkpoint's own width, with the heads that it has."""
    if not isinstance(first := checkpoint.get(FIRST_LAYER), Tensor):
        return None
    stacks = {key.partition(".")[0] for key in checkpoint}
    heads = {head: f"{head}_stack" in stacks for head in ("offset", "velocity")}
    model = TorchModel.build(
        "onsets-frames",
        Component("mel", {"scale": "log-magnitude"}),
        Component("onsets-frames", {"width": len(first), **heads}),
    )
    weights = {}
    for name in model.system.network.state_dict():
        head = next(ours for ours in THEIR_NAMES if name.startswith(ours))
        key = THEIR_NAMES[head] + name.removeprefix(head)
        if key not in checkpoint:
            raise ModelError(f"the Onsets and Frames checkpoint has no weights under {key}")
        weights[f"network.{name}"] = checkpoint[key]
    model.load_weights(weights)
    about = About(method="Onsets and Frames (Hawthorne et al. 2018, 2019), in Kim's port.")
    return TorchModel(model.system, replace(model.config, about=about))
