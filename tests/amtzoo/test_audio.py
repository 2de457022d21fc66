import io

import av
import numpy as np
import pytest

from amtzoo import AmtzooError
from amtzoo.audio import Conditioner, audio_files, read_audio, read_blocks
from sounds import RATE, SCALE, tones, write_audio

CLEAN = tones(SCALE)


def assert_sounds_like_the_scale(samples, likeness=0.98):
    """Correlation collapses if the audio is a millisecond early or late."""
    assert abs(len(samples) - len(CLEAN)) < 0.05 * RATE
    shared = min(len(samples), len(CLEAN))
    assert np.corrcoef(samples[:shared], CLEAN[:shared])[0, 1] > likeness


def from_array(array, sample_rate):
    return np.concatenate(list(read_blocks(array, RATE, sample_rate)))


@pytest.mark.parametrize(
    ("name", "codec", "rate", "channels"),
    [
        ("a.wav", "pcm_u8", 8000, 1),
        ("a.wav", "pcm_s24le", 96000, 2),
        ("a.wav", "pcm_f32le", 192000, 6),
        ("a.flac", "flac", 44100, 2),
        ("a.mp3", "libmp3lame", 44100, 2),
        ("a.ogg", "libopus", 48000, 1),
        ("a.m4a", "aac", 48000, 2),
        ("曲 é.v1.2 [x]:1.wav", "pcm_s16le", 22050, 1),
    ],
)
def test_any_codec_rate_and_layout_gives_the_same_audio(tmp_path, name, codec, rate, channels):
    samples = np.tile(tones(SCALE, rate=rate)[:, None], channels)
    assert_sounds_like_the_scale(
        read_audio(write_audio(tmp_path / name, samples, rate, codec), RATE)
    )


def test_content_decides_and_not_the_suffix(tmp_path):
    path = write_audio(tmp_path / "a.m4a", CLEAN).rename(tmp_path / "a.mp3")
    assert_sounds_like_the_scale(read_audio(path, RATE))


def test_paths_bytes_and_files_agree(tmp_path):
    path = write_audio(tmp_path / "a.flac", CLEAN)
    for source in (str(path), path.read_bytes(), io.BytesIO(path.read_bytes())):
        np.testing.assert_array_equal(read_audio(source, RATE), read_audio(path, RATE))


@pytest.mark.parametrize("with_sound", [True, False])
def test_video(tmp_path, with_sound):
    path = tmp_path / "clip.mp4"
    with av.open(path, "w") as output:
        pictures = output.add_stream("mpeg4", rate=1, width=32, height=32)
        if with_sound:
            sound = output.add_stream("aac", rate=RATE, layout="mono")
            frame = av.AudioFrame.from_ndarray(CLEAN[None], "fltp", "mono")
            frame.rate, frame.pts = RATE, 0
            output.mux(sound.encode(frame) + sound.encode(None))
        output.mux(pictures.encode(av.VideoFrame(32, 32)) + pictures.encode(None))
    if with_sound:
        assert_sounds_like_the_scale(read_audio(path, RATE))
    else:
        with pytest.raises(AmtzooError, match="no audio track"):
            read_audio(path, RATE)


@pytest.mark.parametrize(
    "array",
    [
        CLEAN.astype(np.float64),
        (CLEAN * 2**15).astype(np.int16),
        (CLEAN * 2**31).astype(np.int32),
        (CLEAN * 2**15).astype(np.int32),
        (CLEAN * 2**15).astype(np.int64),
        (CLEAN * 2**31).astype(np.int64),
        (CLEAN * 2.0**63).astype(np.int64),
        (CLEAN * 128 + 128.5).astype(np.uint8),
        np.stack([CLEAN, CLEAN]),
        np.stack([CLEAN, CLEAN], axis=1),
        np.stack([CLEAN, -CLEAN], axis=1),
    ],
    ids=[
        "float64",
        "int16",
        "int32",
        "16 in 32",
        "16 in 64",
        "32 in 64",
        "int64",
        "uint8",
        "channels first",
        "stereo",
        "opposite phase",
    ],
)
def test_arrays_of_any_type_and_shape_keep_their_level(array):
    np.testing.assert_allclose(from_array(array, RATE), CLEAN, atol=0.005)


@pytest.mark.parametrize(
    ("source", "sample_rate", "cause"),
    [
        (CLEAN, None, "sample_rate"),
        (CLEAN, 0, "sample rate 0"),
        (np.array([0, np.nan]), RATE, "NaN"),
        (CLEAN * 2**15, RATE, "from -1 to 1"),
        (np.zeros((9, 9, 9)), RATE, "shape"),
        ([0.0, 0.1], RATE, "not list"),
        (b"", None, "cannot read"),
        (b"plain text " * 50, None, "not audio"),
        ("missing.wav", None, "missing.wav: No such file"),
    ],
)
def test_bad_input_names_its_cause(source, sample_rate, cause):
    with pytest.raises(AmtzooError, match=cause):
        from_array(source, sample_rate)


def test_a_live_block_of_widened_integers_is_refused():
    with pytest.raises(AmtzooError, match="use int16"):
        Conditioner(RATE, RATE).feed(np.array([0, 9000, -9000], np.int64))


def test_a_playlist_cannot_open_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "private.wav", CLEAN)
    with pytest.raises(AmtzooError):
        read_audio(b"ffconcat version 1.0\nfile private.wav\n", RATE)


@pytest.mark.parametrize(("rate", "channels"), [(RATE, 1), (RATE, 2), (44100, 1)])
def test_joined_mp3s_are_read_to_the_end(tmp_path, rate, channels):
    second = np.tile(tones(SCALE, rate=rate)[:, None], channels)
    parts = write_audio(tmp_path / "a.mp3", CLEAN), write_audio(tmp_path / "b.mp3", second, rate)
    samples = read_audio(b"".join(part.read_bytes() for part in parts), RATE)
    assert len(samples) == pytest.approx(2 * len(CLEAN), abs=0.3 * RATE)
    assert samples[-len(CLEAN) :].std() > 0.8 * CLEAN.std()


def test_hidden_files_and_folders_with_a_suffix_are_not_recordings(tmp_path):
    (tmp_path / "Album.flac").mkdir()
    for name in ("a.WAV", "._a.wav", "notes.txt"):
        (tmp_path / name).touch()
    assert audio_files(tmp_path) == [tmp_path / "a.WAV"]
