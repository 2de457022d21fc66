from typing import Annotated

import typer
from typer import Argument, Option

from amtzoo.cli.terminal import print_table
from amtzoo.store import publishing


def publish(
    model: Annotated[str, Argument(help="A folder or a name.")],
    repo: Annotated[str, Argument(help="owner/repo")],
    public: Annotated[bool, Option("--public", help="Let everyone see it.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check and list, but send nothing.")] = False,
) -> None:
    """Upload a model to the Hugging Face Hub. A new repository is private."""
    done = publishing.publish(model, repo, public=public, dry_run=dry_run)
    print_table(["file", "bytes"], ([name, f"{size:,}"] for name, size in done.files.items()))
    typer.echo(f"{'would be published as' if dry_run else 'published as'} {done.address}")
