"""Reading a checkpoint in the key layout of ReconVAT's authors."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace
from torch import Tensor

from amtzoo.errors import ModelError
from amtzoo.store.config import About, Component
from amtzoo.training.assembly import TorchModel
from amtzoo_reconvat.grid import LEVELS

ENCODER, DECODER = "Unet1_encoder", "Unet1_decoder"
DOWN = {
    "body.0": "conv1",
    "body.1": "bn1",
    "body.3": "conv2",
    "body.4": "bn2",
    "shortcut": "skip",
    "halve": "ds",
}
UP = {"twice": "us", "body.0": "conv2d", "body.1": "bn2d", "body.3": "conv1d", "body.4": "bn1d"}
ATTENTION = {".query": ".W_q", ".key": ".W_k", ".value": ".W_v", "": ""}


def import_reconvat(checkpoint: Mapping[str, Any]) -> TorchModel | None:
    """The transcriber, with or without onsets. The reconstructor is left behind."""
    if not any(key.startswith(f"transcriber.{ENCODER}.") for key in checkpoint):
        return None
    onsets = "transcriber.linear_onset.weight" in checkpoint
    model = TorchModel.build(
        "reconvat", Component("mel"), Component("reconvat", {"onsets": onsets})
    )
    modules, weights = _their_modules(onsets), {}
    for name, ours in model.system.network.state_dict().items():
        module, _, leaf = name.rpartition(".")
        key = f"transcriber.{modules[module]}.{'rel' if leaf == 'offsets' else leaf}"
        theirs = checkpoint.get(key)
        if not isinstance(theirs, Tensor):
            raise ModelError(f"the ReconVAT checkpoint has no weights under {key}")
        if leaf == "offsets":
            theirs = theirs.squeeze(0)
        elif theirs.ndim == 4 and key.endswith(("conv2d.weight", "conv1d.weight")):
            # At stride 1, their transposed convolution is a plain one with a mirrored kernel.
            theirs = theirs.transpose(0, 1).flip(2, 3)
        if theirs.shape != ours.shape:
            raise ModelError(f"{key} does not have the size of ReconVAT on 229 mel bands")
        weights[f"network.{name}"] = theirs
    model.load_weights(weights)
    about = About(method="ReconVAT (Cheuk, Herremans and Su 2021).")
    return TorchModel(model.system, replace(model.config, about=about))


def _their_modules(onsets: bool) -> dict[str, str]:
    """The authors' name for each module. They count decoder blocks and skips from the bottom."""
    attention = "combine_stack.attention" if onsets else "lstm1"
    names = {f"attention{ours}": attention + theirs for ours, theirs in ATTENTION.items()}
    names |= {"onset": "linear_onset", "feature": "linear_feature"}
    names["frame"] = "combine_stack.linear" if onsets else "linear1"
    for level in range(LEVELS):
        down, up = f"{ENCODER}.block{level + 1}", f"{DECODER}.d_block{LEVELS - level}"
        names |= {f"unet.down.{level}.{ours}": f"{down}.{theirs}" for ours, theirs in DOWN.items()}
        names |= {f"unet.up.{level}.{ours}": f"{up}.{theirs}" for ours, theirs in UP.items()}
    for level in range(LEVELS - 1):
        names[f"unet.skips.{level}"] = f"{ENCODER}.conv{LEVELS - 1 - level}"
    return names
