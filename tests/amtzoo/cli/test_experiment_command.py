import runpy
import sys

import pytest

from amtzoo.cli.experiment import run_experiment
from amtzoo.training import runs


def run(monkeypatch, command, *arguments):
    monkeypatch.setattr(sys, "argv", ["experiment", *map(str, arguments)])
    with pytest.raises(SystemExit) as stopped:
        command()
    return stopped.value.code


@pytest.mark.parametrize(("option", "steps"), [([], 9), (["--steps", 3], 3)])
def test_what_was_trained_is_shown(monkeypatch, tmp_path, option, steps):
    monkeypatch.setattr(runs, "train_all", lambda recipes, work, report: {"run": recipes})
    shown = []

    def command():
        run_experiment(lambda *given: given, lambda *given: shown.append(given), 9)

    data, work = tmp_path / "data", tmp_path / "work"
    assert run(monkeypatch, command, "--data", data, "--work", work, *option) == 0
    assert shown == [({"run": (data, work, steps)}, work)]


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("paper", ["highres", "hilbert", "reconvat"])
def test_each_paper_has_help_and_fails_in_one_line(monkeypatch, capsys, tmp_path, paper):
    def command():
        runpy.run_module(f"amtzoo_{paper}.experiment", run_name="__main__")

    assert run(monkeypatch, command, "--help") == 0
    assert "Compare " in capsys.readouterr().out
    assert run(monkeypatch, command, "--data", tmp_path / "absent", "--work", tmp_path) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "absent" in line
