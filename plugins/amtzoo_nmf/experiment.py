"""Template lengths, thresholds, the baseline and speed: python -m amtzoo_nmf.experiment."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from msgspec.structs import replace
from typer import Option

from amtzoo.audio import read_audio
from amtzoo.cli.terminal import print_table, run_command
from amtzoo.datasets import find_pieces, read_labels
from amtzoo.evaluation import score
from amtzoo.notes import Performance, Table
from amtzoo.registry.protocols import Piece
from amtzoo.runtime.note_model import NoteModel
from amtzoo.runtime.scribe import decode
from amtzoo.runtime.workers import Workers
from amtzoo.store.config import Window
from amtzoo.store.folder import ModelFolder
from amtzoo.training.recipe import Recipe, read_recipe
from amtzoo.training.runs import train_all
from amtzoo_nmf.engine import Factoriser
from amtzoo_nmf.pieces import HARSH, TEST, TUNING, write_sets
from amtzoo_nmf.spectrum import Array, around

PUBLISHED = {
    "name": "cnmf",
    "frames": 10,
    "sample_rate": 44100,
    "window": 4096,
    "fft": 8192,
    "per_octave": 0,
    "power": 1,
    "iterations": 100,
    "stride": 1,
    "sparsity": 0,
    "noise_bands": 0,
}
PLAIN, SHIPPED = "cnmf-10-published", "cnmf-10"
TIMED_PIECES = 4
DELTAS = 0.01 * np.sqrt(2) ** np.arange(15)
ONE_WINDOW = Window(size=100_000, before=0, after=0)
EVALUATORS = ("note", "note-offset")
ORACLES = ("ORACLE global", "ORACLE per piece")


def recipes(data: Path, work: Path) -> list[Recipe]:
    """Three template lengths, the baseline, and last the published settings."""

    def variant(recipe: str, name: str, changes: Mapping[str, object]) -> Recipe:
        tuning = [{"path": str((work / TUNING).absolute())}]
        return read_recipe(recipe, data, {"name": name, "data.validation": tuning, **changes})

    return [
        *(variant("cnmf-piano", f"cnmf-{n}", {"transcriber.frames": n}) for n in (5, 10, 20)),
        variant("attack-decay-piano", "attack-decay", {}),
        variant("cnmf-piano", PLAIN, {"transcriber": PUBLISHED, "data.validation": []}),
    ]


@dataclass(frozen=True)
class Trial:
    """One model on some pieces. Scores are F1 in percent."""

    own: Table
    """Shape (pieces, evaluators), under the model's own rule and thresholds."""
    by_delta: Table
    """Shape (pieces, deltas): note F1 under the paper's rule."""
    speed: float
    """Seconds of audio for each second of processor time, from file to notes."""

    @classmethod
    def of(cls, model: NoteModel, pieces: Sequence[Piece]) -> Self:
        own, by_delta, heard, spent = [], [], 0.0, 0.0
        for piece, labels in zip(pieces, read_labels(pieces), strict=True):
            began = time.process_time()
            samples = read_audio(piece.audio, model.config.sample_rate)
            seconds, windows = len(samples) / model.config.sample_rate, model.activations(samples)
            found = decode(model.config, windows, seconds)
            heard, spent = heard + seconds, spent + time.process_time() - began
            own.append(_f1(labels, found, EVALUATORS))
            rolls = [published_rolls(np.concatenate([each["activation"] for each in windows]))]
            estimates = (decode(model.config, rolls, seconds, frame=delta) for delta in DELTAS)
            by_delta.append([_f1(labels, each, ["note"])[0] for each in estimates])
        return cls(np.array(own), np.array(by_delta), heard / spent)

    @property
    def oracles(self) -> tuple[float, float]:
        """With the delta that the test labels choose, for all pieces and for each."""
        return self.by_delta.mean(0).max(), self.by_delta.max(1).mean()


def published_rolls(activation: Array) -> dict[str, Array]:
    """A note starts on the first frame that exceeds the mean of the 21 around it by delta."""
    rise = activation - around(activation, 10, 10).mean(0)
    return {"frame": rise, "onset_shift": np.zeros_like(rise)}


def accuracy_rows(folder: ModelFolder, tuning: Path, tests: Sequence[Path]) -> list[list[str]]:
    model = NoteModel(folder.config, Factoriser.open(folder), Workers(1))
    delta = Trial.of(model, find_pieces(tuning)).by_delta.mean(0).argmax()
    rows = []
    for test in tests:
        trial = Trial.of(model, find_pieces(test))
        figures = *trial.own.mean(0), trial.by_delta[:, delta].mean(), *trial.oracles, trial.speed
        rows.append([test.name, folder.name, *(f"{figure:.1f}" for figure in figures)])
    return rows


def speed_row(folder: ModelFolder, pieces: Sequence[Piece]) -> list[str]:
    """The published settings take each piece whole, and so pay for no context."""
    plain = folder.name == PLAIN
    config = replace(folder.config, window=ONE_WINDOW) if plain else folder.config
    trial = Trial.of(NoteModel(config, Factoriser.open(folder), Workers(1)), pieces)
    own = "" if plain else f"{trial.own[:, 0].mean():.1f}"
    return [folder.name, own, *(f"{each:.1f}" for each in trial.oracles), f"{trial.speed:.2f}"]


def _f1(labels: Performance, found: Performance, evaluators: Sequence[str]) -> list[float]:
    return [100 * each.headline for each in score(labels, found, evaluators).values()]


def main(
    data: Annotated[Path, Option(help="The material of docs/data.md.")],
    work: Annotated[Path, Option(help="Where the pieces and the models are kept.")],
) -> None:
    """Print note F1 in percent. An ORACLE threshold is chosen with the test labels."""
    write_sets(data, work)
    folders = train_all(recipes(data, work), work)
    plain, tests = folders.pop(PLAIN), [work / TEST, work / HARSH, data / "dev" / "piano"]
    rows = (row for each in folders.values() for row in accuracy_rows(each, work / TUNING, tests))
    header = ["data", "model", "relative", "with offsets", "fixed", *ORACLES, "x real time"]
    print_table(header, sorted(rows, key=lambda row: row[0]))
    timed = find_pieces(work / TEST)[:TIMED_PIECES]
    rows = (speed_row(each, timed) for each in (plain, folders[SHIPPED]))
    print_table(["model", "relative", *ORACLES, "x real time"], rows)


if __name__ == "__main__":
    run_command(main)
