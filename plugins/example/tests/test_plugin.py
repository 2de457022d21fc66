from pathlib import Path

import amtzoo
from amtzoo import testing
from amtzoo.store.config import Component
from amtzoo.training.assembly import TorchModel


def test_the_plugin_conforms() -> None:
    testing.check_plugin("example")
    testing.check_frontend("semitones")
    testing.check_transcriber("comb", frontend="semitones", width=4)
    testing.check_trainer("steady")
    testing.check_recipe("example-comb")
    testing.check_model("example-comb")
    testing.check_evaluator("pitch-class")
    testing.check_adapter("librosa-yin")


def test_the_dataset_conforms(tmp_path: Path) -> None:
    amtzoo.Transcription(testing.SCALE).save(tmp_path / "test/scale/notes.tsv")
    (tmp_path / "test/scale/take.wav").touch()
    testing.check_dataset("takes", tmp_path)


def test_the_importer_conforms() -> None:
    model = TorchModel.build("comb", Component("semitones"), Component("comb"))
    layers = model.system.get_submodule("network.layers")
    testing.check_importer("sequential", {"comb": layers.state_dict()})
