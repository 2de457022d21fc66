"""A filterbank in time and in frequency."""

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from amtzoo_hilbert.analysis import frequency_response
from amtzoo_hilbert.filters import SAMPLE_RATE

EXAMPLES = 5
COLUMNS = 400
FLOOR_DB = -60
BAND_HZ = (25, SAMPLE_RATE / 2)


def draw_filters(kernels: Tensor, title: str) -> Figure:
    """The whole bank, sorted by strongest frequency, above some evenly spaced filters from it."""
    hertz, response = (each.numpy() for each in frequency_response(kernels))
    order = np.argsort(response.argmax(1), kind="stable")
    taps, response = kernels.numpy()[order], response[order]
    taps = taps / np.abs(taps).max(1, keepdims=True)
    milliseconds = (np.arange(taps.shape[1]) - taps.shape[1] // 2) * 1000 / SAMPLE_RATE
    ranks, levels = np.arange(len(taps)), _decibels(response)

    figure = Figure(figsize=(11, 9), dpi=90, layout="constrained")
    figure.suptitle(title, parse_math=False)
    rows = figure.subplots(
        1 + EXAMPLES, 2, sharex="col", height_ratios=[EXAMPLES - 1] + [1] * EXAMPLES
    )
    in_time, in_frequency = rows[0]
    colours = {"cmap": "magma", "vmin": FLOOR_DB, "vmax": 0}
    extent = (milliseconds[0], milliseconds[-1], -0.5, len(ranks) - 0.5)
    in_time.imshow(_decibels(np.abs(taps)), aspect="auto", origin="lower", extent=extent, **colours)
    in_time.set(title="Envelope", ylabel="filter, by strongest frequency")
    # A column shows the highest of its bins, so that no narrow peak falls between two.
    columns = np.unique(np.searchsorted(hertz, np.geomspace(*BAND_HZ, COLUMNS, endpoint=False)))
    pooled = np.maximum.reduceat(levels, columns, axis=1)
    mesh = in_frequency.pcolormesh(hertz[columns], ranks, pooled, rasterized=True, **colours)
    in_frequency.set(title="Frequency response", xscale="log", xlim=BAND_HZ)
    figure.colorbar(mesh, ax=in_frequency, label="dB below each filter's peak")

    examples = np.array_split(ranks, EXAMPLES)[::-1]
    for (in_time, in_frequency), group in zip(rows[1:], examples, strict=True):
        rank = group[len(group) // 2]
        in_time.plot(milliseconds, taps[rank].imag, "C1", linewidth=0.5, label="imaginary")
        in_time.plot(milliseconds, taps[rank].real, "C0", linewidth=0.5, label="real")
        in_time.set(ylabel=f"filter {rank}", yticks=[])
        in_frequency.plot(hertz, levels[rank], linewidth=0.6)
        in_frequency.set(ylabel="dB", ylim=(FLOOR_DB, 3))
    rows[1][0].legend(loc="upper right", fontsize="small")
    in_time.set_xlabel("time (ms)")
    in_frequency.set_xlabel("frequency (Hz)")
    return figure


def _decibels(magnitudes: np.ndarray) -> np.ndarray:
    relative = magnitudes / magnitudes.max(1, keepdims=True)
    levels: np.ndarray = 20 * np.log10(relative.clip(min=10 ** (FLOOR_DB / 20)))
    return levels
