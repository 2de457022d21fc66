from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from amtzoo.cli.terminal import complain, progress_bar
from amtzoo.errors import AmtzooError, DataError
from amtzoo.formats import format_named
from amtzoo.runtime.model import load
from amtzoo.store.catalogue import DEFAULT_MODEL


def transcribe(
    inputs: Annotated[list[Path], Argument(help="Audio or video files.", readable=False)],
    model: Annotated[str, Option("--model", "-m", help="A name or a folder.")] = DEFAULT_MODEL,
    format: Annotated[str, Option("--format", "-f", help="mid, tsv, csv or json.")] = "mid",
    output_dir: Annotated[
        Path | None, Option("--output-dir", "-o", help="[default: beside each input]")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing files.")] = False,
    threads: Annotated[int | None, Option(min=1, help="[default: every core, up to 8]")] = None,
) -> None:
    """Write the notes of each recording to <its stem>.<format>."""
    format_named(format)
    loaded = load(model, threads=threads)
    written: dict[str, Path] = {}
    inputs = list(dict.fromkeys(inputs))
    for source in inputs:
        target = (output_dir or source.parent) / f"{source.stem}.{format.lower().lstrip('.')}"
        # Some file systems ignore letter case, where Take.mid would replace take.mid.
        key = str(target.resolve()).casefold()
        try:
            if key in written:
                raise DataError(f"{source} was skipped: {target} is the output of {written[key]}")
            if target.exists() and not overwrite:
                raise DataError(f"{source} was skipped: {target} exists; --overwrite replaces it")
            with progress_bar(source.name) as progress:
                result = loaded.transcribe(source, progress=progress)
            result.save(target)
        except AmtzooError as error:
            complain(error)
        else:
            written[key] = source
            typer.echo(f"{typer.format_filename(target)}: {len(result.notes)} notes")
    if len(written) < len(inputs):
        raise typer.Exit(1)
