"""Which instruments play in a recording, and whether a recogniser names them."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from amtzoo.errors import DataError
from amtzoo.registry.protocols import Piece
from amtzoo.runtime.model import Guess, Model
from amtzoo.training.recipe import Recorded
from amtzoo_emssl.material import Kind, class_of

Truths = Mapping[Path, set[str]]
"""The classes that play in each recording."""


def read_truths(source: Recorded, kinds: Mapping[str, Kind]) -> Truths:
    """By the `program` column of the .tsv beside each recording, or else by its subfolder."""
    return {piece.audio: _classes(piece, kinds) for piece in source.pieces()}


def accuracies(model: Model, truths: Truths) -> dict[str, float]:
    """In percent of the recordings of one instrument; nothing if there are none."""
    solos = [marks(model.identify(path), each) for path, each in truths.items() if len(each) == 1]
    columns = zip(("family", "instrument"), zip(*solos, strict=True), strict=False)
    return {name: round(100 * sum(right) / len(right), 2) for name, right in columns}


def marks(guesses: Sequence[Guess], truth: set[str]) -> tuple[bool, bool]:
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
