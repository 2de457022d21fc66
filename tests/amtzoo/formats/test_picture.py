import sys

import numpy as np
import pytest

from amtzoo import AmtzooError, Note, Transcription
from amtzoo.formats.picture import MAX_COLUMNS, compare
from sounds import RATE, SCALE, tones, write_audio

PNG = b"\x89PNG"


def loudest(figure, seconds):
    """The pitch at which the spectrogram is darkest."""
    (image,) = figure.axes[0].images
    levels, (start, end, low, high) = image.get_array(), image.get_extent()
    column = levels[:, int((seconds - start) / (end - start) * levels.shape[1])]
    return low + (column.argmax() + 0.5) / len(column) * (high - low)


def test_the_notes_lie_over_their_own_sound():
    figure = Transcription(SCALE).plot(audio=tones(SCALE), sample_rate=RATE)
    boxes = [path.get_extents() for path in figure.axes[0].collections[0].get_paths()]
    assert len(boxes) == len(SCALE)
    for box in boxes:
        assert box.y0 < loudest(figure, box.x0 + 0.2) < box.y1


def test_a_long_excerpt_takes_bounded_columns_and_keeps_its_times():
    notes = [Note(20, 21, 60, 80), Note(200, 201, 72, 80)]
    figure = Transcription(notes).plot(audio=tones(notes, 300), sample_rate=RATE)
    assert figure.axes[0].images[0].get_array().shape[1] <= MAX_COLUMNS
    assert figure.axes[0].get_xlim() == pytest.approx((15, 206), abs=0.2)
    assert [round(loudest(figure, time)) for time in (20.5, 200.5)] == [60, 72]


def test_each_reference_note_is_hit_once_at_most():
    reference = [Note(1, 2, 60), Note(3, 4, 60), Note(5, 6, 64)]
    found = [Note(0.96, 1, 60), Note(1.04, 2, 60), Note(3.06, 4, 60), Note(5.05, 5.1, 64)]
    groups = compare(reference, found)
    assert groups == {"hits": found[::3], "misses": [reference[1]], "extras": found[1:3]}
    legend = Transcription(found).plot(Transcription(reference)).axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == ["hits: 2", "misses: 1", "extras: 2"]


def test_a_reference_may_be_a_path(tmp_path):
    Transcription(SCALE).save(labels := tmp_path / "labels.tsv")
    legend = Transcription(SCALE[:3]).plot(str(labels)).axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == ["hits: 3", "misses: 5", "extras: 0"]


def test_a_notebook_shows_a_result_over_its_recording(model, tmp_path):
    result = model.transcribe(write_audio(tmp_path / "a.wav", tones(SCALE)))
    assert result.plot().axes[0].images
    assert result._repr_png_().startswith(PNG)


def test_silence_and_no_audio_are_drawn_too():
    assert Transcription().plot(audio=np.zeros(0), sample_rate=RATE)._repr_png_().startswith(PNG)


def test_the_command_colours_one_recording_against_a_reference(cli, tmp_path):
    take = write_audio(tmp_path / "a.wav", tones(SCALE))
    Transcription(SCALE).save(labels := tmp_path / "labels.tsv")
    assert "--format png" in cli("transcribe", take, "--reference", labels).stderr
    assert cli("transcribe", take, "-f", "png", "--reference", labels).returncode == 0
    assert (tmp_path / "a.png").read_bytes().startswith(PNG)


def test_a_missing_extra_is_named_and_a_notebook_falls_back_to_text(monkeypatch, tmp_path):
    monkeypatch.delitem(sys.modules, "amtzoo.formats.picture")
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(AmtzooError, match=r"\[plot\]"):
        Transcription(SCALE).save(tmp_path / "a.png")
    assert Transcription(SCALE)._repr_png_() is None
