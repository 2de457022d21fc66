from fractions import Fraction

import pytest
import torch

from amtzoo import AmtzooError
from amtzoo.training.importing import import_checkpoint


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"weight": torch.ones(3)}, "none of the known layouts: .*reconvat"),
        (torch.ones(3), "holds no named weights"),
        ({"weight": Fraction(1, 2)}, "holds code as well as weights"),
    ],
)
def test_what_is_not_known_weights_is_refused_and_nothing_is_written(tmp_path, content, cause):
    torch.save(content, tmp_path / "weights.pt")
    with pytest.raises(AmtzooError, match=cause):
        import_checkpoint(tmp_path / "weights.pt", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_missing_or_cut_file_is_named(tmp_path):
    path = tmp_path / "weights.pt"
    with pytest.raises(AmtzooError, match=r"weights\.pt: No such file"):
        import_checkpoint(path, tmp_path / "model")
    torch.save({"weight": torch.ones(3000)}, path)
    path.write_bytes(path.read_bytes()[:6000])
    with pytest.raises(AmtzooError, match=r"weights\.pt: it is not a whole PyTorch file"):
        import_checkpoint(path, tmp_path / "model")


def test_a_folder_in_use_is_left_alone(tmp_path):
    torch.save({}, tmp_path / "weights.pt")
    with pytest.raises(AmtzooError, match="is in use"):
        import_checkpoint(tmp_path / "weights.pt", tmp_path)


def test_a_broken_importer_does_not_stop_the_others(install, caplog, tmp_path):
    install("broken", "@hookimpl\ndef amtzoo_importers(): return {'aaa': 'not_installed:read'}")
    torch.save({"onset_stack.0.cnn.0.weight": torch.ones(1, 1, 3, 3)}, tmp_path / "weights.pt")
    with pytest.raises(AmtzooError, match="the Onsets and Frames checkpoint has no weights under"):
        import_checkpoint(tmp_path / "weights.pt", tmp_path / "model")
    assert "importer aaa was skipped" in caplog.text
