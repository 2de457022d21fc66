"""ReconVAT (Cheuk, Herremans and Su 2021), and its multi-instrument U-net baseline."""

from pathlib import Path

from amtzoo import hookimpl
from amtzoo.registry.protocols import Transcriber
from amtzoo.runtime.decoding import NoteDecoder

HERE = Path(__file__).parent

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


@hookimpl
def amtzoo_models() -> dict[str, Path]:
    return {folder.name: folder for folder in HERE.glob("models/*")}


@hookimpl
def amtzoo_recipes() -> dict[str, Path]:
    return {recipe.stem: recipe for recipe in HERE.glob("recipes/*.toml")}
