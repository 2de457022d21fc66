import glob
from pathlib import Path

import pytest

from amtzoo.datasets import find_pieces, matching, read_labels, work_of
from amtzoo.errors import DataError
from amtzoo.registry.protocols import Piece
from sounds import SCALE, tones, write_audio


@pytest.fixture
def folder(tmp_path):
    return write_audio(tmp_path / "takes" / "a.wav", tones(SCALE)).parent


def test_a_broken_layout_does_not_hide_the_others(folder, install, caplog):
    source = """
        class Layout:
            def recognises(self, root):
                raise RuntimeError("out of order")

        layout = Layout()

        @hookimpl
        def amtzoo_datasets():
            return {"absent": "no_such_module:layout", "angry": "faulty:layout"}
    """
    install("faulty", source)
    (folder / "MUS").mkdir()
    (folder / "a.wav").rename(folder / "MUS" / "MAPS_MUS-a_ENSTDkCl.wav")
    assert [piece.name for piece in find_pieces(folder)] == ["a__ENSTDkCl"]
    assert "no_such_module" in caplog.text
    assert "out of order" in caplog.text


def test_missing_things_are_named(folder):
    with pytest.raises(DataError, match="there is no folder"):
        find_pieces(folder / "absent")
    with pytest.raises(DataError, match="holds no recordings of maps in 'test'"):
        find_pieces(folder, "maps", "test")
    with pytest.raises(DataError, match=r"no labels were found for .*a\.wav"):
        read_labels(find_pieces(folder))


def test_labels_in_another_unit_are_refused(folder):
    (folder / "a.csv").write_text("onset,offset,pitch\n0,700,60\n800,1200,62\n1300,1700,64\n")
    with pytest.raises(DataError, match=r"a\.wav lasts 4\.5 s.*not in seconds"):
        read_labels(find_pieces(folder))


def test_a_mix_and_its_stems_are_one_work():
    assert {work_of(name) for name in ("mixes/Op.1.wav", "op.1__viola.FLAC", "Op.1")} == {"op.1"}


def test_listed_names_are_not_tried_as_patterns(monkeypatch):
    pieces = [Piece(f"take [{n}].wav", Path()) for n in range(6)]
    assert matching(pieces, ["*3*", pieces[0].name]) == [pieces[0], pieces[3]]
    monkeypatch.delattr("amtzoo.datasets.fnmatch")
    assert matching(pieces, [glob.escape(piece.name) for piece in pieces[:4]]) == pieces[:4]
