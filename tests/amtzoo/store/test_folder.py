import json
import shutil

import pytest
from msgspec.structs import replace

import amtzoo
from amtzoo import AmtzooError, registry
from amtzoo.store.card import render_card
from amtzoo.store.config import About
from sounds import RATE, SCALE, tones


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(registry.models.get("overtone-general"), tmp_path / "copy")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def flip_a_byte(folder):
    content = bytearray((folder / "model.onnx").read_bytes())
    content[len(content) // 2] ^= 1
    (folder / "model.onnx").write_bytes(content)


def test_a_folder_loads_like_its_name(folder, model):
    audio = tones(SCALE)
    assert amtzoo.load(folder).transcribe(audio, RATE) == model.transcribe(audio, RATE)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (flip_a_byte, "model.onnx is damaged"),
        (lambda folder: (folder / "model.onnx").unlink(), "cannot read .*model.onnx"),
        (lambda folder: (folder / "config.json").unlink(), "not a model folder"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json is damaged"),
        (lambda folder: edit_config(folder, hop=0), "hop"),
        (lambda folder: edit_config(folder, files={"../x": "0"}), "files"),
        (lambda folder: edit_config(folder, format=99, hop="new"), "format 99.*upgrade amtzoo"),
        (lambda folder: edit_config(folder, transcriber={"name": "xyz"}), "transcriber 'xyz'"),
        (shutil.rmtree, "no model folder"),
    ],
)
def test_damage_gives_a_clear_error(folder, damage, cause):
    damage(folder)
    with pytest.raises(AmtzooError, match=cause):
        amtzoo.load(folder)


def test_an_authors_text_stays_text_on_the_card(model):
    about = About(summary="<script>x</script> ![a](b)", instruments="a|b\nc")
    card = render_card(replace(model.config, about=about))
    assert "<script>" not in card
    assert "![a]" not in card
    assert r"| a\|b c |" in card
