"""From what a user calls a model to the object that runs it."""

from functools import partial

from amtzoo import registry
from amtzoo.audio import Source
from amtzoo.errors import AmtzooError
from amtzoo.runtime.auto import AutoModel
from amtzoo.runtime.foreign import ForeignModel
from amtzoo.runtime.graph import Device, Graph
from amtzoo.runtime.model import Model
from amtzoo.runtime.note_model import NoteModel
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.recogniser import Recogniser
from amtzoo.runtime.workers import Workers
from amtzoo.store.catalogue import AUTO, DEFAULT_MODEL, ModelName, find_model
from amtzoo.store.folder import GRAPH
from amtzoo.transcription import Transcription


def load(
    model: ModelName = DEFAULT_MODEL, *, threads: int | None = None, device: Device = "cpu"
) -> Model:
    """Load a model by its name or its folder. By default it uses every core, up to eight."""
    workers = Workers(threads)
    if isinstance(model, str) and model in registry.adapters.names():
        _check_cpu(model, device)
        return ForeignModel(model, threads)
    open_model = partial(_open, workers, device)
    return AutoModel(open_model) if model == AUTO else open_model(model)


def transcribe(
    audio: Source,
    sample_rate: float | None = None,
    *,
    model: ModelName = DEFAULT_MODEL,
    options: Options = DEFAULTS,
) -> Transcription:
    """Load a model and transcribe one recording with it."""
    return load(model).transcribe(audio, sample_rate, options=options)


def _open(workers: Workers, device: Device, model: ModelName) -> Model:
    folder = find_model(model)
    if folder.config.task == "instrument":
        return Recogniser(folder.config, Graph(folder.read(GRAPH), device), workers)
    folder.require("transcriber")
    if engine := registry.transcribers.get(folder.config.transcriber.name).engine:
        _check_cpu(model, device)
        return NoteModel(folder.config, engine(folder), workers)
    return NoteModel(folder.config, Graph(folder.read(GRAPH), device), workers)


def _check_cpu(model: ModelName, device: Device) -> None:
    if device != "cpu":
        raise AmtzooError(f"{model} has no ONNX graph, so its device is cpu, not {device!r}")
