"""How often a recogniser, and the model "auto", are right: python -m amtzoo_emssl.scoring."""

import csv
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument

from amtzoo.audio import stated_seconds
from amtzoo.cli.terminal import print_table, run_command
from amtzoo.errors import DataError
from amtzoo.registry.protocols import Piece
from amtzoo.runtime.auto import PIANO, is_solo_piano
from amtzoo.runtime.loading import load
from amtzoo.runtime.model import Model
from amtzoo.runtime.recogniser import Guess
from amtzoo.store.catalogue import DEFAULT_RECOGNISER
from amtzoo.training.recipe import Recorded
from amtzoo_emssl.material import Kind, class_of

Truths = Mapping[Path, set[str]]
"""The classes that play in each recording."""


def read_truths(source: Recorded, kinds: Mapping[str, Kind]) -> Truths:
    """By the `program` column of the .tsv beside each recording, or else by its subfolder."""
    return {piece.audio: _classes(piece, kinds) for piece in source.pieces()}


def accuracies(model: Model, truths: Truths) -> dict[str, float]:
    """In percent of the recordings of one instrument; nothing if there are none."""
    solos = [_marks(model.identify(path), each) for path, each in truths.items() if len(each) == 1]
    columns = zip(("family", "instrument"), zip(*solos, strict=True), strict=False)
    return {name: round(100 * sum(marks) / len(marks), 2) for name, marks in columns}


def score(
    folders: Annotated[list[Path], Argument(help="Recordings whose .tsv has a program column.")],
) -> None:
    """Count the right answers of the shipped recogniser, and the right choices of auto."""
    model = load(DEFAULT_RECOGNISER, threads=1)
    settings = model.config.training.trainer.settings if model.config.training else {}
    kinds = msgspec.convert(settings["instruments"], dict[str, Kind])
    sets = {folder.name: read_truths(Recorded(folder), kinds) for folder in folders}
    sets["all"] = everything = {path: each[path] for each in sets.values() for path in each}
    started = time.process_time()
    guesses = {path: model.identify(path) for path in everything}
    spent = time.process_time() - started

    def row(truths: Truths) -> list[str]:
        solos = [_marks(guesses[path], each) for path, each in truths.items() if len(each) == 1]
        routes = [is_solo_piano(guesses[path]) == (truths[path] == {PIANO}) for path in truths]
        columns = [family for family, _ in solos], [name for _, name in solos], routes
        return [f"{sum(marks)} of {len(marks)}" if marks else "" for marks in columns]

    header = ["data", "family", "instrument and program", "model chosen by auto"]
    print_table(header, ([name, *row(truths)] for name, truths in sets.items()))
    seconds = sum(stated_seconds(path) or 0 for path in everything)
    print(f"{seconds / spent:,.0f} times real time, in processor time with decoding")


def _marks(guesses: Sequence[Guess], truth: set[str]) -> tuple[bool, bool]:
    """Whether the family is right, and the instrument. One without a family is its own."""
    families = {guess.name: guess.family or guess.name for guess in guesses}
    (name,) = truth
    if name not in families:
        return False, False
    return families[guesses[0].name] == families[name], guesses[0].name == name


def _classes(piece: Piece, kinds: Mapping[str, Kind]) -> set[str]:
    labels = piece.audio.with_suffix(".tsv")
    if not labels.exists():
        return {class_of(piece)}
    rows = csv.DictReader(labels.read_text("utf-8-sig", "replace").splitlines(), delimiter="\t")
    try:
        programs = {int(row["program"]) for row in rows}
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(f"{labels} needs a MIDI program on every line") from error
    return {_class_of_program(program, kinds) for program in programs}


def _class_of_program(program: int, kinds: Mapping[str, Kind]) -> str:
    """A class stands for its own program, and for those that play it in a soundfont."""
    for name, kind in kinds.items():
        if kind.program == program or kind.is_played_by(f"soundfont--{program}"):
            return name
    return f"program {program}"


if __name__ == "__main__":
    run_command(score)
