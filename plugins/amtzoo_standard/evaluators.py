"""mir_eval's metrics at its default tolerances, in time and memory that grow with the notes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from amtzoo.errors import needs_extra
from amtzoo.notes import UNKNOWN_VELOCITY, Performance, Table, pitch_to_hz
from amtzoo.registry.protocols import Score

with needs_extra("eval"):
    from mir_eval.transcription import match_notes

FRAME_RATE = 100
ONSET_TOLERANCE = 0.05
OFFSET_RATIO = 0.2
VELOCITY_TOLERANCE = 0.1
BLOCK_NOTES = 128


def frame(reference: Performance, estimate: Performance) -> Score:
    """Which pitches sound, every 10 ms."""
    wanted, found = reference.note_table(), estimate.note_table()
    both = _sounding_frames(wanted) + _sounding_frames(found)
    either = _sounding_frames(np.concatenate([wanted, found]))
    return _score(both - either, _sounding_frames(wanted), _sounding_frames(found))


def note(reference: Performance, estimate: Performance) -> Score:
    """The pitch is right, and the onset is within 50 ms."""
    pairs = _match(reference.note_table(), estimate.note_table(), offset_ratio=None)
    return _score(len(pairs), len(reference.notes), len(estimate.notes))


def note_offset(reference: Performance, estimate: Performance) -> Score:
    """Also, the offset is within 50 ms or a fifth of the note's length."""
    pairs = _match(reference.note_table(), estimate.note_table(), OFFSET_RATIO)
    return _score(len(pairs), len(reference.notes), len(estimate.notes))


def note_offset_velocity(reference: Performance, estimate: Performance) -> Score | None:
    """Also, the velocity is within a tenth of the piece's range, after a linear fit."""
    wanted, found = reference.note_table(), estimate.note_table()
    if (wanted[:, 3] == UNKNOWN_VELOCITY).all():
        return None
    pairs = _match(wanted, found, OFFSET_RATIO)
    target = (wanted[pairs[:, 0], 3] - wanted[:, 3].min()) / max(1, np.ptp(wanted[:, 3]))
    given = np.column_stack([found[pairs[:, 1], 3], np.ones(len(pairs))])
    fitted = given @ np.linalg.lstsq(given, target)[0]
    return _score(
        int((np.abs(fitted - target) < VELOCITY_TOLERANCE).sum()), len(wanted), len(found)
    )


def _score(hits: int, wanted: int, found: int) -> Score:
    if not hits:
        return Score(0.0, 0.0, 0.0)
    return Score(hits / found, hits / wanted, 2 * hits / (wanted + found))


def _sounding_frames(notes: Table) -> int:
    """How many cells of a piano roll the notes cover, without drawing one."""
    frames = np.ceil(np.round(notes[:, :2] * FRAME_RATE, 6))
    spans = frames + notes[:, 2:3] * frames.max(initial=0)  # The keys, laid end to end.
    starts, ends = spans[np.argsort(spans[:, 0])].T
    covered = np.maximum.accumulate(np.append(0, ends))[:-1]
    return int(np.maximum(ends - np.maximum(starts, covered), 0).sum())


def _match(wanted: Table, found: Table, offset_ratio: float | None) -> NDArray[np.int64]:
    """Rows of (reference index, estimate index)."""
    pairs = [
        (ours[i], theirs[j])
        for ours, theirs in _independent_blocks(wanted, found)
        for i, j in match_notes(
            wanted[ours, :2],
            pitch_to_hz(wanted[ours, 2]),
            found[theirs, :2],
            pitch_to_hz(found[theirs, 2]),
            onset_tolerance=ONSET_TOLERANCE,
            offset_ratio=offset_ratio,
        )
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _independent_blocks(
    wanted: Table, found: Table
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Small groups of notes that cannot pair across groups, since mir_eval compares all pairs."""
    notes = np.concatenate([wanted, found])
    order = np.lexsort((notes[:, 0], notes[:, 2]))
    apart = (np.diff(notes[order, 2]) > 0) | (np.diff(notes[order, 0]) > 1.01 * ONSET_TOLERANCE)
    breaks = np.flatnonzero(apart) + 1
    _, chosen = np.unique(breaks // BLOCK_NOTES, return_index=True)
    for block in np.split(order, breaks[chosen]):
        block = np.sort(block)
        yield block[block < len(wanted)], block[block >= len(wanted)] - len(wanted)
