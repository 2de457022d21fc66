"""Overtone: the project's own network, and the default model."""

from pathlib import Path

from amtzoo import hookimpl
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

HERE = Path(__file__).parent

overtone = Transcriber("amtzoo_overtone.network:Overtone", NoteDecoder)


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {"overtone": "amtzoo_overtone:overtone"}


@hookimpl
def amtzoo_frontends() -> dict[str, str]:
    return {"harmonic": "amtzoo_overtone.frontend:Harmonic"}


@hookimpl
def amtzoo_models() -> dict[str, Path]:
    return {folder.name: folder for folder in HERE.glob("models/*")}


@hookimpl
def amtzoo_recipes() -> dict[str, Path]:
    return {recipe.stem: recipe for recipe in HERE.glob("recipes/*.toml")}
