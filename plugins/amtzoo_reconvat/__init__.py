"""ReconVAT (Cheuk, Herremans and Su 2021), and its multi-instrument U-net baseline."""

from amtzoo import hookimpl
from amtzoo.registry.bundled import bundled_models, bundled_recipes
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

amtzoo_models = bundled_models(__file__)
amtzoo_recipes = bundled_recipes(__file__)

reconvat = Transcriber("amtzoo_reconvat.network:AttentiveUNet", NoteDecoder)
baseline = Transcriber("amtzoo_reconvat.multi_unet:MultiUNet", NoteDecoder)


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {"reconvat": "amtzoo_reconvat:reconvat", "multi-unet": "amtzoo_reconvat:baseline"}


@hookimpl
def amtzoo_trainers() -> dict[str, str]:
    return {"vat": "amtzoo_reconvat.vat:VAT", "reconvat": "amtzoo_reconvat.reconstruction:ReconVAT"}


@hookimpl
def amtzoo_importers() -> dict[str, str]:
    return {"reconvat": "amtzoo_reconvat.importer:import_reconvat"}
