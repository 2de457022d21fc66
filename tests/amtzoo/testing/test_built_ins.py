"""Whatever the registry holds passes its check, so a new plugin is covered once it is installed."""

import json
import sys

import pytest

from amtzoo import Transcription, registry, testing
from amtzoo.testing import SCALE

SMALL = {
    "highres": {
        "channels": [2, 2],
        "embedding": 8,
        "hidden": 4,
        "layers": 1,
        "refiner_hidden": 4,
        "pedal_hidden": 4,
    },
    "hilbert": {"per_octave": 12},
    "multi-unet": {"width": 8},
    "onsets-frames": {"width": 2},
    "overtone": {"width": 16, "blocks": 1, "pedal": True},
    "reconvat": {"width": 2, "head_size": 8},
}
MIDI = object()
MINIATURES = {
    "folder": {"a.wav": "", "a.mid": MIDI},
    "guitarset": {
        "audio_mono-mic/00_BN1-129-Eb_comp_mic.wav": "",
        "annotation/00_BN1-129-Eb_comp.jams": json.dumps(
            {
                "annotations": [
                    {"namespace": "note_midi", "data": [{"time": 0, "duration": 1, "value": 40}]}
                ]
            }
        ),
    },
    "maestro": {
        "maestro-v3.0.0.csv": "split,midi_filename,audio_filename\ntest,2004/a.midi,2004/a.wav\n",
        "2004/a.wav": "",
        "2004/a.midi": MIDI,
    },
    "maps": {
        "ENSTDkCl/MUS/MAPS_MUS-a_ENSTDkCl.wav": "",
        "ENSTDkCl/MUS/MAPS_MUS-a_ENSTDkCl.mid": MIDI,
    },
    "musicnet": {
        "test_data/1819.wav": "",
        "test_labels/1819.csv": "start_time,end_time,instrument,note\n0,44100,72,60\n",
    },
    "urmp": {
        "01_A_vn/AuMix_01_A_vn.wav": "",
        "01_A_vn/AuSep_1_vn_01_A.wav": "",
        "01_A_vn/Notes_1_vn_01_A.txt": "0.5\t440\t0.25\n",
    },
}


def each(kind):
    return pytest.mark.parametrize("name", kind.names())


def test_every_hook_has_a_check():
    hooks = {name.removeprefix("amtzoo_") for name in vars(registry.hooks) if "amtzoo_" in name}
    assert {f"check_{kind.removesuffix('s')}" for kind in hooks} <= set(testing.__all__)


def test_plugins():
    testing.check_plugin(*(plugin.name for plugin in registry.plugins()))


@each(registry.models)
def test_model(name):
    testing.check_model(name)


@each(registry.adapters)
def test_adapter_without_its_system(name, monkeypatch):
    monkeypatch.setitem(sys.modules, registry.adapters.get(name).module, None)
    testing.check_adapter(name)


@each(registry.frontends)
def test_frontend(name):
    testing.check_frontend(name, **SMALL.get(name, {}))


@each(registry.transcribers)
def test_transcriber(name):
    testing.check_transcriber(name, **SMALL.get(name, {}))


@each(registry.trainers)
def test_trainer(name):
    testing.check_trainer(name, **SMALL.get(name, {}))


@each(registry.evaluators)
def test_evaluator(name):
    testing.check_evaluator(name)


@each(registry.importers)
def test_importer(name):
    testing.check_importer(name)


@each(registry.recipes)
def test_recipe(name):
    testing.check_recipe(name)


@each(registry.datasets)
def test_dataset(name, tmp_path):
    for file, content in MINIATURES.get(name, {}).items():
        (path := tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        if content is MIDI:
            Transcription(SCALE).save(path)
        else:
            path.write_text(content)
    testing.check_dataset(name, tmp_path if name in MINIATURES else None)
