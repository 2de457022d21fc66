"""The command line of a paper's experiment: python -m amtzoo_<plugin>.experiment."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated

from typer import Option

from amtzoo.cli.terminal import run_command
from amtzoo.cli.train import training_progress
from amtzoo.errors import needs_extra
from amtzoo.store.folder import ModelFolder
from amtzoo.training.recipe import Recipe

Folders = Mapping[str, ModelFolder]
"""The finished runs, by the names of their recipes."""


def run_experiment(
    recipes: Callable[[Path, Path, int], list[Recipe]],
    show: Callable[[Folders, Path], None],
    default_steps: int,
) -> None:
    """Train `recipes(data, work, steps)`, and then `show(folders, work)`.

    The docstring of `show` is the command's help.
    """

    def experiment(
        data: Annotated[Path, Option(help="The material of docs/data.md.")],
        work: Annotated[Path, Option(help="Where the runs are kept, and resumed from.")],
        steps: Annotated[int, Option(min=1, help="For each run.")] = default_steps,
    ) -> None:
        with needs_extra("train"):
            from amtzoo.training.runs import train_all
        with training_progress("experiment") as report:
            folders = train_all(recipes(data, work, steps), work, report)
        show(folders, work)

    experiment.__doc__ = show.__doc__
    run_command(experiment)
