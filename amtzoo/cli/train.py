import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from amtzoo.cli.terminal import print_table, progress_bar
from amtzoo.errors import TrainingError, needs_extra
from amtzoo.store.card import score_table
from amtzoo.store.folder import ModelFolder
from amtzoo.training.fitting import fit
from amtzoo.training.outputs import Report
from amtzoo.training.recipe import Recipe, read_recipe

RecipeName = Annotated[str, Argument(help="A TOML file, or the name of an installed recipe.")]
DataRoot = Annotated[Path | None, Option(help="Where the recipe's relative paths start.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change the recipe: schedule.minutes=5. Repeatable."),
]


def train(
    recipe: RecipeName,
    data: DataRoot = None,
    output: Annotated[Path | None, Option("--output", "-o", help="[default: runs/NAME]")] = None,
    changes: Changes = None,
) -> None:
    """Train a model from a recipe, or resume its run."""
    chosen = read_recipe(recipe, data, parse_changes(changes))
    run: Callable[[Recipe, Path, Report], ModelFolder | None] = fit
    if chosen.frontend:  # Without one there is no network, and so no need of torch.
        with needs_extra("train"):
            from amtzoo.training import runs
        run = runs.train
    with training_progress(chosen.name) as report:
        folder = run(chosen, output or Path("runs", chosen.name), report)
    if folder:
        announce(folder)


def parse_changes(changes: list[str] | None) -> dict[str, Any]:
    """Each value is TOML, or else a bare string."""
    parsed = {}
    for change in changes or ():
        key, equals, value = change.partition("=")
        if not equals:
            raise TrainingError(f"--set takes KEY=VALUE, not {change!r}")
        try:
            parsed[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            parsed[key] = value
    return parsed


@contextmanager
def training_progress(name: str) -> Iterator[Report]:
    """A bar, with a line for each validation and for every twentieth of the run."""
    twentieths = 0

    def report(done: float, step: int, metrics: Mapping[str, float]) -> None:
        nonlocal twentieths
        bar(done, 1)
        if int(20 * done) > twentieths or any(not key.startswith("loss/") for key in metrics):
            twentieths = int(20 * done)
            figures = ", ".join(f"{key} {value:.4g}" for key, value in metrics.items())
            print(f"{done:4.0%} step {step}: {figures}", file=sys.stderr)

    with progress_bar(name) as bar:
        yield report


def announce(folder: ModelFolder) -> None:
    """Print where a new model is, and how it scored."""
    if folder.config.scores:
        measure = "F1 or error (%)" if folder.config.task == "notes" else "% right"
        print_table(*score_table(folder.config, measure))
    typer.echo(f"wrote {folder.path}")
