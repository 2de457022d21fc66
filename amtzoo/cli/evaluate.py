import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from amtzoo import evaluation, registry
from amtzoo.cli.terminal import complain, print_table, progress_bar
from amtzoo.datasets import WHOLE, find_pieces, usual_split
from amtzoo.registry.protocols import Measure, Score
from amtzoo.runtime.loading import load


def evaluate(
    model: Annotated[str, Argument(help="A name or a folder.")],
    data: Annotated[Path, Argument(help="Recordings with MIDI or TSV labels, or a known dataset.")],
    layout: Annotated[str | None, Option(help="[default: recognised from the folder]")] = None,
    split: Annotated[str | None, Option(help="Or all. [default: a known dataset's test]")] = None,
    evaluator: Annotated[list[str] | None, Option(help="Repeatable. [default: all]")] = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Score a model on labelled recordings, in percent."""
    for name in evaluator or ():
        registry.evaluators.get(name)  # A wrong name should not have to wait for a transcription.
    if not split and (split := usual_split(data, layout, "test")):
        complain(f"scoring the split {split}; --split {WHOLE} takes every piece")
    pieces = find_pieces(data, layout, split)
    with progress_bar("scoring") as progress:
        report = evaluation.evaluate(load(model), pieces, evaluator, progress)
    if as_json:
        by_piece = {name: _percent(scores) for name, scores in report.pieces.items()}
        typer.echo(json.dumps({"mean": _percent(report.mean), "pieces": by_piece}, indent=2))
        return
    names = list(report.mean)
    rows = (
        [piece, *(_cell(scores.get(name)) for name in names)]
        for piece, scores in [*report.pieces.items(), ("mean", report.mean)]
    )
    fields = (
        "    P     R    F1" if isinstance(m, Score) else "error" for m in report.mean.values()
    )
    print_table(["", *names], [["piece", *fields], *rows])


def _cell(score: Measure | None) -> str:
    return " ".join(f"{100 * value:5.1f}" for value in score or ())


def _percent(scores: Mapping[str, Measure]) -> dict[str, dict[str, float]]:
    return {
        name: {field: round(100 * value, 2) for field, value in score._asdict().items()}
        for name, score in scores.items()
    }
