import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from typer import Argument, Option

from amtzoo import formats
from amtzoo.cli.terminal import complain, progress_bar
from amtzoo.errors import AmtzooError
from amtzoo.files import path_of
from amtzoo.formats.options import SaveOptions
from amtzoo.notes import Note, NoteStart, Pedal
from amtzoo.runtime.batch import Batch
from amtzoo.runtime.graph import Device
from amtzoo.runtime.loading import load
from amtzoo.runtime.model import Model
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.plan import Job
from amtzoo.store.catalogue import DEFAULT_MODEL

EVENTS = {NoteStart: "start", Note: "note", Pedal: "pedal"}


def transcribe(
    inputs: Annotated[
        list[str], Argument(help="Audio or video files, folders of them, or - for a pipe.")
    ],
    model: Annotated[
        str, Option("--model", "-m", help="A name, a folder or auto.")
    ] = DEFAULT_MODEL,
    format: Annotated[
        str, Option("--format", "-f", help="mid, tsv, csv, json, musicxml, png or wav.")
    ] = "mid",
    output_dir: Annotated[
        Path | None, Option("--output-dir", "-o", help="[default: beside each input]")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing files.")] = False,
    resume: Annotated[bool, Option("--resume", help="Keep them, and do the rest.")] = False,
    tempo: Annotated[float | None, Option(help="Quarters a minute. Moves bars, not notes.")] = None,
    metre: Annotated[str | None, Option(help="Such as 3/4 or 6/8.")] = None,
    upbeat: Annotated[float | None, Option(help="Quarters before the first bar line.")] = None,
    quantise: Annotated[bool, Option("--quantise", help="Move notes onto the beats.")] = False,
    reference: Annotated[Path | None, Option(help="Notes to colour a png against.")] = None,
    lowest: Annotated[int, Option(help="A MIDI number; 60 is middle C.")] = DEFAULTS.lowest,
    highest: Annotated[int, Option(help="Likewise.")] = DEFAULTS.highest,
    shortest: Annotated[float, Option(help="The shortest note, in seconds.")] = DEFAULTS.shortest,
    sensitivity: Annotated[float, Option(help="0 to 1; more finds more.")] = DEFAULTS.sensitivity,
    one_voice: Annotated[bool, Option("--one-voice", help="One note at a time.")] = False,
    bends: Annotated[bool, Option("--bends", help="Follow slides and vibrato.")] = False,
    start: Annotated[float, Option(help="Listen from this second.")] = DEFAULTS.start,
    end: Annotated[float, Option(help="And up to this one.", show_default=False)] = math.inf,
    tuning: Annotated[float, Option(help="The recording's A4, in Hz.")] = DEFAULTS.tuning,
    starts: Annotated[bool, Option("--starts", help="With -, print notes' starts too.")] = False,
    threads: Annotated[int | None, Option(min=1, help="[default: every core, up to 8]")] = None,
    device: Annotated[Device, Option()] = "cpu",
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Of a Dask cluster.")] = None,
) -> None:
    """Write the notes of each recording to <its stem>.<format>.

    Tempo and metre are found from the notes, unless they are given.
    The notes of a pipe are printed as they end, as JSON lines.
    """
    options = Options(
        lowest=lowest,
        highest=highest,
        shortest=shortest,
        sensitivity=sensitivity,
        one_voice=one_voice,
        bends=bends,
        start=start,
        end=end,
        tuning=tuning,
    )
    saving = SaveOptions(tempo, metre, upbeat, quantise)
    format = formats.suffix_of(format)
    if reference and (format != "png" or not path_of(inputs[0]) or inputs[1:]):
        raise AmtzooError("--reference takes --format png and one recording")
    if "-" in inputs:
        if saving != SaveOptions():
            raise AmtzooError("- prints notes as they end, before there are any beats to set")
        if len(inputs) > 1 or output_dir or scheduler or format not in ("mid", "json"):
            raise AmtzooError("- prints JSON lines: it takes no other input, format or destination")
        _print_live(load(model, threads=threads, device=device), options, starts)
        return
    if starts:
        raise AmtzooError("--starts goes with -, which reads a pipe")
    if overwrite and resume:
        raise AmtzooError("choose one of --overwrite and --resume")
    batch = Batch(
        model=model,
        options=options,
        format=format,
        output_dir=output_dir,
        existing="replace" if overwrite else "skip" if resume else "refuse",
        saving=replace(saving, reference=formats.read(reference) if reference else None),
        threads=threads,
        device=device,
        scheduler=scheduler,
    )
    _write_all(batch, inputs)


def _print_live(model: Model, options: Options, starts: bool) -> None:
    if sys.stdin.isatty():
        raise AmtzooError("- reads audio from a pipe, not from the keyboard")
    # A buffer would wait until it is full.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
        for event in model.follow(pipe, options=options):
            if starts or not isinstance(event, NoteStart):
                line = {"event": EVENTS[type(event)], **msgspec.to_builtins(event)}
                typer.echo(msgspec.json.encode(line))


def _write_all(batch: Batch, inputs: list[str]) -> None:
    ended: list[Job] = []

    def report(job: Job) -> None:
        ended.append(job)
        if job.notes is not None:
            choice = f" ({job.choice})" if job.choice else ""
            # Left to itself, echo would find its way around the progress bar.
            typer.echo(
                f"{typer.format_filename(job.target)}: {job.notes} notes{choice}", sys.stdout
            )

    try:
        with progress_bar(inputs[0] if len(inputs) == 1 else "Transcribing") as progress:
            batch.run(*inputs, report=report, progress=progress)
    finally:  # A run that was interrupted has its failures too.
        errors = sorted(job.error for job in ended if job.error)
        skipped = sum(job.skipped for job in ended)
        for error in errors:
            complain(error)
        if len(ended) > 1 or skipped:
            written = len(ended) - skipped - len(errors)
            complain(f"{written} written, {skipped} kept from before, {len(errors)} failed")
    if errors:
        raise typer.Exit(1)
