import subprocess
import sys

import numpy as np
import pytest

import amtzoo
from amtzoo import Note
from installing import installed
from sounds import RATE, assert_same_notes, tones


def test_a_new_plugin_installs_transcribes_and_passes_its_tests(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("new-plugin", "My_Flute").returncode == 0
    with installed(tmp_path / "My_Flute", tmp_path / "site"):
        assert "my-flute-melody" in cli("list").stdout
        assert "pitch tracker" in cli("info", "my-flute-melody").stdout
        model = amtzoo.load("my-flute-melody")
        notes = [Note(0.2 + i / 2, 0.6 + i / 2, p, 80) for i, p in enumerate(range(36, 94, 3))]
        assert_same_notes(model.transcribe(tones(notes), RATE).notes, notes)
        assert not model.transcribe(np.random.default_rng(0).normal(0, 0.1, RATE), RATE).notes
        own = [sys.executable, "-m", "pytest", "-q"]
        tests = subprocess.run(own, cwd="My_Flute", capture_output=True, text=True)
        assert "2 passed" in tests.stdout, tests.stdout


@pytest.mark.parametrize("name", ["", "2pac", "a b", "../up", 'a"b', "flöte", "a-", "a" * 300])
def test_a_name_that_no_package_could_have_is_refused(cli, tmp_path, name):
    result = cli("new-plugin", name, "--output", tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot name a plugin" in result.stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["standard", "amtzoo-overtone", "multi-unet"])
def test_a_name_in_use_is_refused(cli, tmp_path, name):
    assert "already uses the name" in cli("new-plugin", name, "--output", tmp_path).stderr


def test_nothing_is_overwritten(cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    for output in (tmp_path, tmp_path / "README.md"):
        assert "is in use" in cli("new-plugin", "flute", "--output", output).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
