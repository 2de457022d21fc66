"""High-resolution piano transcription (Kong et al. 2021; Ou et al. 2022)."""

from pathlib import Path

from amtzoo import hookimpl
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

HERE = Path(__file__).parent

highres = Transcriber("amtzoo_highres.network:HighRes", NoteDecoder)


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {"highres": "amtzoo_highres:highres"}


@hookimpl
def amtzoo_importers() -> dict[str, str]:
    return {"kong": "amtzoo_highres.importer:import_kong"}


@hookimpl
def amtzoo_models() -> dict[str, Path]:
    return {folder.name: folder for folder in HERE.glob("models/*")}


@hookimpl
def amtzoo_recipes() -> dict[str, Path]:
    return {recipe.stem: recipe for recipe in HERE.glob("recipes/*.toml")}
