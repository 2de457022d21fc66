from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from amtzoo.cli.terminal import progress_bar
from amtzoo.cli.train import Changes, DataRoot, RecipeName, parse_changes
from amtzoo.errors import needs_extra
from amtzoo.training.outputs import insist_unused
from amtzoo.training.recipe import read_recipe

SAMPLE_RATE = 16000


def render(
    recipe: RecipeName,
    output: Annotated[Path, Option("--output", "-o", help="A new or empty folder.")],
    pieces: Annotated[int, Option(min=1)] = 10,
    seconds: Annotated[float, Option(min=1, max=600, help="The length of each piece.")] = 30,
    seed: Annotated[int, Option(min=0)] = 0,
    data: DataRoot = None,
    changes: Changes = None,
) -> None:
    """Write labelled audio from a recipe's sampler."""
    chosen = read_recipe(recipe, data, parse_changes(changes))
    with needs_extra("train"):
        from amtzoo.training.rendering import render_pieces, write_piece
    insist_unused(output)
    with progress_bar("rendering") as progress:
        rendered = render_pieces(chosen.data, SAMPLE_RATE, pieces, seconds, seed)
        for number, (samples, labels) in enumerate(rendered, 1):
            write_piece(output / f"{number:04}", samples, labels, SAMPLE_RATE)
            progress(number, pieces)
    typer.echo(f"wrote {pieces} pieces to {output}")
