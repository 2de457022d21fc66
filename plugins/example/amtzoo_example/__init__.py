"""One plugin of each kind. Every amtzoo command imports this module, so it is kept light."""

from amtzoo import hookimpl
from amtzoo.registry.bundled import bundled_models, bundled_recipes
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

amtzoo_models = bundled_models(__file__)
amtzoo_recipes = bundled_recipes(__file__)

comb = Transcriber(network="amtzoo_example.network:Comb", decoder=NoteDecoder)


@hookimpl
def amtzoo_frontends() -> dict[str, str]:
    return {"semitones": "amtzoo_example.frontend:Semitones"}


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {"comb": "amtzoo_example:comb"}


@hookimpl
def amtzoo_trainers() -> dict[str, str]:
    return {"steady": "amtzoo_example.trainer:Steady"}


@hookimpl
def amtzoo_evaluators() -> dict[str, str]:
    return {"pitch-class": "amtzoo_example.evaluator:pitch_class"}


@hookimpl
def amtzoo_datasets() -> dict[str, str]:
    return {"takes": "amtzoo_example.dataset:layout"}


@hookimpl
def amtzoo_importers() -> dict[str, str]:
    return {"sequential": "amtzoo_example.importer:import_sequential"}


@hookimpl
def amtzoo_adapters() -> dict[str, str]:
    return {"librosa-yin": "amtzoo_example.adapter:adapter"}
