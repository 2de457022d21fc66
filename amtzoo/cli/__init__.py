"""The command line: one thin module for each command."""

import atexit
import gc
import logging
import os
from importlib.metadata import version
from typing import Annotated

import typer

from amtzoo.cli.evaluate import evaluate
from amtzoo.cli.export import export
from amtzoo.cli.finetune import finetune
from amtzoo.cli.identify import identify
from amtzoo.cli.import_ import import_
from amtzoo.cli.models import info, list_models
from amtzoo.cli.new_plugin import new_plugin
from amtzoo.cli.plugins import plugins
from amtzoo.cli.publish import publish
from amtzoo.cli.render import render
from amtzoo.cli.terminal import plain_errors
from amtzoo.cli.train import train
from amtzoo.cli.transcribe import transcribe

app = typer.Typer(
    help="Turn recordings into notes, and train the models that do it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(transcribe)
app.command()(identify)
app.command("list")(list_models)
app.command()(info)
app.command()(plugins)
app.command()(new_plugin)
app.command()(evaluate)
app.command()(train)
app.command()(finetune)
app.command()(render)
app.command()(export)
app.command("import")(import_)
app.command()(publish)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"amtzoo {version('amtzoo')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    logging.basicConfig(format="%(name)s: %(message)s")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # The Hub's client logs every retry.
    atexit.register(gc.freeze)  # The last search for cycles takes a tenth of a short run.
    with plain_errors():
        app(prog_name="amtzoo")
