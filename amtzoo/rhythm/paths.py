"""The Viterbi algorithm, for anything that should fit each moment and change little."""

import numpy as np
from numpy.typing import NDArray

from amtzoo.notes import Table


def best_path(scores: Table, change_costs: Table) -> NDArray[np.intp]:
    """A state for each step. `scores` is (steps, states) and `change_costs` is (to, from)."""
    sources = np.zeros(scores.shape, np.intp)
    totals, states = scores[0], np.arange(scores.shape[1])
    for step in range(1, len(scores)):
        options = totals - change_costs
        sources[step] = options.argmax(axis=1)
        totals = options[states, sources[step]] + scores[step]
    path = np.full(len(scores), totals.argmax())
    for step in range(len(scores) - 1, 0, -1):
        path[step - 1] = sources[step, path[step]]
    return path
