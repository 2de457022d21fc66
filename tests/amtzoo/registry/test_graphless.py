"""Transcribers that compute their own windows, and adapters to whole foreign systems."""

import numpy as np
import pytest

import amtzoo
from amtzoo import AmtzooError, Note, Pedal
from amtzoo.store.config import Component, Config, Window
from amtzoo.store.folder import ModelFolder
from sounds import RATE, assert_same_notes, tones, write_audio

GATE = """
    import numpy as np
    from amtzoo.registry.protocols import Transcriber
    from amtzoo.runtime.decoding import NoteDecoder

    def engine(folder):
        key = np.eye(88, dtype=np.float32)[int(folder.read("key.txt"))]
        hop = folder.config.hop
        return lambda samples: {"frame": np.abs(samples).reshape(-1, hop).max(1)[:, None] * key}

    gate = Transcriber(None, NoteDecoder, engine)

    @hookimpl
    def amtzoo_transcribers():
        return {"gate": "gate:gate"}
"""
FOREIGN = """
    from dataclasses import replace
    from amtzoo.notes import Note, Pedal, Performance
    from amtzoo.registry.protocols import Adapter

    def load(threads):
        return lambda x: Performance([Note(0, len(x) / 8000, 60, threads or 99)], [Pedal(0, 1)])

    here = Adapter(
        load=load, sample_rate=8000, module="json", install="pip install it", summary="Drones.",
        instruments="drone",
    )
    absent = replace(here, module="no_such_system")
    partial = replace(here, load=lambda threads: __import__("no_such_library"))

    @hookimpl
    def amtzoo_adapters():
        return {f"drone-{name}": f"foreign:{name}" for name in ("here", "absent", "partial", "bad")}
"""


@pytest.fixture
def gate(install, tmp_path):
    install("gate", GATE)
    config = Config(
        name="gate",
        transcriber=Component("gate"),
        sample_rate=RATE,
        hop=160,
        window=Window(50, 2, 2),
        thresholds={"frame": 0.005},
        parameters=1,
    )
    return ModelFolder.write(tmp_path / "gate", config, {"key.txt": b"48"}).path


def test_a_model_without_a_graph_has_windows_threads_and_a_stream(gate):
    notes = [Note(0.3, 1.2, 69, 80), Note(1.6, 2.4, 69, 80)]
    audio, model = tones(notes), amtzoo.load(gate, threads=2)
    found = model.transcribe(audio, RATE).notes
    assert_same_notes(found, notes)
    stream = model.stream(RATE)
    assert [*stream.feed(audio[:30000]), *stream.feed(audio[30000:]), *stream.close()] == found


def test_a_transcriber_without_a_network_is_not_trained(gate):
    from amtzoo.training.assembly import TorchModel

    with pytest.raises(AmtzooError, match="'gate' has no network to train"):
        TorchModel.build("gate", Component("mel"), Component("gate"))


def test_an_adapter_gets_the_whole_recording_at_its_own_rate(install, cli, tmp_path):
    install("foreign", FOREIGN)
    result = amtzoo.load("drone-here", threads=3).transcribe(np.ones((96000, 2)), 48000)
    assert (result.notes, result.pedals) == ([Note(0, 2, 60, 3)], [Pedal(0, 1)])
    path = write_audio(tmp_path / "a.wav", np.full(RATE, 0.1))
    assert cli("transcribe", path, "--model", "drone-here").returncode == 0
    assert [note.pitch for note in amtzoo.Transcription.read(tmp_path / "a.mid").notes] == [60]


@pytest.mark.parametrize("audio", [np.zeros(0), np.ones(10), np.zeros(RATE)])
def test_an_adapter_is_spared_empty_and_silent_recordings(install, audio):
    install("foreign", FOREIGN)
    assert amtzoo.load("drone-here").transcribe(audio, RATE).notes == []


def test_only_installed_systems_are_listed(install, cli):
    install("foreign", FOREIGN)
    listed = cli("list")
    assert "drone-here" in listed.stdout
    assert "drone-absent" not in listed.stdout
    assert "drone-bad was skipped" in listed.stderr
    assert "pip install it" in cli("info", "drone-absent").stdout


@pytest.mark.parametrize("name", ["drone-absent", "drone-partial"])
def test_a_missing_system_names_its_install_command(install, name):
    install("foreign", FOREIGN)
    with pytest.raises(AmtzooError, match="run pip install it"):
        amtzoo.load(name)


def test_what_a_foreign_system_cannot_do_is_refused(install):
    install("foreign", FOREIGN)
    with pytest.raises(AmtzooError, match="whole recording"):
        amtzoo.load("drone-here").stream(RATE)
    with pytest.raises(AmtzooError, match="another project's system"):
        amtzoo.publish("drone-here", "owner/repo", dry_run=True)
