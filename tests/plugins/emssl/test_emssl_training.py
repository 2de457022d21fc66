import shutil

import numpy as np
import pytest

import amtzoo
from amtzoo import AmtzooError, Note
from amtzoo.store.folder import ModelFolder
from amtzoo.testing import check_model, check_plugin, check_recipe
from amtzoo.training.fitting import fit
from amtzoo.training.recipe import read_recipe
from amtzoo_emssl import experiment
from amtzoo_emssl.experiment import INSTRUMENTS
from sounds import RATE, tones, write_audio

SMALL = {"trainer": {"name": "em-ssl", "components": 2}}


def note(kind, pitch):
    plain = tones([Note(0.05, 0.5, pitch, 90)], 0.6)
    return plain if kind == "soft" else np.tanh(300 * plain) / 4


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("classes")
    for kind in ("soft", "buzz"):
        for folder, pitches in {"labelled": (55, 60, 65), "held": (58,)}.items():
            for pitch in pitches:
                write_audio(root / folder / kind / f"{pitch}.wav", note(kind, pitch))
        write_audio(root / "unlabelled" / f"{kind}.wav", note(kind, 62))
    return root


def test_a_folder_for_each_class_makes_a_recogniser(cli, data, tmp_path):
    held = '--set=data.validation=[{path="held"}]'
    result = cli("train", "emssl-folders", "--data", data, "-o", tmp_path, held)
    assert result.returncode == 0, result.stderr
    model = amtzoo.load(tmp_path)
    for kind in ("soft", "buzz"):
        assert model.identify(note(kind, 63), RATE)[0].name == kind
    assert model.config.scores == {"held": {"family": 100, "instrument": 100}}
    assert model.config.training.steps >= 2
    assert "model.identify(" in (tmp_path / "README.md").read_text()
    assert str(data) not in (tmp_path / "config.json").read_text()
    check_model(tmp_path)
    assert "names instruments" in cli("export", tmp_path, "-o", tmp_path / "copy").stderr


def test_classes_can_be_rendered_alone_and_in_ensembles(tmp_path):
    instruments = {
        "first": {"sounds": ["*0"], "family": "synths", "program": 80},
        "second": {"sounds": ["*1"]},
        "duet": {"ensemble": ["first", "second"]},
    }
    changes = {
        "data": {"rendered": [{"synthesised": 2}]},
        "trainer": SMALL["trainer"] | {"phrases": 3, "instruments": instruments},
        "transcriber": {"name": "gmm", "texture": 2, "partials": 2, "hop": 400},
    }
    fit(read_recipe("emssl-folders", changes=changes), tmp_path)
    listed = [(each.name, each.program) for each in ModelFolder.open(tmp_path).config.instruments]
    assert listed == [("first", 80), ("second", None), ("duet", None)]
    check_model(tmp_path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda root: shutil.rmtree(root / "buzz"), "two or more classes"),
        (lambda root: write_audio(root / "stray.wav", note("soft", 60)), "stray.wav has no class"),
        (lambda root: write_audio(root / "mute/a.wav", np.zeros(RATE)), "'mute' has no recordings"),
    ],
)
def test_bad_folders_are_named(data, tmp_path, spoil, cause):
    spoil(shutil.copytree(data, tmp_path / "data") / "labelled")
    with pytest.raises(AmtzooError, match=cause):
        fit(read_recipe("emssl-folders", tmp_path / "data", SMALL), tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_plugin_conforms():
    check_plugin("emssl")
    check_recipe("emssl-instruments")
    check_model("emssl-instruments")


def test_a_split_by_source_tests_only_unheard_sources():
    notes, rng = [experiment.Note(source, None) for source in "aabbc"], np.random.default_rng(0)
    held = experiment.by_source(notes, rng)
    assert held in ([1, 1, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 0, 1])
    assert not any(experiment.by_source(notes[:2], rng))


def test_the_experiment_gives_its_table_and_plot(tmp_path, capsys):
    lines = ["file\tsource\tinstrument"]
    for index, (name, *_) in enumerate(INSTRUMENTS.values()):
        for take in range(3):
            write_audio(tmp_path / f"notes/{name}{take}.wav", note("soft", 40 + 5 * index))
            lines.append(f"{name}{take}.wav\tmaker{take}\t{name}")
    (tmp_path / "notes/index.tsv").write_text("\n".join(lines))
    experiment.compare(tmp_path, tmp_path, seeds=1)
    printed = capsys.readouterr().out.splitlines()
    both = [line for line in printed if line.startswith("with both")]
    assert both
    assert all("100.0 ± 0.0" in line for line in both)
    assert (tmp_path / "emssl.png").read_bytes().startswith(b"\x89PNG")
