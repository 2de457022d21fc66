"""Semi-supervised instrument recognition (Diment, Heittola and Virtanen 2013)."""

from amtzoo import hookimpl
from amtzoo.registry.bundled import bundled_models, bundled_recipes

amtzoo_models = bundled_models(__file__)
amtzoo_recipes = bundled_recipes(__file__)


@hookimpl
def amtzoo_trainers() -> dict[str, str]:
    return {"em-ssl": "amtzoo_emssl.trainer:SemiSupervisedEM"}
