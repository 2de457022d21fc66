from collections.abc import Iterator
from typing import Annotated

import typer

from amtzoo import registry
from amtzoo.cli.terminal import complain, print_table, printable
from amtzoo.errors import AmtzooError
from amtzoo.store import catalogue
from amtzoo.store.card import render_card
from amtzoo.store.config import Config
from amtzoo.store.folder import ModelFolder


def list_models() -> None:
    """List the models, with what helps to choose one."""
    header = ["model", "size", "x real time", "note F1 (%)", "instruments"]
    print_table(header, [*map(_row, catalogue.list_models()), *_adapter_rows()])


def info(
    model: Annotated[str, typer.Argument(help="A name, a folder or hf:owner/repo.")],
) -> None:
    """Print a model's card."""
    if model in registry.adapters.names():
        adapter = registry.adapters.get(model)
        typer.echo(f"# {model}\n\n{adapter.summary}\n\nTo install it: {adapter.install}")
        return
    folder = catalogue.find_model(model)
    address = model if folder.origin else None
    _, _, card = render_card(folder.config, address).partition("\n---\n")
    typer.echo("\n".join(map(printable, card.strip().split("\n"))))


def _row(model: ModelFolder | catalogue.Pin) -> list[str]:
    if not (config := model.config):
        return [model.name, "", "", "", f"see its card: {model.address}"]
    speed = config.speed.get("real_time")
    cells = [
        model.name,
        f"{model.size / 1e6:.1f} MB" if model.size else "",
        f"{speed:,.0f}" if speed else "",
        _scores(config),
        config.about.instruments,
    ]
    return list(map(printable, cells))


def _adapter_rows() -> Iterator[list[str]]:
    """Other projects' systems, where they are installed."""
    for name in registry.adapters.names():
        try:
            if (adapter := registry.adapters.get(name)).installed:
                yield [name, "", "", "", f"{adapter.instruments} (another project's system)"]
        except AmtzooError as error:
            complain(f"adapter {name} was skipped: {error}")


def _scores(config: Config) -> str:
    """By dataset, since a mean over different recordings would not compare two models."""
    if config.task != "notes":
        return ""
    return ", ".join(
        f"{dataset} {row['note']:.0f}" if "note" in row else f"{name} {row[name]:.0f}"
        for dataset, row in config.scores.items()
        for name in list(row)[:1]
    )
