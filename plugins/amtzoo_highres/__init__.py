"""High-resolution piano transcription (Kong et al. 2021; Ou et al. 2022)."""

from amtzoo import hookimpl
from amtzoo.registry.bundled import bundled_models, bundled_recipes
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

amtzoo_models = bundled_models(__file__)
amtzoo_recipes = bundled_recipes(__file__)

highres = Transcriber("amtzoo_highres.network:HighRes", NoteDecoder)


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {"highres": "amtzoo_highres:highres"}


@hookimpl
def amtzoo_importers() -> dict[str, str]:
    return {"kong": "amtzoo_highres.importer:import_kong"}
