import resource

import numpy as np

from amtzoo.formats.wav import write_mono
from amtzoo.training.data import Recordings
from amtzoo.training.recipe import Recorded
from sounds import RATE


def test_there_may_be_more_recordings_than_open_files(tmp_path):
    limits, most = resource.getrlimit(resource.RLIMIT_NOFILE), 256
    for number in range(most):
        write_mono(tmp_path / f"{number}.wav", np.full(160, 0.5, np.float32), RATE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, limits[1]))
    try:
        recordings, rng = (
            Recordings(Recorded(tmp_path), RATE, labelled=False),
            np.random.default_rng(0),
        )
        clips = [recordings.clip(rng, 0.01) for _ in range(most)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    np.testing.assert_allclose([clip.audio for clip in clips], 0.5, atol=1e-3)
