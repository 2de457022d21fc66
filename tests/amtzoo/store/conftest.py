import socket
import threading

import pytest

from amtzoo import registry
from amtzoo.store import catalogue
from amtzoo.store.folder import ModelFolder
from hub_server import TOKEN, Hub


@pytest.fixture
def source(tmp_path):
    """A copy of the default model, as this version writes it."""
    model = ModelFolder.open(registry.models.get("overtone-general"))
    files = {name: model.read(name) for name in model.config.files}
    return ModelFolder.write(tmp_path / "source", model.config, files)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A loopback Hub, with the real client pointed at it, a dummy token and an empty cache."""
    from huggingface_hub import constants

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
