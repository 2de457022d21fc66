"""Note templates of one piano: convolutive NMF (Wu et al. 2022) and attack/decay (Cheng et al.)."""

from amtzoo import hookimpl
from amtzoo.registry.bundled import bundled_models, bundled_recipes

amtzoo_models = bundled_models(__file__)
amtzoo_recipes = bundled_recipes(__file__)


@hookimpl
def amtzoo_transcribers() -> dict[str, str]:
    return {
        "cnmf": "amtzoo_nmf.engine:transcriber",
        "attack-decay": "amtzoo_nmf.engine:transcriber",
    }


@hookimpl
def amtzoo_trainers() -> dict[str, str]:
    return {"note-templates": "amtzoo_nmf.fitter:NoteTemplates"}
