"""A piano roll over the spectrogram. Against a reference, it shows hits, misses and extras."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import chain
from typing import BinaryIO

import numpy as np

from amtzoo.audio import Samples, read_blocks
from amtzoo.errors import needs_extra
from amtzoo.formats.options import SaveOptions
from amtzoo.notes import Note, Performance, pitch_to_hz

with needs_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure

RATE, WINDOW, FINEST_HOP = 16000, 2048, 160
MAX_COLUMNS = 3000
ROWS = np.arange(0, 119, 1 / 3)
"""The pitch of each row of the spectrogram."""
MARGIN = 5.0
"""Seconds shown on either side of the notes, which may be those of an excerpt."""
DECIBELS = 55
ONSET_TOLERANCE = 0.05
COLOURS = {"notes": "#0072b2", "hits": "#0072b2", "misses": "#e69f00", "extras": "#d81b60"}
"""They stay apart for colour-blind readers."""


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(content := BytesIO(), format="png")
        return content.getvalue()


def write(performance: Performance, file: BinaryIO, options: SaveOptions) -> None:
    draw(performance, options).savefig(file, format="png")


def draw(performance: Performance, options: SaveOptions) -> Picture:
    """With no audio among the options, the roll stands alone."""
    figure = Picture(figsize=(12, 5), dpi=125, layout="constrained")
    axes = figure.subplots()
    groups = {"notes": options.timed(performance).sustained().notes}
    if options.reference is not None:
        groups = compare(options.reference.sustained().notes, groups["notes"])
    notes = [note for group in groups.values() for note in group]
    start = max(min((note.onset for note in notes), default=0) - MARGIN, 0)
    end = max((note.offset for note in notes), default=0)
    if options.audio is not None:
        blocks = read_blocks(options.audio, RATE, options.sample_rate)
        end = max(end, _draw_sound(axes, blocks, start, end + MARGIN if notes else math.inf))
    for name, group in groups.items():
        axes.add_collection(_boxes(group, name), autolim=False)
    if options.reference is not None:
        axes.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0
        )

    pitches = [note.pitch for note in notes] or [48, 72]
    axes.set_yticks(range(0, 128, 12), [f"C{octave}" for octave in range(-1, 10)])
    axes.set(xlim=(start, end or 1), ylim=(min(pitches) - 5, max(pitches) + 13), xlabel="seconds")
    axes.grid(axis="y", alpha=0.3)
    return figure


def compare(reference: Sequence[Note], estimate: Sequence[Note]) -> dict[str, Sequence[Note]]:
    """A hit has the pitch of a reference note and starts within 50 ms of it. Both are sorted."""
    wanted: dict[int, deque[Note]] = defaultdict(deque)
    for note in reference:
        wanted[note.pitch].append(note)
    hits, misses, extras = [], [], []
    for note in estimate:
        queue = wanted[note.pitch]
        while queue and round(note.onset - queue[0].onset, 4) > ONSET_TOLERANCE:
            misses.append(queue.popleft())
        if queue and round(queue[0].onset - note.onset, 4) <= ONSET_TOLERANCE:
            queue.popleft()
            hits.append(note)
        else:
            extras.append(note)
    misses += [note for queue in wanted.values() for note in queue]
    return {"hits": hits, "misses": misses, "extras": extras}


def _boxes(notes: Sequence[Note], name: str) -> PolyCollection:
    table = Performance(notes).note_table()
    corners = np.stack([table[:, [0, 1, 1, 0]], table[:, 2:3] + [-0.5, -0.5, 0.5, 0.5]], axis=-1)
    colour, label = COLOURS[name], f"{name}: {len(notes)}"
    return PolyCollection(
        list(corners), facecolor=(colour, 0.55), edgecolor=colour, linewidth=0.8, label=label
    )


def _draw_sound(axes: Axes, blocks: Iterable[Samples], start: float, end: float) -> float:
    """Draw the spectrogram between two times in seconds, and return the time that it reached."""
    frames, hop = _frames(blocks, round(start * RATE), end * RATE)
    if not frames:
        return 0
    spectra = np.abs(np.fft.rfft(np.array(frames) * np.hanning(WINDOW).astype(np.float32)))
    bins = pitch_to_hz(ROWS) * WINDOW / RATE
    rows = [np.interp(bins, np.arange(len(spectrum)), spectrum) for spectrum in spectra]
    levels = 20 * np.log10(np.transpose(rows) + 1e-6)
    loudest, step = levels.max(initial=-DECIBELS), hop / RATE
    end = start + (len(frames) - 0.5) * step
    axes.imshow(
        levels,
        cmap="Greys",
        vmin=loudest - DECIBELS,
        vmax=loudest + 15,
        origin="lower",
        aspect="auto",
        extent=(start - step / 2, end, ROWS[0] - 1 / 6, ROWS[-1] + 1 / 6),
    )
    return end


def _frames(blocks: Iterable[Samples], first: int, last: float) -> tuple[list[Samples], int]:
    """Centred frames between two samples, and their hop, which doubles to keep memory bounded."""
    frames: list[Samples] = []
    held, position, hop = np.zeros(WINDOW // 2, np.float32), 0, FINEST_HOP
    for block in chain(blocks, [np.zeros(WINDOW // 2 - 1, np.float32)]):
        held = np.concatenate([held, block])
        while (start := first + len(frames) * hop - position) + WINDOW <= len(held):
            if position + start > last:
                return frames, hop
            frames.append(held[start : start + WINDOW].copy())
            if len(frames) == MAX_COLUMNS:
                frames, hop = frames[::2], 2 * hop
        position, held = position + len(held[:-WINDOW]), held[-WINDOW:]
    return frames, hop
