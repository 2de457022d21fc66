import os
import socket
import subprocess
import sys
import textwrap
import threading

import pytest

from hub_server import TOKEN, Hub

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["CUDA_VISIBLE_DEVICES"] = ""

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["AMTZOO_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command line in this process."""
    from amtzoo.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["amtzoo", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def model():
    """The default model."""
    import amtzoo

    return amtzoo.load()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a one-module plugin as pip would, for this test only."""
    from amtzoo import registry

    def run(name, source):
        site = tmp_path / f"site-{name}"
        metadata = site / f"{name}-1.0.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text(f"Name: {name}-package\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[amtzoo]\n{name} = {name}\n")
        (site / f"{name}.py").write_text("from amtzoo import hookimpl\n" + textwrap.dedent(source))
        monkeypatch.syspath_prepend(site)
        sys.modules.pop(name, None)
        registry.plugins.cache_clear()

    yield run
    registry.plugins.cache_clear()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A loopback Hub, with the real client pointed at it, a dummy token and an empty cache."""
    from huggingface_hub import constants

    from amtzoo.store import catalogue

    server, home = Hub(), tmp_path / "hf"
    # The client reads its environment once, as it is imported; child processes read it anew.
    settings = {
        "HF_HOME": str(home),
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_TOKEN_PATH": str(home / "token"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv(name, str(value))
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)
    monkeypatch.setattr("time.sleep", lambda _: None)  # The client's pauses between retries.
    monkeypatch.setattr(catalogue, "PINS", tmp_path / "pins.json")

    def connect(address, *arguments, connect=socket.create_connection, **options):
        assert address == server.server_address, "a request left the loopback Hub"
        return connect(address, *arguments, **options)

    monkeypatch.setattr(socket, "create_connection", connect)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
