import librosa
import numpy as np
import pytest
import torch

from amtzoo_standard.mel import Mel
from sounds import RATE, SCALE, tones

AUDIO = (tones(SCALE[:2]) + np.random.default_rng(0).normal(0, 0.003, 24000))[: 40 * 512]


def by_librosa(power, htk):
    spectrum = np.abs(librosa.stft(AUDIO, n_fft=2048, hop_length=512))[:, :-1] ** power
    filters = librosa.filters.mel(sr=RATE, n_fft=2048, n_mels=229, fmin=30, fmax=8000, htk=htk)
    return (filters @ spectrum).T


def min_max(values):
    return (values - values.min()) / np.ptp(values)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("min-max", lambda: min_max(np.log(by_librosa(2, htk=False) + 1e-5))),
        ("log-magnitude", lambda: np.log(by_librosa(1, htk=True))),
        ("decibels", lambda: 10 * np.log10(by_librosa(2, htk=False))),
    ],
)
def test_each_scale_matches_librosa_and_stays_in_its_range(scale, expected):
    mel = Mel(scale=scale)
    features = mel(torch.tensor(np.stack([AUDIO, 0 * AUDIO]), dtype=torch.float32))
    np.testing.assert_allclose(features[0, 0], expected(), atol=0.01)
    assert mel.spec.low - 1e-4 <= features.min() <= features.max() <= mel.spec.high
