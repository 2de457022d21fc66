"""Onsets and Frames (Hawthorne et al. 2018, 2019)."""

from pathlib import Path

from amtzoo import hookimpl
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

HERE = Path(__file__).parent

onsets_frames = Transcriber("amtzoo_onsets_frames.network:OnsetsAndFrames", NoteDecoder)


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {"onsets-frames": "amtzoo_onsets_frames:onsets_frames"}


@hookimpl
def amtzoo_importers() -> dict[str, str]:
    return {"onsets-frames": "amtzoo_onsets_frames.importer:import_kim"}


@hookimpl
def amtzoo_models() -> dict[str, Path]:
    return {folder.name: folder for folder in HERE.glob("models/*")}


@hookimpl
def amtzoo_recipes() -> dict[str, Path]:
    return {recipe.stem: recipe for recipe in HERE.glob("recipes/*.toml")}
