import re
import runpy
from pathlib import Path

import pytest
from msgspec.structs import replace

import amtzoo
from amtzoo import AmtzooError
from amtzoo.store.catalogue import find_model, read_pins, shipped_models
from amtzoo.store.config import About
from amtzoo.store.folder import ModelFolder
from hub_server import TOKEN, Repo
from sounds import RATE, SCALE, tones

SCRIPT = Path(__file__).parents[3] / "scripts" / "publish_zoo.py"


def test_a_published_model_gives_the_same_notes(hub, source, cli, model):
    (source.path / "diary.txt").write_text("private")
    result = cli("publish", source.path, "ada/notes")
    repo = hub.repos["ada/notes"]
    assert result.stdout.endswith(f"published as hf:ada/notes@{repo.head}\n")
    assert repo.private
    assert len(repo.commits) == 1
    assert set(repo.files) == {"README.md", "config.json", "model.onnx", "model.safetensors"}
    assert b'amtzoo.load("hf:ada/notes")' in repo.files["README.md"]
    audio = tones(SCALE)
    assert amtzoo.load("hf:ada/notes").transcribe(audio, RATE) == model.transcribe(audio, RATE)


def test_publishing_again_changes_nothing(hub, source):
    first = amtzoo.publish(source.path, "ada/notes", public=True)
    assert amtzoo.publish(source.path, "ada/notes", public=True) == first
    assert not hub.repos["ada/notes"].private
    assert len(hub.repos["ada/notes"].commits) == 1


@pytest.mark.parametrize(
    ("private", "files", "cause"),
    [(False, {}, "takes --public"), (True, {"config.json": b"{}"}, "would lose config.json")],
)
def test_a_repository_that_exists_neither_leaks_nor_loses(hub, source, private, files, cause):
    repo = hub.repos["ada/notes"] = Repo(private)
    repo.commit(files)
    with pytest.raises(AmtzooError, match=cause):
        amtzoo.publish(source.path, "ada/notes")
    assert repo.files == files


def test_a_threshold_is_a_share(source):
    config = source.path / "config.json"
    config.write_text(re.sub(r'"onset": 0\.\d+', '"onset": 50', config.read_text()))
    with pytest.raises(AmtzooError, match="thresholds"):
        amtzoo.publish(source.path, "ada/notes", dry_run=True)


def test_only_a_dry_run_needs_no_token(hub, source, cli, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert "model.onnx" in cli("publish", source.path, "ada/notes", "--dry-run").stdout
    assert "hf auth login" in cli("publish", source.path, "ada/notes").stderr
    assert not hub.requests


@pytest.mark.parametrize(("status", "cause"), [(401, "denied"), (403, "denied"), (503, "503")])
def test_a_refusal_is_one_line_without_the_token(hub, source, cli, caplog, status, cause):
    hub.status = status
    result = cli("publish", source.path, "ada/notes")
    assert result.returncode == 1
    assert cause in result.stderr.splitlines()[-1]
    assert TOKEN not in result.stderr + caplog.text


@pytest.mark.parametrize(
    ("text", "graph", "cause"),
    [
        ("Recorded in /srv/ada/takes", b"", r"line \d+ of config.json holds a local path"),
        (r"D:\takes", b"", "local path"),
        ("See\n~/takes", b"", "local path"),
        (TOKEN, b"", "holds a token$"),
        ("", b"File /home/ada/net.py", "model.onnx holds a local path"),
    ],
)
def test_paths_and_tokens_are_never_sent(hub, source, text, graph, cause):
    config = replace(source.config, about=About(data=text))
    folder = ModelFolder.write(source.path, config, {"model.onnx": graph})
    with pytest.raises(AmtzooError, match=cause):
        amtzoo.publish(folder.path, "ada/notes")
    assert not hub.requests


def test_a_link_to_a_web_page_is_no_local_path(source):
    about = About(data="From https://example.org/home/takes and/or docs/data.md.")
    folder = ModelFolder.write(source.path, replace(source.config, about=about), {})
    assert "README.md" in amtzoo.publish(folder.path, "ada/notes", dry_run=True).files


def test_a_damaged_model_is_not_sent(hub, source):
    (source.path / "model.safetensors").write_bytes(b"")
    with pytest.raises(AmtzooError, match="damaged"):
        amtzoo.publish(source.path, "ada/notes")
    assert not hub.requests


def test_an_edited_card_is_not_dropped_in_silence(source, caplog):
    amtzoo.publish(source.path, "ada/notes", dry_run=True)
    assert not caplog.text
    (source.path / "README.md").write_text("My own words")
    amtzoo.publish(source.path, "ada/notes", dry_run=True)
    assert "README.md" in caplog.text


def test_the_published_zoo_loads_from_its_pinned_commits(hub, cli):
    publish_zoo = runpy.run_path(str(SCRIPT))["publish_zoo"]
    listing = cli("list").stdout
    publish_zoo("zoo", dry_run=True)
    assert not hub.requests
    assert not read_pins()

    publish_zoo("zoo")
    pinned = {
        model.name: f"hf:zoo/{model.name}@{hub.repos[f'zoo/{model.name}'].head}"
        for model in shipped_models()
    }
    assert {name: pin.address for name, pin in read_pins().items()} == pinned
    assert cli("list").stdout.endswith(listing)
    assert not hub.downloads
    amtzoo.load()
    assert hub.downloads == ["config.json", "model.onnx"]
    assert find_model("overtone-general").address == pinned["overtone-general"]
