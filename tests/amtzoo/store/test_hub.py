import subprocess
import sys
from itertools import repeat

import pytest
from msgspec.structs import replace

import amtzoo
from amtzoo import AmtzooError
from amtzoo.store.catalogue import find_model
from amtzoo.store.config import Component
from amtzoo.store.folder import describe
from hub_server import Repo
from sounds import RATE, SCALE, tones, write_audio

MODEL = "hf:ada/notes"


@pytest.fixture
def repo(hub, source):
    repo = hub.repos["ada/notes"] = Repo()
    repo.commit({file.name: file.read_bytes() for file in source.path.iterdir()})
    return repo


def revise(repo, source, **changes):
    return repo.commit(describe(replace(source.config, **changes)))


def refusal(model):
    with pytest.raises(AmtzooError) as caught:
        amtzoo.load(model)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def cut(content):
    return content[: len(content) // 2]


def altered(content):
    """Of the same length, and still a valid config."""
    return content.replace(b"onset", b"onsex")


def test_loading_fetches_only_what_inference_needs(hub, repo, model):
    audio = tones(SCALE)
    assert amtzoo.load(MODEL).transcribe(audio, RATE) == model.transcribe(audio, RATE)
    assert hub.downloads == ["config.json", "model.onnx"]


def test_every_file_comes_from_the_commit_of_the_config(repo, source):
    folder = find_model(MODEL)
    repo.commit({"model.onnx": b"pushed meanwhile"})
    assert folder.read("model.onnx") == source.read("model.onnx")


def test_a_branch_moves_on_and_a_commit_stays(hub, repo, source):
    first = f"{MODEL}@{repo.head}"
    amtzoo.load(first)
    revise(repo, source, name="second")
    assert amtzoo.load(f"{MODEL}@main").config.name == "second"
    hub.requests.clear()
    assert amtzoo.load(first).config == source.config
    assert not hub.requests


def test_another_commit_than_the_pinned_one_is_refused(hub, repo):
    hub.ignores_revisions = True
    assert f"sent commit {repo.head}" in refusal(f"{MODEL}@{'a' * 40}")


def test_a_snapshot_in_the_cache_loads_as_a_folder(repo, source):
    amtzoo.load(MODEL)
    assert amtzoo.load(find_model(MODEL).path).config == source.config


@pytest.mark.parametrize("name", ["config.json", "model.onnx"])
@pytest.mark.parametrize(("spoil", "cause"), [(cut, "broke off"), (altered, "wrong hash")])
def test_a_bad_download_is_refused_and_does_not_poison_the_cache(
    hub, repo, source, name, spoil, cause
):
    hub.spoilers[name] = repeat(spoil)
    assert name in (message := refusal(MODEL))
    assert cause in message
    hub.spoilers[name] = iter([])
    assert amtzoo.load(MODEL).config == source.config


@pytest.mark.parametrize("spoil", [cut, altered])
def test_one_bad_download_is_mended(hub, repo, source, spoil):
    hub.spoilers["model.onnx"] = iter([spoil])
    assert find_model(MODEL).read("model.onnx") == source.read("model.onnx")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("hf:ada/other", "hf:ada/other: there is no such repository"),
        ("hf:ada/notes@v9", "no such revision"),
        ("hf:notes", "not a Hub address"),
        ("hf:ada/notes@", "not a Hub address"),
        ("hf:ada/notes@../../x", "not a Hub address"),
        (f"hf:ada/{'n' * 200}", "does not allow"),
    ],
)
def test_a_wrong_address_is_named(repo, model, cause):
    assert cause in refusal(model)


def test_a_gated_repository_says_how_to_get_in(repo):
    repo.gated = True
    assert "gated: ask for access" in refusal(MODEL)


def test_only_a_private_repository_needs_a_token(repo, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    repo.private = True
    assert "hf auth login" in refusal(MODEL)
    repo.private = False
    assert amtzoo.load(MODEL).config.name == "overtone-general"


@pytest.mark.parametrize(
    ("outage", "cause"),
    [("overloaded", "answered 503"), ("down", "cannot be reached"), ("offline", "HF_HUB_OFFLINE")],
)
def test_an_outage_stops_only_what_is_not_cached(hub, repo, source, monkeypatch, outage, cause):
    amtzoo.load(MODEL)
    if outage == "overloaded":
        hub.status = 503
    elif outage == "down":
        hub.shutdown()
        hub.server_close()
    else:
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert amtzoo.load(MODEL).config == source.config
    assert cause in refusal("hf:ada/uncached")


@pytest.mark.parametrize("files", [{"config.json": b'{"model_type": "bert"}'}, {}])
def test_a_foreign_repository_is_refused_before_its_weights(hub, files):
    hub.repos["ada/bert"] = Repo()
    hub.repos["ada/bert"].commit(files | {"model.onnx": b"huge"})
    assert "hf:ada/bert" in (message := refusal("hf:ada/bert"))
    assert "not an amtzoo model" in message
    assert hub.downloads == list(files)


def test_a_missing_plugin_is_named_before_the_weights(hub, repo, source):
    plugins = {"transcriber": "harp (amtzoo-harp)"}
    revise(repo, source, transcriber=Component("strings"), plugins=plugins)
    assert "amtzoo-harp" in refusal(MODEL)
    assert hub.downloads == ["config.json"]


def test_a_plugin_lists_a_pinned_model_under_a_short_name(hub, repo, install, cli):
    offers = {"short": f"{MODEL}@{repo.head}", "loose": MODEL}
    install("hosted", f"@hookimpl\ndef amtzoo_models():\n    return {offers!r}")
    assert offers["short"] in cli("list").stdout
    assert not hub.requests
    assert amtzoo.load("short").config.name == "short"
    assert "must pin" in refusal("loose")


def test_fine_tuning_starts_from_the_hub(hub, repo, tmp_path):
    from amtzoo.training.finetune import finetune

    for name in "abcd":
        take = write_audio(tmp_path / "takes" / f"{name}.wav", tones(SCALE))
        amtzoo.Transcription(SCALE).save(take.with_suffix(".mid"))
    outcome = finetune(MODEL, tmp_path / "takes", tmp_path / "tuned", steps=1)
    assert hub.downloads.count("model.safetensors") == 1
    assert amtzoo.publish(outcome.folder, "ada/tuned").address.startswith("hf:ada/tuned@")
    assert not any(b"takes" in content for content in hub.repos["ada/tuned"].files.values())


def test_the_command_line_reports_a_cut_download_in_one_line(hub, repo):
    hub.spoilers["config.json"] = repeat(cut)
    script = "import time, amtzoo.cli; time.sleep = lambda _: None; amtzoo.cli.main()"
    command = [sys.executable, "-c", script, "info", MODEL]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("amtzoo: cannot fetch config.json")
    assert result.stderr.count("\n") == 1


def test_an_installed_model_never_imports_the_client():
    script = "import sys, amtzoo.cli; amtzoo.list_models(); amtzoo.load(); print(*sys.modules)"
    assert b"huggingface_hub" not in subprocess.check_output([sys.executable, "-c", script])
