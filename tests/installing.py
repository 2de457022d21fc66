"""Installing a real distribution for one test, without the network."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from amtzoo import registry


@contextmanager
def installed(project, site):
    """Build `project` with pip into `site`, which this process and its children then see."""
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--no-cache-dir"]
    subprocess.run([*pip, "--target", site, project], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site))
        registry.plugins.cache_clear()
        try:
            yield
        finally:
            registry.plugins.cache_clear()
