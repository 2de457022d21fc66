import os
import sys
from pathlib import Path

import pytest

import amtzoo
from amtzoo import evaluation, registry
from amtzoo_peers import amtzoo_adapters

DEMO = Path(__file__).parents[3] / "examples/demo.ogg"
each_peer = pytest.mark.parametrize("name", amtzoo_adapters())


@each_peer
def test_an_absent_peer_is_not_listed_and_names_its_install_command(cli, monkeypatch, name):
    monkeypatch.setitem(sys.modules, registry.adapters.get(name).module, None)
    assert name not in cli("list").stdout
    with pytest.raises(amtzoo.AmtzooError, match=f"^{name} is not installed: run pip install"):
        amtzoo.load(name)


@each_peer
@pytest.mark.skipif(not os.getenv("AMTZOO_TEST_PEERS"), reason="slow: set AMTZOO_TEST_PEERS=1")
def test_an_installed_peer_hears_the_demo(name):
    if not registry.adapters.get(name).installed:
        pytest.skip(f"{name} is not installed")
    labels = amtzoo.Transcription.read(DEMO.with_suffix(".tsv"))
    assert evaluation.score(labels, amtzoo.load(name).transcribe(DEMO), ["note"])["note"].f1 > 0.8
