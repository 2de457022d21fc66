"""GRU against Transformer on each subtask: python -m amtzoo_highres.experiment.

A warm start trains the encoder. It is then frozen, and two runs of equal steps train fresh
branches on it: all GRUs, and all Transformers. No gradient passes between note branches, so the
pair compares all four subtasks.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from amtzoo.cli.terminal import plain_errors, print_table
from amtzoo.cli.train import training_progress
from amtzoo.store.folder import ModelFolder
from amtzoo.training.recipe import Recipe, read_recipe
from amtzoo.training.runs import train_all

WARM_START = "highres-warm-start"
KINDS = ("gru", "transformer")
STEPS = 900
SUBTASKS = {
    "onset": ("note",),
    "offset": ("note-offset",),
    "frame": ("frame",),
    "velocity": ("velocity-error", "velocity-error-fitted"),
}
"""The evaluators that each branch answers for."""


def recipes(data: Path, work: Path, steps: int = STEPS) -> list[Recipe]:
    """The warm start, which is half as long again, and then a run for each kind."""

    def variant(name: str, steps: int, changes: Mapping[str, object]) -> Recipe:
        fixed = {"name": name, "schedule": {"steps": steps}, "about": {}, "data.batch": 32}
        return read_recipe("highres-piano", data, {**fixed, **changes})

    on_the_encoder = {
        "start_from": str(work / WARM_START),
        "frozen": ["network.encoders.*"],
        "fresh": ["network.branches.*", "network.refiners.*"],
    }
    runs = (
        variant(
            f"highres-{kind}", steps, on_the_encoder | {f"transcriber.{b}": kind for b in SUBTASKS}
        )
        for kind in KINDS
    )
    return [variant(WARM_START, steps * 3 // 2, {}), *runs]


def compare(folders: Mapping[str, ModelFolder]) -> list[list[str]]:
    """A row for each dataset and measure, with a figure for each kind."""
    scores = [folders[f"highres-{kind}"].config.scores for kind in KINDS]
    return [
        [data, branch, name, *(f"{s[data][name]:.2f}" if name in s[data] else "" for s in scores)]
        for data in scores[0]
        for branch, evaluators in SUBTASKS.items()
        for name in evaluators
    ]


def main(
    data: Annotated[Path, Option(help="The material of docs/data.md.")],
    work: Annotated[Path, Option(help="Where the runs are kept, and resumed from.")],
    steps: Annotated[int, Option(min=1, help="For each kind.")] = STEPS,
) -> None:
    """Compare GRU and Transformer branches at equal steps. Figures are in percent."""
    with training_progress("experiment") as report:
        folders = train_all(recipes(data, work, steps), work, report)
    print_table(["data", "branch", "measure", *KINDS], compare(folders))


if __name__ == "__main__":
    with plain_errors():
        typer.run(main)
