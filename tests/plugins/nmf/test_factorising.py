from itertools import pairwise

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from amtzoo_nmf.attack_decay import AttackDecay
from amtzoo_nmf.blas import one_blas_thread
from amtzoo_nmf.convolutive import Convolutive
from amtzoo_nmf.settings import Settings
from amtzoo_nmf.templates import LEAD, solve

KEYS, BANDS, FRAMES = 3, 20, 40


def random(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 1, shape).astype(np.float32)


CONVOLUTIVE = Convolutive(random(5, KEYS, BANDS) ** 4)
ATTACK_DECAY = AttackDecay(
    random(KEYS, BANDS) ** 4, random(KEYS, BANDS, seed=1) ** 4, random(KEYS) / 3, random(9)
)
both = pytest.mark.parametrize("templates", [CONVOLUTIVE, ATTACK_DECAY])


def plainly(templates, spectra, iterations):
    settings = Settings(iterations=iterations, stride=1, sparsity=0, noise_bands=0)
    return solve(templates, spectra, settings)[0]


def strikes(*places):
    activations = np.zeros((FRAMES, KEYS), np.float32)
    activations[tuple(zip(*places, strict=True))] = 1
    return activations


def test_a_strike_plays_its_template():
    spectra = CONVOLUTIVE.synthesise(strikes((7, 1)))
    np.testing.assert_allclose(spectra[7:12], CONVOLUTIVE.patches[:, 1])
    assert not spectra[:7].any() and not spectra[12:].any()


def test_a_strike_is_a_knock_and_a_decay():
    attack, decay, rate = (part[1] for part in list(vars(ATTACK_DECAY).values())[:3])
    expected = np.zeros((FRAMES, BANDS))
    expected[3:12] += np.outer(ATTACK_DECAY.knock, attack)
    expected[7:] += np.outer(np.exp(-rate * np.arange(FRAMES - 7)), decay)
    np.testing.assert_allclose(ATTACK_DECAY.synthesise(strikes((7, 1))), expected, atol=1e-6)


@both
def test_correlating_is_the_transpose_of_synthesising(templates):
    activations, spectra = random(FRAMES, KEYS), random(FRAMES, BANDS)
    assert (templates.synthesise(activations) * spectra).sum() == pytest.approx(
        (activations * templates.correlate(spectra)).sum(), rel=1e-5
    )


@both
def test_plain_updates_lower_the_divergence_and_keep_the_sum(templates):
    spectra = random(FRAMES, BANDS, seed=2) ** 3
    fits = [templates.synthesise(plainly(templates, spectra, n)) for n in range(1, 8)]
    divergences = [(spectra * np.log(spectra / fit) - spectra + fit).sum() for fit in fits]
    assert all(later < earlier for earlier, later in pairwise(divergences))
    assert [fit.sum() for fit in fits] == pytest.approx([spectra.sum()] * 7, rel=1e-4)


@both
def test_an_exact_mixture_gives_back_its_strikes(templates):
    struck = strikes((5, 0), (5, 2), (8, 1), (20, 0))
    found = plainly(templates, templates.synthesise(struck), 300)
    np.testing.assert_allclose(found, struck, atol=0.1)


def test_learning_recovers_a_template():
    patch = CONVOLUTIVE.patches[:, :1] * np.float32([5, 4, 3, 2, 1])[:, None, None]
    activation = strikes((LEAD, 0))[:, :1] + strikes((LEAD + 3, 0))[:, :1] / 4
    learnt = Convolutive.learn([Convolutive(patch).synthesise(activation)], 5, 200)
    np.testing.assert_allclose(learnt.patches, patch / patch.sum(), atol=1e-3)


def test_learning_recovers_the_rates_of_decay():
    notes = [ATTACK_DECAY.synthesise(strikes((LEAD, key))) for key in range(KEYS)]
    learnt = AttackDecay.learn(notes, 9, 100)
    np.testing.assert_allclose(learnt.rates, ATTACK_DECAY.rates, rtol=0.05)


def test_the_limit_on_threads_lasts_until_its_last_user_leaves():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() <= {1}
        assert threads() == before
