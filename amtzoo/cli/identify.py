import json
import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from amtzoo.audio import audio_files
from amtzoo.cli.terminal import complain, printable, progress_bar
from amtzoo.errors import AudioError
from amtzoo.runtime.loading import load
from amtzoo.runtime.model import Guess
from amtzoo.store.catalogue import DEFAULT_RECOGNISER


def identify(
    inputs: Annotated[list[Path], Argument(help="Audio or video files, or folders of them.")],
    model: Annotated[str, Option("--model", "-m", help="A name or a folder.")] = DEFAULT_RECOGNISER,
    top: Annotated[int, Option(min=1, help="How many instruments to name.")] = 3,
    as_json: Annotated[bool, Option("--json", help="Print JSON lines.")] = False,
    threads: Annotated[int | None, Option(min=1, help="[default: every core, up to 8]")] = None,
) -> None:
    """Name the instrument of each recording, the likeliest first."""
    recogniser, failed = load(model, threads=threads), False
    for path in list(_recordings(inputs)):
        name = typer.format_filename(path)
        try:
            with progress_bar(name) as progress:
                guesses = recogniser.identify(path, progress=progress)[:top]
        except AudioError as error:
            complain(error)
            failed = True
            continue
        record = {"file": name, "instruments": list(map(asdict, guesses))}
        typer.echo(json.dumps(record) if as_json else printable(f"{name}: {_ranking(guesses)}"))
    if failed:
        raise typer.Exit(1)


def _recordings(inputs: list[Path]) -> Iterator[Path]:
    for path in inputs:
        is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises on too long a name.
        if not (found := audio_files(path) if is_folder else [path]):
            raise AudioError(f"{path} holds no recordings")
        yield from found


def _ranking(guesses: list[Guess]) -> str:
    return ", ".join(f"{guess.name} {guess.share:.0%}" for guess in guesses) or "silence"
