"""What most recipes need: the mel frontend, supervised training, evaluators and datasets."""

from amtzoo import hookimpl


@hookimpl
def amtzoo_frontends() -> dict[str, str]:
    return {"mel": "amtzoo_standard.mel:Mel"}


@hookimpl
def amtzoo_trainers() -> dict[str, str]:
    return {"supervised": "amtzoo_standard.supervised:Supervised"}


@hookimpl
def amtzoo_evaluators() -> dict[str, str]:
    return {
        "frame": "amtzoo_standard.evaluators:frame",
        "note": "amtzoo_standard.evaluators:note",
        "note-offset": "amtzoo_standard.evaluators:note_offset",
        "note-offset-velocity": "amtzoo_standard.evaluators:note_offset_velocity",
        "pedal": "amtzoo_standard.evaluators:pedal",
        "pedal-frame": "amtzoo_standard.evaluators:pedal_frame",
        "velocity-error": "amtzoo_standard.evaluators:velocity_error",
        "velocity-error-fitted": "amtzoo_standard.evaluators:velocity_error_fitted",
    }


@hookimpl
def amtzoo_datasets() -> dict[str, str]:
    layouts = ("folder", "guitarset", "maestro", "maps", "musicnet", "urmp")
    return {name: f"amtzoo_standard.datasets.{name}:layout" for name in layouts}
