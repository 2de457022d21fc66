import wave

import numpy as np
import pytest

from amtzoo import AmtzooError, Note, Transcription
from amtzoo.audio import read_audio
from sounds import RATE, SCALE, assert_same_notes, tones, write_audio


def ears(path):
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(-1), np.int16).reshape(-1, 2) / 32767
        return *samples.T, file.getframerate()


def test_the_recording_is_on_the_left_and_the_notes_are_on_the_right(model, tmp_path):
    take = write_audio(tmp_path / "take.flac", tones([Note(0, 4.5, 45, 80)]))
    Transcription(SCALE).save(tmp_path / "both.wav", audio=take)
    left, right, rate = ears(tmp_path / "both.wav")
    assert np.abs(left - read_audio(take, rate)).max() < 1e-4
    assert_same_notes(model.transcribe(right, rate).notes, SCALE)


def test_a_long_note_runs_smoothly_across_blocks(tmp_path):
    notes = [Note(0.1, 12, 45, 80)]
    Transcription(notes).save(tmp_path / "a.wav", audio=tones(notes), sample_rate=RATE)
    _, right, _ = ears(tmp_path / "a.wav")
    assert np.abs(np.diff(right)).max() < 0.1 * right.max()


@pytest.mark.parametrize("name", ["take.wav", "link.wav", "folder/../take.wav"])
def test_a_result_never_replaces_its_recording(model, tmp_path, name):
    take = write_audio(tmp_path / "take.wav", tones(SCALE[:1]))
    (tmp_path / "link.wav").symlink_to(take)
    (tmp_path / "folder").mkdir()
    before = take.read_bytes()
    with take.open("rb") as file:
        results = model.transcribe(take), model.transcribe(file), model.analyse(take).transcribe()
    for result in results:
        with pytest.raises(AmtzooError, match="the recording itself"):
            result.save(tmp_path / name)
    with pytest.raises(AmtzooError, match="the recording itself"):
        Transcription(SCALE).save(tmp_path / name, audio=str(take))
    assert take.read_bytes() == before


def test_the_command_never_replaces_its_input(cli, tmp_path):
    take = write_audio(tmp_path / "take.wav", tones(SCALE[:1]))
    before = take.read_bytes()
    assert cli("transcribe", take, "-f", "wav", "--overwrite").returncode == 1
    assert cli("transcribe", take, "-f", "wav", "-o", tmp_path / "out").returncode == 0
    assert take.read_bytes() == before
    assert ears(tmp_path / "out/take.wav")[1].any()


def test_an_array_is_not_kept_so_it_is_asked_for(model, tmp_path):
    with pytest.raises(AmtzooError, match="audio="):
        model.transcribe(tones(SCALE[:1]), RATE).save(tmp_path / "a.wav")
    assert not list(tmp_path.iterdir())


def test_no_output_can_pass_for_its_recording(cli, model, tmp_path):
    take = write_audio(tmp_path / "take.mp3", tones(SCALE[:1]))
    for place in ([], ["-o", tmp_path]):
        assert "another folder" in cli("transcribe", tmp_path, "-f", "wav", *place).stderr
    with pytest.raises(AmtzooError, match="another folder"):
        model.transcribe(take).save(tmp_path / "take.WAV")
    assert list(tmp_path.iterdir()) == [take]
