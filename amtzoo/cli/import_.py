from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from amtzoo.cli.train import announce
from amtzoo.errors import needs_extra


def import_(
    checkpoint: Annotated[Path, Argument(help="A PyTorch file in its authors' layout.")],
    output: Annotated[Path, Option("--output", "-o", help="A new or empty folder.")],
) -> None:
    """Make a model from a published checkpoint. Only its weights are read."""
    with needs_extra("train"):
        from amtzoo.training.importing import import_checkpoint
    announce(import_checkpoint(checkpoint, output))
