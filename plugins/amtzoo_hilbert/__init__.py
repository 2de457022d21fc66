"""Learned analytic filterbanks (Cwitkowitz, Heydari and Duan 2022)."""

from amtzoo import hookimpl
from amtzoo.registry.bundled import bundled_models, bundled_recipes

amtzoo_models = bundled_models(__file__)
amtzoo_recipes = bundled_recipes(__file__)


@hookimpl
def amtzoo_frontends() -> dict[str, str]:
    return {"hilbert": "amtzoo_hilbert.frontend:Hilbert"}
