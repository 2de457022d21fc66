from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from amtzoo.cli.train import announce
from amtzoo.errors import needs_extra


def export(
    source: Annotated[str, Argument(help="A run's folder, or a model's name or folder.")],
    output: Annotated[Path | None, Option("--output", "-o", help="[default: the run]")] = None,
) -> None:
    """Make a model from a checkpoint, apply edits to its config, or copy one in float32."""
    with needs_extra("train"):
        from amtzoo.training import runs
    announce(runs.export(source, output))
