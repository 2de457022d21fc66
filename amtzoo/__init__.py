"""Music transcription: `amtzoo.load().transcribe("take.m4a").save("take.mid")`."""

from amtzoo.errors import AmtzooError
from amtzoo.formats.options import SaveOptions
from amtzoo.notes import Note, NoteStart, Pedal
from amtzoo.registry import hookimpl
from amtzoo.runtime.batch import Batch
from amtzoo.runtime.loading import load, transcribe
from amtzoo.runtime.model import Guess, Model
from amtzoo.runtime.options import Options
from amtzoo.store.catalogue import list_models
from amtzoo.store.publishing import publish
from amtzoo.transcription import Transcription

__all__ = [
    "AmtzooError",
    "Batch",
    "Guess",
    "Model",
    "Note",
    "NoteStart",
    "Options",
    "Pedal",
    "SaveOptions",
    "Transcription",
    "hookimpl",
    "list_models",
    "load",
    "publish",
    "transcribe",
]
