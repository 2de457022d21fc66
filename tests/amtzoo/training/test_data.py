import resource

import numpy as np
import pytest

from amtzoo import AmtzooError, Note, Transcription
from amtzoo.formats.wav import write_mono
from amtzoo.training import cache
from amtzoo.training.data import Recordings
from amtzoo.training.recipe import Data, Recorded
from sounds import RATE, tones, write_audio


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


@pytest.fixture
def maps(tmp_path):
    """The piece for training is silent, and the one for testing is not."""
    for name, level in (("a_AkPnBcht", 0), ("b_ENSTDkCl", 0.5)):
        write_mono(tmp_path / "MUS" / f"MAPS_MUS-{name}.wav", np.full(160, level, np.float32), RATE)
    return tmp_path


@pytest.mark.parametrize(("split", "heard"), [(None, False), ("all", True)])
def test_a_test_split_is_trained_on_only_when_asked_for(maps, split, heard):
    recordings = Recordings(Recorded(maps, split=split), RATE, labelled=False)
    clips = (recordings.clip(np.random.default_rng(seed), 0.01) for seed in range(20))
    assert any(clip.audio.any() for clip in clips) == heard


@pytest.mark.parametrize("role", ["labelled", "unlabelled"])
def test_validation_is_apart_from_training(maps, role):
    Data(**{role: [Recorded(maps)]}, validation=[Recorded(maps, split="test")]).insist_apart()
    with pytest.raises(AmtzooError, match=r"shares .*a_AkPnBcht\.wav with"):
        Data(**{role: [Recorded(maps)]}, validation=[Recorded(maps)]).insist_apart()


def test_another_release_fills_the_cache_anew(monkeypatch):
    cache.cached([], "count", lambda: np.ones(1))
    assert len(cache.cached([], "count", lambda: np.ones(2))) == 1
    monkeypatch.setattr(cache, "VERSION", "99")
    assert len(cache.cached([], "count", lambda: np.ones(2))) == 2


def test_a_transposed_clip_sounds_where_its_labels_say(tmp_path):
    note = Note(0.5, 1, 69, 80)
    write_audio(tmp_path / "a.wav", tones([note], seconds=1.2))
    Transcription([note]).save(tmp_path / "a.tsv")
    recordings, pitches = Recordings(Recorded(tmp_path, transpose=4), RATE, labelled=True), set()
    for seed in range(40):
        audio, [(onset, _, pitch, _, _)], _ = recordings.clip(np.random.default_rng(seed), 2)
        assert len(audio) == 2 * RATE
        assert np.argmax(np.abs(audio) > 0.01) / RATE == pytest.approx(onset, abs=0.005)
        hertz = np.abs(np.fft.rfft(audio)).argmax() / 2
        assert 69 + 12 * np.log2(hertz / 440) == pytest.approx(pitch, abs=0.2)
        pitches.add(pitch)
    assert pitches == set(range(65, 74))
