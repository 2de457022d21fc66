"""Files that earlier releases wrote. They must keep opening, so they are never regenerated."""

import shutil
from pathlib import Path

import amtzoo
from amtzoo import Note, Pedal, Transcription
from amtzoo.training import runs
from amtzoo.training.recipe import read_recipe
from sounds import RATE, SCALE, assert_same_notes, tones

FORMAT_1 = Path(__file__).with_name("format-1")


def test_a_transcription_opens_whole():
    note = Note(0.5, 1.25, 60, 80, 0.9, bends=((0.0, 0.0), (0.5, 0.25)))
    expected = Transcription([note], [Pedal(1, 2)], program=40)
    assert Transcription.read(FORMAT_1 / "take.json") == expected


def test_a_models_graph_and_its_weights_both_find_the_notes(tmp_path):
    for folder in (FORMAT_1 / "model", runs.export(FORMAT_1 / "model", tmp_path / "copy").path):
        assert_same_notes(amtzoo.load(folder).transcribe(tones(SCALE), RATE).notes, SCALE)


def test_a_checkpoint_resumes(tmp_path):
    run, steps = shutil.copytree(FORMAT_1 / "run", tmp_path / "run"), []
    recipe = read_recipe(FORMAT_1 / "tiny.toml", changes={"schedule.steps": 3})
    folder = runs.train(recipe, run, lambda done, step, metrics: steps.append(step))
    assert (steps, folder.config.training.steps) == ([3], 3)
