"""The checkpoint of Kong et al., as their piano_transcription code saves it."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace
from torch import Tensor

from amtzoo.errors import ModelError
from amtzoo.store.config import About, Component
from amtzoo.training.assembly import TorchModel

MEL = Component("mel", {"scale": "decibels", "hop": 160})
FRAME_THRESHOLD = 0.1
"""That of the authors' inference package. Their paper has 0.3."""
ABOUT = About(
    instruments="piano",
    method="High-resolution regression of onsets and offsets, with the pedal (Kong et al. 2021).",
    limits="Notes end where their sound does, and not at the release of the key.",
)

BRANCHES = {
    "onset": ("note_model", "reg_onset_model"),
    "offset": ("note_model", "reg_offset_model"),
    "frame": ("note_model", "frame_model"),
    "velocity": ("note_model", "velocity_model"),
    "pedal": ("pedal_model", "reg_pedal_frame_model"),
    "pedal_onset": ("pedal_model", "reg_pedal_onset_model"),
    "pedal_offset": ("pedal_model", "reg_pedal_offset_model"),
}
REFINERS = {"onset": "reg_onset", "frame": "frame"}
BLOCKS = 4


def import_kong(checkpoint: Mapping[str, Any]) -> TorchModel | None:
    """The widths are read from the weights, so a narrower network in this layout loads too."""
    parts = checkpoint.get("model")
    if not (isinstance(parts, Mapping) and {"note_model", "pedal_model"} <= parts.keys()):
        return None
    try:
        weights = {
            f"network.{ours}.{key.removeprefix(f'{theirs}.')}": tensor
            for ours, part, theirs in _modules()
            for key, tensor in parts[part].items()
            if key.startswith(f"{theirs}.")
        }
        settings = _settings(weights)
    except (AttributeError, LookupError) as error:
        raise ModelError(f"the checkpoint of Kong et al. is not whole: {error}") from error
    model = TorchModel.build("kong", MEL, Component("highres", settings))
    model.load_weights(weights)
    thresholds = model.config.thresholds | {"frame": FRAME_THRESHOLD}
    return TorchModel(model.system, replace(model.config, thresholds=thresholds, about=ABOUT))


def _modules() -> Iterator[tuple[str, str, str]]:
    """Each module's name here, the authors' state dict that holds it, and its name there."""
    for name, (part, branch) in BRANCHES.items():
        yield f"encoders.{name}.bands", part, "bn0"
        for block in range(BLOCKS):
            yield f"encoders.{name}.blocks.{block}", part, f"{branch}.conv_block{block + 1}"
        yield f"encoders.{name}.project", part, f"{branch}.fc5"
        yield f"encoders.{name}.norm", part, f"{branch}.bn5"
        yield f"branches.{name}.sequence.gru", part, f"{branch}.gru"
        yield f"branches.{name}.linear", part, f"{branch}.fc"
    for name, refiner in REFINERS.items():
        yield f"refiners.{name}.sequence.gru", "note_model", f"{refiner}_gru"
        yield f"refiners.{name}.linear", "note_model", f"{refiner}_fc"


def _settings(weights: Mapping[str, Tensor]) -> dict[str, Any]:
    def size(name: str, axis: int) -> int:
        return weights[f"network.{name}"].shape[axis]

    return {
        "channels": [size(f"encoders.onset.blocks.{n}.conv1.weight", 0) for n in range(BLOCKS)],
        "embedding": size("encoders.onset.project.weight", 0),
        "hidden": size("branches.onset.sequence.gru.weight_hh_l0", 1),
        "refiner_hidden": size("refiners.onset.sequence.gru.weight_hh_l0", 1),
        "pedal_hidden": size("branches.pedal.sequence.gru.weight_hh_l0", 1),
    }
