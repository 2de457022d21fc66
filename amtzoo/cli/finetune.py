from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from amtzoo.cli.terminal import print_table
from amtzoo.cli.train import training_progress
from amtzoo.errors import needs_extra


def finetune(
    model: Annotated[str, Argument(help="A name or a folder.")],
    data: Annotated[Path, Argument(help="Recordings with labels beside them, or a known dataset.")],
    unlabelled: Annotated[Path | None, Option(help="More recordings, without labels.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="[default: runs/MODEL-finetuned]")
    ] = None,
    layout: Annotated[str | None, Option(help="[default: recognised from the folder]")] = None,
    split: Annotated[str | None, Option(help="Or all. [default: a known dataset's train]")] = None,
    only: Annotated[list[str] | None, Option(help="A pattern for names. Repeatable.")] = None,
    steps: Annotated[int, Option(min=1, help="Raise it to carry a run on.")] = 300,
    learning_rate: float = 4e-4,
) -> None:
    """Adapt a model to your recordings, or resume doing so."""
    with needs_extra("train"):
        from amtzoo.training import finetune as tuning
    with training_progress("fine-tuning") as report:
        outcome = tuning.finetune(
            model,
            data,
            output,
            unlabelled=unlabelled,
            layout=layout,
            split=split,
            only=only or ["*"],
            steps=steps,
            learning_rate=learning_rate,
            report=report,
        )
    if not outcome:
        return
    training, thresholds, test = outcome.division
    names = ", ".join(typer.format_filename(piece.name) for piece in test.pieces)
    typer.echo(f"trained on {training}, and chose thresholds on {thresholds}")
    typer.echo(f"scored on {test}: {names}")
    if not training.is_whole:
        typer.echo("all come from one piece, so expect less of a gain on others")
    rows = (
        [label, *(f"{f1:.1f}" for f1 in scores.values()), "kept" * (label == outcome.kept)]
        for label, scores in outcome.scores.items()
    )
    print_table(["F1", *outcome.before, ""], rows)
    if outcome.kept != tuning.TRAINED:
        typer.echo("training did not help, so the original weights were kept")
    typer.echo(f"the model is in {outcome.folder.path}")
