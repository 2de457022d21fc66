import mir_eval
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amtzoo.evaluation import Report, score
from amtzoo.notes import Note, Pedal, Performance, pitch_to_hz
from amtzoo_standard import evaluators


@st.composite
def crowded_pairs(draw):
    """A reference that spans several blocks of the matcher, and a sloppy copy of it."""
    rng = np.random.default_rng(draw(st.integers(0, 1 << 32)))
    count, seconds = draw(st.integers(1, 300)), draw(st.sampled_from([1, 5, 30]))
    wanted = np.column_stack(
        [
            rng.uniform(1, 1 + seconds, count),
            rng.uniform(0.2, 1, count),
            rng.integers(60, 64, count),
            rng.integers(30, 100, count),
        ]
    )
    found = wanted[rng.integers(count, size=count)]
    found += rng.uniform(-1, 1, found.shape) * [0.08, 0.15, 0.6, 10]
    return [
        Performance([Note(t, t + d, round(p), round(v)) for t, d, p, v in rows.round(3).tolist()])
        for rows in (wanted, found)
    ]


def for_mir_eval(performance):
    table = performance.note_table()
    return table[:, :2], pitch_to_hz(table[:, 2]), table[:, 3]


def pedalled(*presses):
    return Performance([], [Pedal(*press) for press in presses])


def struck(*velocities):
    return Performance([Note(n, n + 0.5, 60, velocity) for n, velocity in enumerate(velocities)])


@given(crowded_pairs())
def test_notes_score_as_in_mir_eval(pair):
    wanted, found = (for_mir_eval(side)[:2] for side in pair)
    for evaluator, ratio in ((evaluators.note, None), (evaluators.note_offset, 0.2)):
        expected = mir_eval.transcription.precision_recall_f1_overlap(
            *wanted, *found, offset_ratio=ratio
        )
        assert evaluator(*pair) == pytest.approx(expected[:3])


@given(crowded_pairs())
def test_velocities_score_as_in_mir_eval(pair):
    expected = mir_eval.transcription_velocity.precision_recall_f1_overlap(
        *for_mir_eval(pair[0]), *for_mir_eval(pair[1])
    )
    assert evaluators.note_offset_velocity(*pair) == pytest.approx(expected[:3])


@given(crowded_pairs())
def test_frames_score_as_on_a_drawn_roll(pair):
    rolls = np.zeros((2, 128, 3400), bool)
    clock = np.arange(3400) / 100 + 1e-9
    for roll, side in zip(rolls, pair, strict=True):
        for note in side.notes:
            roll[note.pitch] |= (note.onset <= clock) & (clock < note.offset)
    hits = rolls.all(0).sum()
    assert evaluators.frame(*pair)[:2] == pytest.approx(hits / rolls.sum((1, 2))[::-1])


@given(crowded_pairs())
def test_pedals_score_as_notes_in_mir_eval(pair):
    sides = [pedalled(*side.note_table()[:, :2].tolist()) for side in pair]
    expected = mir_eval.transcription.onset_precision_recall_f1(
        *(side.pedal_table() for side in sides), onset_tolerance=0.2
    )
    assert evaluators.pedal(*sides) == pytest.approx(expected)


@given(crowded_pairs())
def test_each_condition_can_only_lower_the_score(pair):
    scores = score(*pair, ["note", "note-offset", "note-offset-velocity"])
    assert scores["note"].f1 >= scores["note-offset"].f1 >= scores["note-offset-velocity"].f1


def test_a_performance_is_perfect_against_itself():
    performance = Performance(struck(40, 60, 90).notes, [Pedal(0.2, 1.7)])
    scores = score(performance, performance)
    assert len(scores) == 8
    for name, each in scores.items():
        assert each.headline == pytest.approx(0 if "error" in name else 1), name


def test_four_notes_by_hand():
    wanted = Performance([Note(n, n + 1, 60 + n) for n in range(4)])
    exact, short, late, sharp = Note(0, 1, 60), Note(1, 1.5, 61), Note(2.06, 3, 62), Note(3, 4, 64)
    found = Performance([exact, short, late, sharp, Note(9, 10, 70)])
    assert evaluators.note(wanted, found) == pytest.approx((2 / 5, 2 / 4, 4 / 9))
    assert evaluators.note_offset(wanted, found) == pytest.approx((1 / 5, 1 / 4, 2 / 9))
    assert evaluators.frame(wanted, found)[:2] == pytest.approx((244 / 444, 244 / 400))


def test_pedals_by_hand():
    wanted, found = pedalled((1, 2), (3, 4)), pedalled((1.2, 2), (3.25, 4), (5, 5.45))
    assert evaluators.pedal(wanted, found) == pytest.approx((1 / 3, 1 / 2, 2 / 5))
    assert evaluators.pedal_frame(wanted, found) == pytest.approx((0.775, 0.775, 0.775))


def test_velocity_errors_by_hand():
    wanted, louder = struck(40, 60, 80, 100), struck(50, 70, 90)
    assert evaluators.velocity_error(wanted, louder).error == pytest.approx(10 / 127)
    assert evaluators.velocity_error_fitted(wanted, louder).error == pytest.approx(0)
    flat = struck(64, 64, 64, 64)
    assert evaluators.velocity_error_fitted(wanted, flat).error == pytest.approx(20 / 127)


def test_what_the_labels_do_not_state_is_not_scored():
    found = Performance(struck(50, 70).notes, [Pedal(3, 4)])
    assert list(score(struck(0, 0), found)) == ["frame", "note", "note-offset"]


def test_finding_nothing_scores_zero():
    scores = score(Performance(struck(50).notes, [Pedal(3, 4)]), Performance())
    assert {"pedal", "pedal-frame", "note"} <= scores.keys()
    assert set(scores.values()) == {(0, 0, 0)}


def test_an_estimate_is_extended_by_its_own_pedal():
    sounding = Performance([Note(0, 2, 60)])
    released = Performance([Note(0, 0.5, 60)], [Pedal(0.2, 2)])
    assert score(sounding, released)["note-offset"].f1 == 1


def test_errors_are_averaged_over_pieces():
    report = Report({str(v): score(struck(50), struck(v)) for v in (52, 46)})
    assert report.mean["velocity-error"].error == pytest.approx(3 / 127)
