"""The paper's comparison in miniature: python -m amtzoo_reconvat.experiment.

Four ways to train the same small U-net, at equal steps, on plenty, a few and one labelled piece.
The labelled pieces are rendered strings. The unlabelled and the scored ones are real recordings.
"""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from amtzoo.cli.experiment import Folders, run_experiment
from amtzoo.cli.terminal import print_table
from amtzoo.errors import needs_extra
from amtzoo.files import atomically
from amtzoo.store.folder import ModelFolder
from amtzoo.training.recipe import Recipe, read_recipe
from amtzoo.training.rendering import render_pieces, write_piece

MATERIAL = "reconvat-strings"
"""The recipe whose sampler, unlabelled audio and validation set are used."""
STEPS = 300
SAMPLE_RATE = 16000
PIECE_SECONDS = 90
PIECES = {"plenty": 50, "few": 8, "one": 1}
SEEDS = {"plenty": 1, "few": 1, "one": 3}
SMALL = {"width": 4, "head_size": 16}
TRAINER = {"name": "reconvat", "epsilon": 0.2, "fade_in": 200, **SMALL}
METHODS = {
    "supervised": {"reconstruction": False, "vat": False},
    "reconstruction": {"vat": False},
    "vat": {"reconstruction": False},
    "reconvat": {},
}
BASELINES: dict[str, dict[str, Any]] = {
    "multi-unet": {"width": 4, "dropout": 0.0},
    "onsets-frames": {"width": 6, "offset": False, "velocity": False, "soft_targets": True},
}
MEASURES = ("note", "note-offset", "frame")


def recipes(data: Path, work: Path, steps: int = STEPS) -> list[Recipe]:
    """Every run. The first call also renders the labelled pieces, into `work`/labelled."""
    labelled = (work / "labelled").absolute()
    pieces = _render(data, labelled)

    def variant(method: str, amount: str, seed: int, changes: Mapping[str, Any]) -> Recipe:
        shared = {
            "name": _name(method, amount, seed),
            "seed": seed,
            "start_from": None,
            "graph": "float32",
            "about": {},
            "schedule": {"steps": steps},
            "optimiser": {"learning_rate": 6e-3},
            "data.rendered": [],
            "data.labelled": [{"path": str(labelled), "only": pieces[: PIECES[amount]]}],
            "data.seconds": 4.096,
            "data.batch": 8,
            "data.unlabelled_batch": 8,
        }
        return read_recipe(MATERIAL, data, shared | dict(changes))

    network = {f"transcriber.{setting}": value for setting, value in SMALL.items()}
    ours = [
        variant(method, amount, seed, network | {"trainer": TRAINER | switches})
        for amount, seeds in SEEDS.items()
        for seed in range(seeds)
        for method, switches in METHODS.items()
    ]
    plain: dict[str, Any] = {"trainer": "supervised", "data.unlabelled": []}
    return ours + [
        variant(name, "plenty", 0, plain | {"transcriber": {"name": name, **size}})
        for name, size in BASELINES.items()
    ]


def table(folders: Folders) -> list[list[str]]:
    """F1 in percent, with the standard deviation where there are several seeds."""

    def cell(runs: list[ModelFolder], measure: str) -> str:
        scores = [_f1(run, measure) for run in runs]
        return f"{fmean(scores):.1f}" + (f" ± {stdev(scores):.1f}" if scores[1:] else "")

    return [
        [str(PIECES[amount]), method, *(cell(runs, measure) for measure in MEASURES)]
        for amount in PIECES
        for method in (*METHODS, *BASELINES)
        if (runs := _runs(folders, method, amount))
    ]


def plot(folders: Folders, path: Path) -> None:
    """Note F1 against the parameters that transcribing needs, with plenty of labels."""
    with needs_extra("plot"):
        from matplotlib.figure import Figure

    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for method, marker in zip((*METHODS, *BASELINES), "o^v*sD", strict=True):
        [run] = _runs(folders, method, "plenty")
        axes.plot(run.config.parameters / 1000, _f1(run, "note"), marker, label=method)
    axes.set(xlabel="parameters (thousands)", ylabel="note F1 (%)", xlim=(0, None))
    figure.legend(loc="outside right upper", frameon=False)
    with atomically(path) as draft:
        figure.savefig(draft, dpi=150)


def show(folders: Folders, work: Path) -> None:
    """Compare supervised training, reconstruction, VAT and ReconVAT at equal steps."""
    print_table(["labelled pieces", "method", *MEASURES], table(folders))
    plot(folders, work / "reconvat.png")
    print(f"wrote {work / 'reconvat.png'}")


def _render(data: Path, folder: Path) -> list[str]:
    """The pieces' names. Those with the most keys come first, so a small set is not one tune."""
    stems = [f"{number:03}" for number in range(PIECES["plenty"])]
    if not (folder / f"{stems[-1]}.mid").exists():
        material = read_recipe(MATERIAL, data, {"data.effects": 0}).data  # Training adds its own.
        pieces = sorted(
            render_pieces(material, SAMPLE_RATE, len(stems), PIECE_SECONDS, seed=0),
            key=lambda piece: -len({note.pitch for note in piece[1].notes}),
        )
        for stem, (samples, labels) in zip(stems, pieces, strict=True):
            write_piece(folder / stem, samples, labels, SAMPLE_RATE)
    return [f"{stem}.wav" for stem in stems]


def _name(method: str, amount: str, seed: int) -> str:
    return f"{method}-{amount}-{seed}"


def _runs(folders: Folders, method: str, amount: str) -> list[ModelFolder]:
    names = (_name(method, amount, seed) for seed in range(SEEDS[amount]))
    return [folders[name] for name in names if name in folders]


def _f1(run: ModelFolder, measure: str) -> float:
    [scores] = run.config.scores.values()
    return scores[measure]


if __name__ == "__main__":
    run_experiment(recipes, show, STEPS)
