"""mir_eval's metrics at its default tolerances, in time and memory that grow with the notes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from amtzoo.errors import needs_extra
from amtzoo.notes import UNKNOWN_VELOCITY, Performance, Table, pitch_to_hz
from amtzoo.registry.protocols import Deviation, Score

with needs_extra("eval"):
    from mir_eval.transcription import match_notes

FRAME_RATE = 100
ONSET_TOLERANCE = 0.05
OFFSET_RATIO = 0.2
VELOCITY_TOLERANCE = 0.1
PEDAL_TOLERANCE = 0.2
"""What the scorer of Kong et al. allows, though their paper says 50 ms."""
BLOCK_NOTES = 128


def frame(reference: Performance, estimate: Performance) -> Score:
    """Which pitches sound, every 10 ms."""
    return _overlap(reference.note_table(), estimate.note_table())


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
    errors = np.abs(_fit(found[pairs[:, 1], 3], target) - target)
    return _score(int((errors < VELOCITY_TOLERANCE).sum()), len(wanted), len(found))


def velocity_error(reference: Performance, estimate: Performance) -> Deviation | None:
    """How far off the velocities are, over the notes that `note` counts as right."""
    wanted, found = _paired_velocities(reference, estimate)
    return _deviation(found - wanted)


def velocity_error_fitted(reference: Performance, estimate: Performance) -> Deviation | None:
    """The same after a linear fit, which forgives the level of the recording."""
    wanted, found = _paired_velocities(reference, estimate)
    return _deviation(_fit(found, wanted) - wanted)


def pedal(reference: Performance, estimate: Performance) -> Score | None:
    """The pedal goes down within 200 ms."""
    if not reference.pedals:
        return None
    wanted, found = _as_one_key(reference), _as_one_key(estimate)
    return _score(len(_match(wanted, found, None, PEDAL_TOLERANCE)), len(wanted), len(found))


def pedal_frame(reference: Performance, estimate: Performance) -> Score | None:
    """Whether the pedal is down, every 10 ms."""
    return _overlap(_as_one_key(reference), _as_one_key(estimate)) if reference.pedals else None


def _as_one_key(performance: Performance) -> Table:
    """The presses of the pedal as notes of pitch 0."""
    return np.pad(performance.pedal_table(), ((0, 0), (0, 1)))


def _paired_velocities(reference: Performance, estimate: Performance) -> tuple[Table, Table]:
    """Of the matched notes that have a velocity on both sides."""
    wanted, found = reference.note_table(), estimate.note_table()
    pairs = _match(wanted, found, offset_ratio=None)
    ours, theirs = wanted[pairs[:, 0], 3], found[pairs[:, 1], 3]
    known = (ours != UNKNOWN_VELOCITY) & (theirs != UNKNOWN_VELOCITY)
    return ours[known], theirs[known]


def _fit(given: Table, target: Table) -> Table:
    """`given`, through the straight line that brings it closest to `target`."""
    terms = np.column_stack([given, np.ones(len(given))])
    fitted: Table = terms @ np.linalg.lstsq(terms, target)[0]
    return fitted


def _deviation(velocity_errors: Table) -> Deviation | None:
    return Deviation(float(np.abs(velocity_errors).mean()) / 127) if len(velocity_errors) else None


def _score(hits: int, wanted: int, found: int) -> Score:
    if not hits:
        return Score(0.0, 0.0, 0.0)
    return Score(hits / found, hits / wanted, 2 * hits / (wanted + found))


def _overlap(wanted: Table, found: Table) -> Score:
    ours, theirs = _sounding_frames(wanted), _sounding_frames(found)
    either = _sounding_frames(np.concatenate([wanted, found]))
    return _score(ours + theirs - either, ours, theirs)


def _sounding_frames(notes: Table) -> int:
    """How many cells of a piano roll the notes cover, without drawing one."""
    frames = np.ceil(np.round(notes[:, :2] * FRAME_RATE, 6))
    spans = frames + notes[:, 2:3] * frames.max(initial=0)  # The keys, laid end to end.
    starts, ends = spans[np.argsort(spans[:, 0])].T
    covered = np.maximum.accumulate(np.append(0, ends))[:-1]
    return int(np.maximum(ends - np.maximum(starts, covered), 0).sum())


def _match(
    wanted: Table, found: Table, offset_ratio: float | None, tolerance: float = ONSET_TOLERANCE
) -> NDArray[np.int64]:
    """Rows of (reference index, estimate index)."""
    pairs = [
        (ours[i], theirs[j])
        for ours, theirs in _independent_blocks(wanted, found, tolerance)
        for i, j in match_notes(
            wanted[ours, :2],
            pitch_to_hz(wanted[ours, 2]),
            found[theirs, :2],
            pitch_to_hz(found[theirs, 2]),
            onset_tolerance=tolerance,
            offset_ratio=offset_ratio,
        )
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _independent_blocks(
    wanted: Table, found: Table, tolerance: float
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Small groups of notes that cannot pair across groups, since mir_eval compares all pairs."""
    notes = np.concatenate([wanted, found])
    order = np.lexsort((notes[:, 0], notes[:, 2]))
    apart = (np.diff(notes[order, 2]) > 0) | (np.diff(notes[order, 0]) > 1.01 * tolerance)
    breaks = np.flatnonzero(apart) + 1
    _, chosen = np.unique(breaks // BLOCK_NOTES, return_index=True)
    for block in np.split(order, breaks[chosen]):
        block = np.sort(block)
        yield block[block < len(wanted)], block[block >= len(wanted)] - len(wanted)
