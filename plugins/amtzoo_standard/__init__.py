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
    }


@hookimpl
def amtzoo_datasets() -> dict[str, str]:
    return {"folder": "amtzoo_standard.datasets.folder:layout"}
