"""Overtone: the project's own network, and the default model."""

from amtzoo import hookimpl
from amtzoo.registry.bundled import bundled_models, bundled_recipes
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

amtzoo_models = bundled_models(__file__)
amtzoo_recipes = bundled_recipes(__file__)

overtone = Transcriber("amtzoo_overtone.network:Overtone", NoteDecoder)


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {"overtone": "amtzoo_overtone:overtone"}


@hookimpl
def amtzoo_frontends() -> dict[str, str]:
    return {"harmonic": "amtzoo_overtone.frontend:Harmonic"}
