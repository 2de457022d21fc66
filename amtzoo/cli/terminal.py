"""What the commands print. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer

from amtzoo.audio import Progress
from amtzoo.errors import AmtzooError


def complain(problem: object) -> None:
    typer.echo(f"amtzoo: {problem}", err=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with one line if the block fails in a way that a user can cause."""
    try:
        yield
    except AmtzooError as error:
        complain(error)
        raise SystemExit(1) from None


def run_command(command: Callable[..., None]) -> None:
    """Run a plugin's own command, as `python -m` does, in the manner of `amtzoo`."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(command)
    with plain_errors():
        app()


def printable(text: str) -> str:
    """A stranger's text may not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns, which are never cut short and survive a pipe."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        typer.secho("  ".join(cells).rstrip(), bold=number == 0)


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """A bar that is drawn only on a terminal, and leaves no trace."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import console, markup, progress

    terminal = console.Console(stderr=True)
    # Results that share the terminal must scroll above the bar, and not through it.
    shared = sys.stdout.isatty()
    with progress.Progress(console=terminal, transient=True, redirect_stdout=shared) as bar:
        task = bar.add_task(markup.escape(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
