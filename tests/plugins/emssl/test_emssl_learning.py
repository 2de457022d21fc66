import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from amtzoo_emssl.learning import Classifier, fit_labelled, iterate
from amtzoo_emssl.mixture import Mixture

BOTH = {"classwise": True, "weighting": True}


def notes(rng, index, count):
    """Each lies somewhere along its class's line, so that a few say little of the rest."""
    centres = ([rng.normal(0, 2), 3 * index + rng.normal(0, 0.5)] for _ in range(count))
    return [rng.normal(centre, 0.5, (12, 2)).astype(np.float32) for centre in centres]


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    labelled = [notes(rng, index, 2) for index in range(3)]
    unlabelled = [note for index in range(3) for note in notes(rng, index, 9)]
    return fit_labelled(labelled, 2, 0.03, rng), labelled, unlabelled


def test_the_likelihood_is_the_textbook_one(problem):
    (mixture, *_), _, (frames, *_) = problem
    densities = norm.logpdf(frames[:, None], mixture.means, np.sqrt(mixture.variances)).sum(2)
    expected = logsumexp(densities, 1, b=mixture.shares)
    assert mixture.log_likelihood(frames) == pytest.approx(expected, abs=1e-3)


def test_em_never_lowers_the_likelihood(problem):
    frames = np.concatenate(problem[2])
    mixture, totals = Mixture.by_k_means(frames, 5, 0.03, np.random.default_rng(0)), []
    for _ in range(12):
        totals.append(mixture.log_likelihood(frames).sum())
        mixture = mixture.refit(frames, 1)
    assert np.diff(totals).min() > -1e-3
    assert totals[-1] > totals[0] + 1


def test_a_weight_is_that_many_copies(problem):
    (mixture, *_), _, (first, second, *_) = problem
    weighted = mixture.refit(np.concatenate([first, second]), 3, np.float32([3] * 12 + [1] * 12))
    copied = mixture.refit(np.concatenate([first, first, first, second]), 3)
    for name, values in vars(copied).items():
        assert getattr(weighted, name) == pytest.approx(values, abs=1e-3)


def test_fewer_frames_than_components_still_fit():
    frames = np.ones((2, 3), np.float32)
    mixture = Mixture.by_k_means(frames, 16, 0.03, np.random.default_rng(0)).refit(frames, 3)
    assert np.isfinite(mixture.log_likelihood(5 * frames)).all()


@pytest.mark.parametrize("classwise", [False, True])
def test_iterating_never_lowers_the_objective(problem, classwise):
    start, labelled, unlabelled = problem
    steps = iterate(*problem, classwise=classwise, weighting=False, rounds=9)
    totals = [
        sum(each.log_likelihood(np.concatenate(labelled[i])).sum() for i, each in enumerate(state))
        + Classifier(unlabelled).scores(state).max(0).sum()
        for state in (start, *(step.mixtures for step in steps))
    ]
    assert np.diff(totals).min() > -1e-2
    assert totals[-1] > totals[0] + 10


def test_a_classwise_step_leaves_the_other_classes_alone(problem):
    before = problem[0]
    for number, step in enumerate(iterate(*problem, rounds=2, **BOTH)):
        changed = [index for index in range(3) if step.mixtures[index] is not before[index]]
        assert changed == [number % 3]
        before = step.mixtures
    assert number == 5


def test_the_weight_falls_to_one_and_then_the_run_settles(problem):
    weights = [step.weight for step in iterate(*problem, rounds=50, **BOTH)][::3]
    assert weights[:5] == [5, 4, 3, 2, 1]
    assert len(weights) < 10


def test_unlabelled_notes_teach_what_the_labelled_ones_missed(problem):
    rng = np.random.default_rng(1)
    test = Classifier([note for index in range(3) for note in notes(rng, index, 100)])
    *_, last = iterate(*problem, rounds=20, **BOTH)
    before, after = (
        np.mean(test.labels(each) == np.arange(300) // 100) for each in (problem[0], last.mixtures)
    )
    assert after > before
