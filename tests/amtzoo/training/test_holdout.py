from pathlib import Path

import numpy as np
import pytest

from amtzoo import Note, Transcription
from amtzoo.audio import read_audio
from amtzoo.datasets import find_pieces, read_labels, work_of
from amtzoo.errors import DataError
from amtzoo.registry.protocols import Piece
from amtzoo.training.holdout import as_source, divide, narrowed
from amtzoo.training.recipe import Recorded
from sounds import RATE, SCALE, tones, write_audio


def record(folder, name, notes, seconds):
    write_audio(folder / f"{name}.wav", tones(notes, seconds))
    Transcription(notes).save(folder / f"{name}.tsv")


def cut(folder, scratch, role):
    pieces = find_pieces(folder)
    labels = dict(zip(pieces, read_labels(pieces), strict=True))
    part = getattr(divide(pieces), role)
    return as_source(part, Recorded(folder), labels, scratch, RATE).pieces()


@pytest.mark.parametrize(
    ("works", "sizes"), [(3, [1, 1, 1]), (10, [6, 2, 2]), (500, [476, 12, 12])]
)
def test_a_mix_and_its_stems_stay_together(works, sizes):
    names = [f"{n}{end}.wav" for n in range(works) for end in ("", "__oboe", "__viola")]
    division = divide([Piece(name, Path(name)) for name in names])
    parts = [{work_of(piece.name) for piece in part.pieces} for part in division]
    assert list(map(len, parts)) == sizes
    assert len(set().union(*parts)) == works


def test_of_two_pieces_the_longer_trains(tmp_path):
    record(tmp_path, "long", SCALE, 6)
    record(tmp_path, "short", SCALE, 5)
    division = divide(find_pieces(tmp_path))
    assert [(part.pieces[0].name, str(part)) for part in division] == [
        ("long.wav", "1 recording"),
        ("short.wav", "0% to 50% of 1 recording"),
        ("short.wav", "50% to 100% of 1 recording"),
    ]


def test_one_piece_is_cut_with_its_labels(tmp_path):
    record(tmp_path / "data", "a", [Note(1, 3.25, 60), Note(3.5, 4.5, 62, 90)], 5)
    (excerpt,) = cut(tmp_path / "data", tmp_path / "scratch", "tuning")
    assert excerpt.labels().notes == [Note(0.5, 1, 62, 90)]
    whole = read_audio(tmp_path / "data" / "a.wav", RATE)
    np.testing.assert_allclose(read_audio(excerpt.audio, RATE), whole[3 * RATE : 4 * RATE], 0, 1e-4)


def test_a_part_without_notes_is_refused(tmp_path):
    record(tmp_path / "data", "a", SCALE[:2], 5)
    with pytest.raises(DataError, match=r"a\.wav has no labelled notes from 80% to 100%"):
        cut(tmp_path / "data", tmp_path / "scratch", "test")


def test_a_name_is_not_taken_for_a_pattern(tmp_path):
    for name in ("take1.wav", "take[1].wav"):
        (tmp_path / name).touch()
    bracketed = find_pieces(tmp_path)[1:]
    assert narrowed(Recorded(tmp_path), bracketed).pieces() == bracketed
