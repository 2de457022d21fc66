"""Draw a model's learned filters: python -m amtzoo_hilbert.draw MODEL -o filters.png."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from amtzoo.cli.terminal import run_command
from amtzoo.errors import DataError, needs_extra
from amtzoo.files import atomically
from amtzoo.store.catalogue import find_model

SUFFIXES = (".png", ".svg", ".pdf")


def draw(
    model: Annotated[str, Argument(help="A name or a folder.")],
    output: Annotated[Path, Option("--output", "-o", help="PNG, SVG or PDF.")] = Path(
        "filters.png"
    ),
) -> None:
    """Draw the filters of a model with the hilbert frontend, in time and in frequency."""
    if output.suffix.lower() not in SUFFIXES:
        raise DataError(f"cannot draw into {output}: end its name in {', '.join(SUFFIXES)}")
    folder = find_model(model)
    with needs_extra("train,plot"):
        from amtzoo_hilbert.analysis import learned_kernels
        from amtzoo_hilbert.picture import draw_filters
    figure = draw_filters(learned_kernels(folder), folder.name)
    with atomically(output) as draft:
        figure.savefig(draft)
    typer.echo(f"wrote {output}")


if __name__ == "__main__":
    run_command(draw)
