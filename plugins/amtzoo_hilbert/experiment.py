"""The paper's ablation beside a mel twin: python -m amtzoo_hilbert.experiment.

Each run starts from one network trained on mel bands, less the layers that tie a bin to a key,
so that no frontend inherits a map of its own bins. All then train for equal steps.
"""

from collections.abc import Mapping
from pathlib import Path

from amtzoo.cli.experiment import Folders, run_experiment
from amtzoo.cli.terminal import print_table
from amtzoo.store.folder import ModelFolder
from amtzoo.training.recipe import Recipe, read_recipe
from amtzoo_hilbert.analysis import (
    frequency_response,
    learned_kernels,
    shift_variation,
    sparsity,
)
from amtzoo_hilbert.filters import OCTAVES

WARM_START, MEL, FIXED = "hilbert-warm-start", "hilbert-mel", "hilbert-vqt-fixed"
STEPS = 1500
PER_OCTAVE = 24
BANKS = {
    FIXED: ("analytic", "vqt", "none", 10.0),
    "hilbert-classic-random": ("classic", "random", "none", 10.0),
    "hilbert-analytic-random": ("analytic", "random", "none", 10.0),
    "hilbert-analytic-random-bernoulli": ("analytic", "random", "bernoulli", 1.0),
    "hilbert-analytic-random-variational": ("analytic", "random", "variational", 1.0),
    "hilbert-analytic-vqt": ("analytic", "vqt", "none", 10.0),
    "hilbert-analytic-comb": ("analytic", "comb", "none", 10.0),
}
"""The filters, start, dropout and scale of each run."""
EVALUATORS = ("frame", "note", "note-offset")
HEADER = ("run", *EVALUATORS, "sparsity in time", "sparsity in frequency", "shift variation")


def recipes(data: Path, work: Path, steps: int = STEPS) -> list[Recipe]:
    """The warm start, the mel twin, and then a run for each bank."""

    def variant(recipe: str, name: str, changes: Mapping[str, object]) -> Recipe:
        small = {"transcriber.width": 6, "data.batch": 24, "schedule": {"steps": steps}}
        return read_recipe(recipe, data, {"name": name, "about": {}, **small, **changes})

    bands = {"frontend.bands": OCTAVES * PER_OCTAVE}
    warm, bins_to_keys = {"start_from": str(work / WARM_START)}, "network.*.fc.*"
    runs = [
        variant("hilbert-mel-twin", WARM_START, bands),
        variant("hilbert-mel-twin", MEL, {**bands, **warm, "fresh": [bins_to_keys]}),
    ]
    for name, (filters, start, dropout, scale) in BANKS.items():
        bank = {
            "frontend.per_octave": PER_OCTAVE,
            "frontend.filters": filters,
            "frontend.start": start,
            "frontend.dropout": dropout,
            "frontend.scale": scale,
            "fresh": [bins_to_keys, "frontend.*"],
            "frozen": ["frontend.weight"] if name == FIXED else [],
        }
        runs.append(variant("hilbert-piano", name, {**bank, **warm}))
    return runs


def row(folder: ModelFolder) -> list[str]:
    """A run's line of the table, in percent."""
    (scores,) = folder.config.scores.values()
    cells = [folder.name, *(f"{scores[name]:.1f}" for name in EVALUATORS)]
    if folder.name == MEL:
        return [*cells, "", "", ""]
    kernels = learned_kernels(folder)
    shares = sparsity(kernels), sparsity(frequency_response(kernels)[1]), shift_variation(kernels)
    return [*cells, *(f"{100 * share:.2f}" for share in shares)]


def show(folders: Folders, work: Path) -> None:
    """Compare filterbanks with each other and with mel bands. Figures are in percent."""
    print_table(HEADER, (row(folders[name]) for name in (MEL, *BANKS)))


if __name__ == "__main__":
    run_experiment(recipes, show, STEPS)
