"""Music transcription: `amtzoo.load().transcribe("take.m4a").save("take.mid")`."""

from amtzoo.errors import AmtzooError
from amtzoo.notes import Note, Pedal
from amtzoo.registry import hookimpl
from amtzoo.runtime.model import Model, load, transcribe
from amtzoo.store.catalogue import list_models
from amtzoo.store.publishing import publish
from amtzoo.transcription import Transcription

__all__ = [
    "AmtzooError",
    "Model",
    "Note",
    "Pedal",
    "Transcription",
    "hookimpl",
    "list_models",
    "load",
    "publish",
    "transcribe",
]
