"""Checks of what a user runs: plugins, models, adapters and transcribers."""

import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from amtzoo import registry
from amtzoo.audio import Samples
from amtzoo.errors import MissingExtraError, needs_extra
from amtzoo.notes import Note, Performance
from amtzoo.registry.hooks import PROJECT
from amtzoo.runtime.loading import load
from amtzoo.runtime.model import Model
from amtzoo.store.catalogue import ModelName, find_model
from amtzoo.store.config import Component
from amtzoo.testing.rules import insist
from amtzoo.testing.sounds import RATE, SCALE, tones

HEAVY = ("librosa", "numba", "scipy", "torch")
LEEWAY = 0.2
"""Seconds by which a note may miss its onset and still count as heard."""
_LIGHT_IMPORTS = """
import pkgutil, sys
heavy, path, *references = sys.argv[1:]
sys.path[:] = path.splitlines()
for reference in references:
    pkgutil.resolve_name(reference)
print(*(name for name in heavy.split() if name in sys.modules))
"""


def check_plugin(*names: str) -> None:
    """Each loads, offers names that no other does, and is light to list and to transcribe with."""
    installed = {plugin.name: plugin for plugin in registry.plugins()}
    light = [entry.value for entry in entry_points(group=PROJECT) if entry.name in names]
    for name in names:
        insist(name in installed, f"the plugin {name!r} is not installed: run pip install -e .")
        plugin = installed[name]
        insist(not plugin.failure, f"the plugin {plugin} does not load: {plugin.failure}")
        insist(any(plugin.offers.values()), f"the plugin {plugin} offers nothing: use @hookimpl")
        for other in registry.plugins():
            for kind, offers in plugin.offers.items():
                shared = other is not plugin and offers.keys() & other.offers.get(kind, {})
                insist(not shared, f"{plugin} and {other} both offer the {kind} {shared}")
        for kind in ("transcribers", "adapters"):
            light += map(str, plugin.offers.get(kind, {}).values())
    command = [sys.executable, "-c", _LIGHT_IMPORTS, " ".join(HEAVY), "\n".join(sys.path), *light]
    fresh = subprocess.run(command, capture_output=True, text=True)
    insist(fresh.returncode == 0, f"hooks, transcribers and adapters must import:\n{fresh.stderr}")
    heavy = set(fresh.stdout.split()) & set(HEAVY)
    insist(not heavy, f"hooks, transcribers and adapters may not import {', '.join(sorted(heavy))}")


def check_model(name: ModelName, notes: Sequence[Note] = SCALE) -> None:
    """Its files are whole, it hears `notes`, and a stream or more threads change nothing.

    A recogniser must rank its instruments instead, whatever the level.
    """
    folder = find_model(name)
    for file in folder.config.files:
        folder.read(file)
    model, audio = load(name, threads=1), tones(notes)
    if folder.config.task == "instrument":
        _check_ranking(model, load(name, threads=2), audio)
        return
    found = _check_listening(model, notes).notes
    threaded = load(name, threads=2).transcribe(audio, RATE).notes
    insist(threaded == found, "two threads must give the notes of one")
    stream = model.stream(RATE)
    streamed = [note for block in np.array_split(audio, 7) for note in stream.feed(block)]
    insist(_alike([*streamed, *stream.close()], found), "a stream must give the notes of the file")


def check_adapter(name: str, notes: Sequence[Note] = SCALE) -> None:
    """It hears `notes` or, where its system is absent, names the command that installs it."""
    adapter = registry.adapters.get(name)
    insist(name not in registry.models.names(), f"a model is named {name!r} as well")
    insist("." not in adapter.module, "`module` must be a top-level one, so that listing is quick")
    insist(adapter.install, "`install` must be a command")
    try:
        model = load(name)
    except MissingExtraError as error:
        insist(not adapter.installed, f"its system is there, but does not load: {error}")
    else:
        pedals = _check_listening(model, notes).pedals
        insist(adapter.hears_pedal or not pedals, "a system that gives pedals sets `hears_pedal`")


def check_transcriber(name: str, /, frontend: str | Component = "mel", **settings: Any) -> None:
    """Its network, if any, learns, exports and decodes. Small `settings` keep this quick.

    An engine needs a folder, so `check_model` is what runs one.
    """
    transcriber = registry.transcribers.get(name)
    insist(transcriber.network or transcriber.engine, "a transcriber needs a network or an engine")
    insist(not transcriber.decoder(50, {}).close(0), "a decoder given nothing must find nothing")
    if transcriber.network:
        with needs_extra("train"):
            from amtzoo.testing.modules import check_network
        check_network(Component(name, settings), frontend)


def _check_listening(model: Model, notes: Sequence[Note]) -> Performance:
    for samples in (0, 1, RATE // 2):
        insist(not model.transcribe(np.zeros(samples), RATE).notes, "silence must give no notes")
    audio = tones(notes)
    result = model.transcribe(audio, RATE)
    found = result.notes
    insist(all(note.velocity > 0 for note in found), "velocities must run from 1 to 127")
    end = len(audio) / RATE + LEEWAY
    insist(all(note.offset <= end for note in found), "notes must end with the recording")
    heard = sum(
        any(each.pitch == note.pitch and abs(each.onset - note.onset) < LEEWAY for each in found)
        for note in notes
    )
    insist(
        2 * heard >= len(notes) and len(found) <= 5 * len(notes),
        f"it must hear plain tones, but its {len(found)} notes hold {heard} of {len(notes)}",
    )
    return result


def _check_ranking(model: Model, threaded: Model, audio: Samples) -> None:
    for samples in (0, 1, RATE // 2):
        insist(not model.identify(np.zeros(samples), RATE), "silence must name no instrument")
    guesses = model.identify(audio, RATE)
    names = sorted(each.name for each in model.config.instruments)
    insist(sorted(guess.name for guess in guesses) == names, "it must rank every instrument")
    insist(np.isclose(sum(guess.share for guess in guesses), 1), "the shares must add up to 1")
    insist(threaded.identify(audio, RATE) == guesses, "two threads must give the ranking of one")
    quieter = model.identify(audio / 10, RATE)
    insist(quieter[0].name == guesses[0].name, "the level must not change the instrument")


def _alike(*both: Sequence[Note]) -> bool:
    """A stream's shorter windows may change the last bits of the activations."""
    ours, theirs = (sorted((n.pitch, n.onset, n.offset) for n in notes) for notes in both)
    return len(ours) == len(theirs) and np.allclose(ours, theirs, atol=0.01)
