"""The paper's table and its plot of accuracy by iteration: python -m amtzoo_emssl.experiment."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from typer import Option

from amtzoo.cli.terminal import print_table, progress_bar, run_command
from amtzoo.errors import DataError, needs_extra
from amtzoo.files import atomically
from amtzoo.notes import Table
from amtzoo.training.sampler.bank import INDEX, read_index
from amtzoo_emssl.features import Features
from amtzoo_emssl.learning import Classifier, Scaling, fit_labelled, iterate
from amtzoo_emssl.material import recorded
from amtzoo_emssl.mixture import Frames, Mixture

INSTRUMENTS = {
    "piano": ("piano", "upright-piano"),
    "classic guitar": ("nylon-guitar",),
    "electric guitar": ("electric-guitar",),
    "electric bass": ("bass-guitar", "picked-bass"),
    "trombone": ("trombone",),
    "tuba": ("tuba",),
    "bassoon": ("bassoon",),
    "clarinet": ("clarinet",),
    "banjo": ("banjo",),
}
"""The paper's nine, and what the index of the notes calls them."""
SAME_MAKER = {"vcsl": "vsco"}
VARIANTS = {
    "iterative EM": (False, False),
    "with class-wise retraining": (True, False),
    "with labelled-data weighting": (False, True),
    "with both": (True, True),
}
CEILING = "everything labelled"
LABELLED_SHARE, TEST_SHARE = 0.15, 0.3
ROUNDS = 10


class Setup(NamedTuple):
    features: Mapping[str, int]
    components: int
    floor: float


SETUPS = {
    "MFCCs and deltas": Setup({}, 16, 0.3),
    "with texture": Setup(
        {"window": 1024, "hop": 400, "bands": 128, "coefficients": 8, "deltas": 7, "texture": 8},
        32,
        0.4,
    ),
}
"""The paper's features, and the best that were found on the seeds 100 to 102."""


class Note(NamedTuple):
    source: str
    frames: Frames


Split = Callable[[Sequence[Note], Generator], Sequence[bool]]
"""Which notes of one instrument are kept for the test."""
Curve = Table
"""Shape (iterations, 3): rounds so far, and percent right over notes and over instruments."""


def by_note(notes: Sequence[Note], rng: Generator) -> list[bool]:
    return list(rng.permutation(len(notes)) < round(TEST_SHARE * len(notes)))


def by_source(notes: Sequence[Note], rng: Generator) -> list[bool]:
    """An instrument with one source is learnt, and not tested."""
    sources = sorted({note.source for note in notes})
    held_out = rng.choice(sources) if sources[1:] else None
    return [note.source == held_out for note in notes]


SPLITS: dict[str, Split] = {"by note": by_note, "by source": by_source}


def read_notes(folder: Path, features: Features) -> list[list[Note]]:
    """The first four seconds of each note, by instrument."""
    rows = list(read_index(folder))
    classes = []
    for name, known_as in INSTRUMENTS.items():
        notes = [
            Note(SAME_MAKER.get(row["source"], row["source"]), frames)
            for row in rows
            if row.get("instrument") in known_as
            for frames in recorded(features, folder / row["file"])[:1]
        ]
        if len(notes) < 2:
            raise DataError(f"{folder / INDEX} needs at least two notes of {name}")
        classes.append(notes)
    return classes


