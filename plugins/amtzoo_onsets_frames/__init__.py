"""Onsets and Frames (Hawthorne et al. 2018, 2019)."""

from amtzoo import hookimpl
from amtzoo.registry.bundled import bundled_models, bundled_recipes
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

amtzoo_models = bundled_models(__file__)
amtzoo_recipes = bundled_recipes(__file__)

onsets_frames = Transcriber("amtzoo_onsets_frames.network:OnsetsAndFrames", NoteDecoder)


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {"onsets-frames": "amtzoo_onsets_frames:onsets_frames"}


@hookimpl
def amtzoo_importers() -> dict[str, str]:
    return {"onsets-frames": "amtzoo_onsets_frames.importer:import_kim"}
