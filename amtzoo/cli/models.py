from typing import Annotated

import typer

from amtzoo.cli.terminal import print_table
from amtzoo.store import catalogue
from amtzoo.store.card import render_card


def list_models() -> None:
    """List the installed models."""
    rows = (
        [model.name, f"{model.size / 1e6:.1f} MB", model.config.about.instruments]
        for model in catalogue.list_models()
    )
    print_table(["model", "size", "instruments"], rows)


def info(model: Annotated[str, typer.Argument(help="A name or a folder.")]) -> None:
    """Print a model's card."""
    _, _, card = render_card(catalogue.find_model(model).config).partition("\n---\n")
    typer.echo(card.strip())
