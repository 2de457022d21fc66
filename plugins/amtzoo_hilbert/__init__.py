"""Learned analytic filterbanks (Cwitkowitz, Heydari and Duan 2022)."""

from pathlib import Path

from amtzoo import hookimpl

HERE = Path(__file__).parent


@hookimpl
def amtzoo_frontends() -> dict[str, str]:
    return {"hilbert": "amtzoo_hilbert.frontend:Hilbert"}


@hookimpl
def amtzoo_models() -> dict[str, Path]:
    return {folder.name: folder for folder in HERE.glob("models/*")}


@hookimpl
def amtzoo_recipes() -> dict[str, Path]:
    return {recipe.stem: recipe for recipe in HERE.glob("recipes/*.toml")}
