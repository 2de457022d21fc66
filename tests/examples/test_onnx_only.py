import json
import runpy
import subprocess
import sys

import numpy as np
import pytest

from agreement import DEMO, EXAMPLES, HEADS, assert_agree, graph_models, random_rolls
from amtzoo import Transcription, registry
from amtzoo.audio import read_audio
from sounds import write_audio

PROGRAM = EXAMPLES / "onnx_only.py"


def test_the_program_gives_the_librarys_notes_without_the_library(model, tmp_path):
    audio = np.tile(read_audio(DEMO, 44100), 3)
    take = write_audio(tmp_path / "take.wav", np.stack([audio, audio / 2], 1), 44100)
    graph = registry.models.get("overtone-general") / "model.onnx"
    command = [sys.executable, "-X", "importtime", PROGRAM, graph, take]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "amtzoo" not in result.stderr
    (tmp_path / "take.tsv").write_text(result.stdout)
    assert_agree(Transcription.read(tmp_path / "take.tsv"), model.transcribe(take))


def test_a_missing_graph_is_named(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["onnx_only.py", "absent.onnx", "take.wav"])
    with pytest.raises(SystemExit, match=r"no graph absent\.onnx"):
        runpy.run_path(str(PROGRAM), run_name="__main__")


@pytest.mark.parametrize("heads", HEADS, ids="+".join)
def test_its_decoder_follows_every_rule(heads):
    rolls, thresholds, expected = random_rolls(heads)
    spans = runpy.run_path(str(PROGRAM))["decode"](rolls, thresholds)
    found = [(key + 21, max(start, 0) / 32, end / 32) for start, end, key, _ in spans]
    found = sorted(note for note in found if round(note[2], 4) - round(note[1], 4) >= 0.01)
    np.testing.assert_allclose(
        found, sorted((note.pitch, note.onset, note.offset) for note in expected.notes), atol=1e-3
    )


@pytest.mark.parametrize("folder", graph_models(), ids=lambda folder: folder.name)
def test_a_shipped_graph_carries_its_contract(folder):
    import onnx

    graph, config = onnx.load_from_string(folder.read("model.onnx")), folder.config
    assert {each.key: json.loads(each.value) for each in graph.metadata_props} == {
        "sample_rate": config.sample_rate,
        "hop": config.hop,
        "window": config.window.size,
        "before": config.window.before,
        "after": config.window.after,
        "thresholds": config.thresholds,
    }
    assert [each.name for each in graph.graph.input] == ["audio"]
    assert {"frame"} <= {each.name for each in graph.graph.output} <= set().union(*HEADS)
