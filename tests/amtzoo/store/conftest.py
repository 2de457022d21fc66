import pytest

from amtzoo import registry
from amtzoo.store.folder import ModelFolder


@pytest.fixture
def source(tmp_path):
    """A copy of the default model, as this version writes it."""
    model = ModelFolder.open(registry.models.get("overtone-general"))
    files = {name: model.read(name) for name in model.config.files}
    return ModelFolder.write(tmp_path / "source", model.config, files)
