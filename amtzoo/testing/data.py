"""Checks of evaluators and dataset layouts."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from amtzoo import registry
from amtzoo.datasets import PLAIN_LAYOUT
from amtzoo.errors import AmtzooError
from amtzoo.notes import Pedal, Performance
from amtzoo.registry.protocols import Deviation, Score
from amtzoo.testing.rules import insist
from amtzoo.testing.sounds import SCALE


def check_evaluator(name: str) -> None:
    """It gives shares, takes empty sides, and tells the right answer from a wrong one."""
    evaluator = registry.evaluators.get(name)
    notes = [replace(note, velocity=40 + 10 * index) for index, note in enumerate(SCALE)]
    right, nothing = Performance(notes, [Pedal(0.2, 0.6)]), Performance()
    wrong = Performance([replace(note, velocity=1) for note in notes[:3]], [Pedal(3, 4)])
    for pair in [(right, right), (right, wrong), (right, nothing), (nothing, right), [nothing] * 2]:
        measure = evaluator(*pair)
        insist(isinstance(measure, Score | Deviation | None), "give a Score, a Deviation or None")
        insist(all(0 <= value <= 1 for value in measure or ()), f"{measure} must lie from 0 to 1")
    best = evaluator(right, right)
    is_error = isinstance(best, Deviation)
    insist(is_error == ("error" in name), 'a name says "error" just when it gives a Deviation')
    perfect = best and abs(best.headline - (0 if is_error else 1)) < 1e-6
    insist(perfect, f"the reference itself must score perfectly, not {best}")
    insist(evaluator(right, wrong) != best, "a wrong answer must not score perfectly")


def check_dataset(name: str, root: Path | None = None) -> None:
    """It claims no plain folder, and reads `root`, which holds a sample of the dataset."""
    layout = registry.datasets.get(name)
    with TemporaryDirectory() as scratch:
        plain = Path(scratch)
        insist(not layout.recognises(plain), "it must not recognise an empty folder")
        for file in ("take.wav", "take.mid", "take.tsv"):
            (plain / file).touch()
        insist(not layout.recognises(plain), "it must not recognise a plain folder of recordings")
    if root is None:
        return
    insist(layout.recognises(root) or name == PLAIN_LAYOUT, f"it must recognise {root}")
    pieces = layout.pieces(root, None)
    names = [piece.name for piece in pieces]
    insist(names, f"it must find pieces in {root}")
    insist(len(set(names)) == len(names), "each piece must have a name of its own")
    insist(names == [piece.name for piece in layout.pieces(root, None)], "the order must be fixed")
    for piece in pieces:
        insist(piece.audio.is_file(), f"the audio of {piece.name} must be a file: {piece.audio}")
        labels = piece.labels() if piece.labels else Performance()
        insist(isinstance(labels, Performance), f"the labels of {piece.name} must be a Performance")
    try:
        strays = layout.pieces(root, "no-such-split")
    except AmtzooError:
        return
    insist(not strays, "an unknown split must give no pieces, or raise DataError")
