"""Holding another implementation of docs/embedding.md to the library's notes."""

from pathlib import Path

import numpy as np

from amtzoo import Note, Pedal, Transcription, registry
from amtzoo.runtime.decoding import NoteDecoder
from amtzoo.store.catalogue import shipped_models

EXAMPLES = Path(__file__).parents[1] / "examples"
DEMO = EXAMPLES / "demo.ogg"
HEADS = [
    ("frame",),
    ("frame", "onset"),
    ("frame", "onset", "onset_shift", "offset", "velocity", "held", "pedal"),
    ("frame", "onset", "offset", "offset_shift", "held", "pedal", "pedal_offset"),
]


def graph_models():
    """The shipped models that the contract covers."""
    return [
        model
        for model in shipped_models()
        if model.config.task == "notes" and "model.onnx" in model.config.files
    ]


def assert_agree(found, expected):
    assert len(expected.notes) > 5
    score = registry.evaluators.get("note")(expected, found)
    assert score.f1 >= 0.98, f"{score} against {len(expected.notes)} notes"


def random_rolls(heads):
    """Activations at 32 frames a second that reach every rule, their thresholds and their notes."""
    random = np.random.default_rng(0)
    rolls = {
        name: random.random((200, 1 if "pedal" in name else 88), np.float32)
        - 0.5 * name.endswith("shift")
        for name in heads
    }
    thresholds = {"onset": 0.85, "frame": 0.2, "offset": 0.8, "pedal": 0.6, "pedal_offset": 0.7}
    decoder = NoteDecoder(32, thresholds)
    events = decoder.feed(rolls) + decoder.close(np.inf)
    notes, pedals = ([each for each in events if isinstance(each, kind)] for kind in (Note, Pedal))
    return rolls, thresholds, Transcription(notes, pedals)