def trial(
    classes: Sequence[Sequence[Note]], setup: Setup, split: Split, seed: int
) -> Iterator[tuple[str, Curve]]:
    """Each variant from one start, and then the ceiling. Tested notes are never fitted to."""
    rng = np.random.default_rng(seed)
    tested: list[list[Frames]] = []
    labelled, unlabelled = [], []
    for notes in classes:
        held_out = split(notes, rng)
        tested.append([note.frames for note, out in zip(notes, held_out, strict=True) if out])
        rest = [notes[i].frames for i in rng.permutation(len(notes)) if not held_out[i]]
        count = max(round(LABELLED_SHARE * len(rest)), 1)
        labelled.append(rest[:count])
        unlabelled.append(rest[count:])
    scale = Scaling.of(labelled)
    labelled, unlabelled = ([scale(each) for each in group] for group in (labelled, unlabelled))
    test = Classifier([frames for each in tested for frames in scale(each)])
    truth = np.repeat(np.arange(len(tested)), list(map(len, tested)))

    def point(rounds: float, mixtures: Sequence[Mixture]) -> list[float]:
        right = 100 * (test.labels(mixtures) == truth)
        return [rounds, right.mean(), np.mean([right[truth == each].mean() for each in set(truth)])]

    start = fit_labelled(labelled, setup.components, setup.floor, rng)
    pool = [frames for each in unlabelled for frames in each]
    for name, (classwise, weighting) in VARIANTS.items():
        run = iterate(
            start, labelled, pool, classwise=classwise, weighting=weighting, rounds=ROUNDS
        )
        yield name, np.array([point(0, start), *(point(i.rounds, i.mixtures) for i in run)])
    everything = [own + rest for own, rest in zip(labelled, unlabelled, strict=True)]
    yield (
        CEILING,
        np.array([point(0, fit_labelled(everything, setup.components, setup.floor, rng))]),
    )


def rows(curves: Mapping[str, Sequence[Curve]]) -> Iterator[list[str]]:
    """Means over the seeds, in percent."""
    ceiling = np.mean([curve[0, 1] for curve in curves[CEILING]])
    for name, runs in curves.items():
        first, last = (np.array([curve[end] for curve in runs]) for end in (0, -1))
        initial, final = first[:, 1].mean(), last[:, 1].mean()
        closed = f"{100 * (final - initial) / (ceiling - initial):.0f}" if ceiling > initial else ""
        balanced = f"{first[:, 2].mean():.1f} to {last[:, 2].mean():.1f}"
        yield [name, f"{initial:.1f}", f"{final:.1f} ± {last[:, 1].std():.1f}", closed, balanced]


def plot(results: Mapping[str, Mapping[str, Sequence[Curve]]], path: Path) -> None:
    """A panel for each table. A run that has stopped keeps its last accuracy."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 7), dpi=90, layout="constrained")
    for place, (title, curves) in enumerate(results.items(), 1):
        axes = figure.add_subplot(len(SETUPS), len(SPLITS), place)
        for name, runs in curves.items():
            rounds = np.unique(np.concatenate([[ROUNDS], *(curve[:, 0] for curve in runs)]))
            accuracy = np.mean([np.interp(rounds, *curve.T[:2]) for curve in runs], 0)
            axes.plot(rounds, accuracy, "k--" if name == CEILING else "-", label=name)
        axes.set(title=title, xlabel="refits of each class", ylabel="test notes right (%)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    with atomically(path) as draft:
        figure.savefig(draft, format="png")


def compare(
    data: Annotated[Path, Option(help="The material of docs/data.md.")],
    work: Annotated[Path, Option(help="Where the plot goes.")],
    seeds: Annotated[int, Option(min=1)] = 5,
) -> None:
    """Compare four kinds of EM, with 15% of the notes labelled. Figures are in percent."""
    with needs_extra("plot"):
        import matplotlib  # noqa: F401 - it should be missed now, and not after the work.
    results: dict[str, dict[str, list[Curve]]] = {}
    for features, setup in SETUPS.items():
        classes = read_notes(data / "notes", Features(**setup.features))
        for kind, split in SPLITS.items():
            curves = results[title := f"{features}, {kind}"] = {}
            with progress_bar(title) as progress:
                for seed in range(seeds):
                    for name, curve in trial(classes, setup, split, seed):
                        curves.setdefault(name, []).append(curve)
                    progress(seed + 1, seeds)
            header = [title, "initial", "final", "gap closed", "mean of instruments"]
            print_table(header, rows(curves))
    plot(results, work / "emssl.png")
    print(f"wrote {work / 'emssl.png'}")


if __name__ == "__main__":
    run_command(compare)
