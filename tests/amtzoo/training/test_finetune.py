import shutil
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import amtzoo
from amtzoo import Note, Transcription
from amtzoo.errors import AmtzooError
from amtzoo.evaluation import evaluate
from amtzoo.store.config import Component
from amtzoo.store.folder import WEIGHTS, ModelFolder
from amtzoo.training import runs
from amtzoo.training.assembly import TorchModel
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.export import write_model
from amtzoo.training.finetune import _best, finetune
from sounds import SCALE, tones, write_audio

STEPS = 50


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("takes"), np.random.default_rng(0)
    for name in ("air", "air__again", "bourree", "courante", "double"):
        pitches = rng.integers(55, 76, 12).tolist()
        notes = [Note(0.1 + 0.33 * n, 0.35 + 0.33 * n, p, 90) for n, p in enumerate(pitches)]
        write_audio(folder / f"{name}.wav", tones(notes))
        Transcription(notes).save(folder / f"{name}.csv")
    return folder


@pytest.fixture(scope="module")
def untaught(tmp_path_factory):
    """An int8 model that knows nothing."""
    torch.manual_seed(0)
    network = Component("overtone", {"width": 16, "blocks": 1})
    model = TorchModel.build("pupil", Component("harmonic"), network)
    return write_model(model, tmp_path_factory.mktemp("pupil"), calibration=[tones(SCALE)[:16384]])


@pytest.fixture(scope="module", autouse=True)
def _quick_calibration():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "CALIBRATION_CLIPS", 4)
        yield


@pytest.fixture(scope="module")
def taught(untaught, data, tmp_path_factory):
    """A run that was interrupted, and then resumed."""
    output, steps = tmp_path_factory.mktemp("taught"), []

    def interrupt(done, step, metrics):
        steps.append(step)
        if step == 40 and steps.count(40) == 1:
            raise KeyboardInterrupt

    settings = {"steps": STEPS, "learning_rate": 0.01, "report": interrupt}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("amtzoo.training.loop.time", SimpleNamespace(monotonic=count().__next__))
        with pytest.raises(KeyboardInterrupt):
            finetune(untaught.path, data, output, **settings)
    outcome = finetune(untaught.path, data, output, **settings)
    assert steps.count(20) == 1
    return outcome


def recipe_of(output):
    return Checkpoint.read(output / "training" / "candidate").recipe


def test_the_folder_scores_what_was_reported_on_pieces_that_gave_no_gradient(taught):
    assert taught.kept == "fine-tuned"
    assert taught.after["note"] > taught.before["note"] + 50
    model = amtzoo.load(taught.folder.path)
    assert (model.config.precision, model.config.training.steps) == ("int8", STEPS)
    measured = evaluate(model, taught.division.test.pieces).mean["note"].f1
    assert 100 * measured == pytest.approx(taught.after["note"], abs=0.01)
    (source,) = recipe_of(taught.folder.path).data.labelled
    held = [*taught.division.tuning.pieces, *taught.division.test.pieces]
    assert {piece.audio for piece in source.pieces()}.isdisjoint(p.audio for p in held)


def test_the_card_names_no_file(taught, data):
    for name in ("README.md", "config.json"):
        text = (taught.folder.path / name).read_text()
        assert not any(word in text for word in (data.name, "bourree", "courante", "double"))


def test_training_that_harms_is_thrown_away(cli, taught, data, tmp_path):
    arguments = "--only", "air*", "--steps", 3, "--learning-rate", 2, "--unlabelled", data
    result = cli("finetune", taught.folder.path, data, "-o", tmp_path, *arguments)
    assert result.returncode == 0
    assert "all come from one piece" in result.stdout
    assert "the original weights were kept" in result.stdout
    assert ModelFolder.open(tmp_path).read(WEIGHTS) == taught.folder.read(WEIGHTS)
    recipe = recipe_of(tmp_path)
    unlabelled = [piece.name for piece in recipe.data.unlabelled[0].pieces()]
    assert unlabelled == ["bourree.wav", "courante.wav", "double.wav"]
    assert recipe.trainer == Component("vat", {"epsilon": 0.2})


def test_a_finished_run_keeps_the_edits_to_its_config(untaught, taught, data, tmp_path):
    config = shutil.copytree(taught.folder.path, tmp_path / "run") / "config.json"
    config.write_text(edited := config.read_text().replace('"unknown"', '"mit"'))
    again = finetune(untaught.path, data, config.parent, steps=STEPS, learning_rate=0.01)
    assert (again.folder.config.about.license, config.read_text()) == ("mit", edited)


def test_labels_without_a_pedal_do_not_teach_it(data, tmp_path):
    losses = {}

    def stop(done, step, metrics):
        losses.update(metrics)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        finetune("overtone-piano", data, tmp_path, steps=1, report=stop)
    assert losses["loss/pedal"] == losses["loss/held"] == 0 < losses["loss/onset"]


def test_the_models_own_output_is_refused(model, data, tmp_path):
    take = shutil.copy(data / "air.wav", tmp_path)
    model.transcribe(take).save(tmp_path / "air.mid")
    with pytest.raises(AmtzooError, match="the model's own output"):
        finetune("overtone-general", tmp_path, tmp_path / "out")


@pytest.mark.parametrize(("note", "kept"), [(90.35, "new thresholds"), (89, "before")])
def test_only_a_real_fall_in_onsets_outweighs_a_gain_in_offsets(note, kept):
    before, retuned = {"note": 90.4, "note-offset": 56.3}, {"note": note, "note-offset": 67.9}
    assert _best({"before": before, "new thresholds": retuned}) == kept


def test_a_run_does_not_resume_on_other_labels(untaught, taught, data, tmp_path):
    shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    Transcription(SCALE).save(tmp_path / "air.csv")
    with pytest.raises(AmtzooError, match="holds a run on other recordings or labels"):
        finetune(untaught.path, tmp_path, taught.folder.path)


def test_a_model_without_weights_is_refused(untaught, data, tmp_path):
    folder = ModelFolder.write(tmp_path / "nmf", untaught.config, {"templates.npy": b""})
    with pytest.raises(AmtzooError, match="was not trained by gradient"):
        finetune(folder.path, data, tmp_path / "out")


def test_the_original_is_never_overwritten(untaught, data):
    with pytest.raises(AmtzooError, match="is in use"):
        finetune(untaught.path, data, untaught.path)


def test_a_wrong_label_is_named_before_anything_is_written(cli, untaught, data, tmp_path):
    shutil.copytree(data, tmp_path / "data")
    (tmp_path / "data" / "double.csv").write_text("onset,offset,pitch\n0,1,60\n1,2,H4\n")
    result = cli("finetune", untaught.path, tmp_path / "data", "-o", tmp_path / "out")
    assert result.returncode == 1
    assert "double.csv: line 3: the pitch 'H4'" in result.stderr
    assert not (tmp_path / "out").exists()
