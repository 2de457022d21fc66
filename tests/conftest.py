import os
import subprocess
import sys
import textwrap

import pytest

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
