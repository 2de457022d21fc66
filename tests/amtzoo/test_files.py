import pytest

from amtzoo import AmtzooError
from amtzoo.files import atomically


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "take.mid"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomically(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(AmtzooError, match=r"cannot write .*take\.mid"):
        atomically(tmp_path / "file" / "take.mid").__enter__()
