"""GRU against Transformer on each subtask: python -m amtzoo_highres.experiment.

A warm start trains the encoder. It is then frozen, and two runs of equal steps train fresh
branches on it: all GRUs, and all Transformers. No gradient passes between note branches, so the
pair compares all four subtasks.
"""

from collections.abc import Mapping
from pathlib import Path

from amtzoo.cli.experiment import Folders, run_experiment
from amtzoo.cli.terminal import print_table
from amtzoo.training.recipe import Recipe, read_recipe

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


def table(folders: Folders) -> list[list[str]]:
    """A row for each dataset and measure, with a figure for each kind."""
    scores = [folders[f"highres-{kind}"].config.scores for kind in KINDS]
    return [
        [data, branch, name, *(f"{s[data][name]:.2f}" if name in s[data] else "" for s in scores)]
        for data in scores[0]
        for branch, evaluators in SUBTASKS.items()
        for name in evaluators
    ]


def show(folders: Folders, work: Path) -> None:
    """Compare GRU and Transformer branches at equal steps. Figures are in percent."""
    print_table(["data", "branch", "measure", *KINDS], table(folders))


if __name__ == "__main__":
    run_experiment(recipes, show, STEPS)
