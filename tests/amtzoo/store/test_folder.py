import json
import shutil

import pytest
from msgspec.structs import replace

import amtzoo
from amtzoo import AmtzooError, registry
from amtzoo.store.card import render_card
from amtzoo.store.catalogue import find_model
from amtzoo.store.config import About, Component
from amtzoo.store.folder import ModelFolder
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


@pytest.mark.parametrize("name", ["config.json", "model.onnx"])
def test_a_link_cannot_lead_out_of_the_folder(folder, tmp_path, name):
    (folder / name).symlink_to((folder / name).rename(tmp_path / name))
    with pytest.raises(AmtzooError, match="leads out of the folder"):
        amtzoo.load(folder)


def test_a_link_to_the_whole_folder_is_followed(folder, tmp_path, model):
    (tmp_path / "latest").symlink_to(folder)
    assert amtzoo.load(tmp_path / "latest").config == model.config


def test_a_graph_cannot_read_other_files(source, tmp_path, monkeypatch):
    import onnx

    graph = onnx.load_from_string(source.read("model.onnx"))
    onnx.save(graph, tmp_path / "split.onnx", save_as_external_data=True, location="outside.bin")
    files = {"model.onnx": (tmp_path / "split.onnx").read_bytes()}
    ModelFolder.write(source.path, source.config, files)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AmtzooError, match="cannot load the graph"):
        amtzoo.load(source.path)


def test_a_folder_names_the_plugin_that_it_was_made_with(source, install, monkeypatch):
    offer = {"harp": "amtzoo_overtone:overtone"}
    install("harp", f"@hookimpl\ndef amtzoo_transcribers():\n    return {offer!r}")
    config = replace(source.config, transcriber=Component("harp"))
    ModelFolder.write(source.path, config, {"model.onnx": source.read("model.onnx")})
    amtzoo.load(source.path)
    monkeypatch.undo()
    registry.plugins.cache_clear()
    with pytest.raises(AmtzooError, match=r"needs the transcriber 'harp' .*harp-package"):
        amtzoo.load(source.path)


@pytest.mark.parametrize("name", ["cnmf-piano", "overtone-tiny"])
def test_scores_last_as_long_as_their_thresholds(tmp_path, name):
    shipped = find_model(name)
    path = shutil.copytree(shipped.path, tmp_path / "copy") / "config.json"

    def edited(**thresholds):
        config = json.loads((shipped.path / "config.json").read_text())
        config["thresholds"] |= thresholds
        path.write_text(json.dumps(config, sort_keys=True))
        return ModelFolder.open(path.parent).config

    assert edited().scores == shipped.config.scores != {}
    assert not edited(onset=0.99).scores
    with pytest.raises(AmtzooError, match="no threshold 'onsets'"):
        edited(onsets=0.1)
