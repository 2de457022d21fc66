"""A reader of the manual, who types each example into a folder that has the files it names."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.core import TyperCommand

from amtzoo import Note, Transcription, registry
from amtzoo.store.catalogue import DEFAULT_MODEL
from amtzoo.training.assembly import TorchModel
from amtzoo.training.recipe import read_recipe
from sounds import SCALE, tones, write_audio

ROOT = Path(__file__).parents[1]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
OUTPUT = ("text", "json")
"""The languages of blocks that show something, and are not to be typed."""

RECORDINGS = """
    take.m4a take.wav new-take.wav piece.m4a violin.wav click.wav sketch.wav albums/live/01.flac
    rehearsals/monday.wav DIR/unlabelled/strings/a.wav DIR/labelled/violin/a.wav
    DIR/unlabelled/piano/a.wav DIR/unlabelled/woodwinds/a.wav DIR/unlabelled/other/a.wav
"""
LABELLED = """
    takes/gigue.wav takes/trio.wav takes/waltz.wav dev/piano/a__ENSTDkCl.wav
    DIR/dev/piano/a.wav DIR/dev/strings/a.wav DIR/dev/winds/a.wav DIR/dev/mixed/a.wav
"""
BASE_RECIPE = """
frontend = "harmonic"
transcriber = "overtone"
schedule.steps = 1
data.rendered = [{ synthesised = 1 }]
"""


def furnish(folder):
    """The reader's own files, and those of a clone."""
    for name in (RECORDINGS + LABELLED).split():
        write_audio(folder / name, tones(SCALE))
    for name in ["labels.mid", *LABELLED.split()]:
        Transcription(SCALE).save((folder / name).with_suffix(".mid"))
    keys = [Note(0.4 + 0.6 * key, 0.9 + 0.6 * key, 60 + key, 90) for key in range(13)]
    write_audio(folder / "keys.m4a", tones(keys))
    write_audio(folder / "DIR/labelled/piano/a.wav", tones(keys))
    shutil.copytree(registry.models.get(DEFAULT_MODEL), folder / "runs/my-model")
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("web"))
    write_audio(folder / "examples/web/dist/demo.ogg", tones(SCALE), codec="flac")  # Once built.
    for name in ("plugins", "scripts"):
        (folder / name).symlink_to(ROOT / name)


def commands(block):
    """Each command of a shell block, less its comment and its environment."""
    for line in block.replace("\\\n", " ").splitlines():
        for command in line.split(" && "):
            if words := shlex.split(re.sub(r"^\s*([A-Z_]+=\S+ )+", "", command), comments=True):
                yield shlex.join(words)


class Reader:
    """Follows one page. A command that matches one of `unrunnable` is only parsed."""

    def __init__(self, cli, unrunnable):
        self.cli, self.unrunnable = cli, unrunnable
        self.namespace, self.unmade = {}, set()

    def python(self, block):
        exec(block, self.namespace)

    def toml(self, block):
        Path("base.toml").write_text(BASE_RECIPE)
        Path("fragment.toml").write_text(f'extends = "base.toml"\n{block}')
        recipe = read_recipe("fragment.toml")
        TorchModel.build(recipe.name, recipe.frontend, recipe.transcriber).trainer(recipe.trainer)
        self._check_names({"model": recipe.start_from})

    def sh(self, block):
        for command in commands(block):
            if not any(re.search(pattern, command) for pattern in self.unrunnable):
                self._run(*shlex.split(command))
            elif ours := re.search(r"(?<!\S)(amtzoo |python ).*", command):
                with pytest.MonkeyPatch.context() as patch:
                    patch.setattr(TyperCommand, "invoke", lambda _, c: self._check_names(c.params))
                    self._run(*shlex.split(ours[0]))

    def _run(self, program, *arguments):
        if program == "amtzoo":
            result = self.cli(*arguments)
            assert result.returncode == 0, f"amtzoo {shlex.join(arguments)}\n{result.stderr}"
        elif program == "python":
            _run_python(*arguments)
        else:
            assert program in ("mkdir", "cp"), f"run {program}, or say why a test cannot"
            subprocess.run(" ".join([program, *arguments]), shell=True, check=True)

    def _check_names(self, given):
        models = {*registry.models.names(), *registry.adapters.names(), *self.unmade}
        named = given.get("model") or ()
        assert {*([named] if isinstance(named, str) else named)} <= models
        if "recipe" in given:
            read_recipe(given["recipe"])
        self.unmade.add(str(given.get("output")))


def _run_python(*arguments):
    run = runpy.run_module if arguments[0] == "-m" else runpy.run_path
    arguments = arguments[arguments[0] == "-m" :]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", list(arguments))
        patch.syspath_prepend(ROOT / "scripts")
        patch.delitem(sys.modules, arguments[0], raising=False)
        try:
            run(arguments[0], run_name="__main__")
        except SystemExit as stopped:
            assert not stopped.code, f"python {shlex.join(arguments)}"
