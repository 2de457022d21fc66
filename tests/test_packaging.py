import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_built_in_plugin_is_registered_and_held_to_the_layers():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    linter = project["tool"]["importlinter"]
    contracts = {each["name"]: each for each in linter["contracts"]}
    packages = {path.parent.name for path in ROOT.glob("plugins/amtzoo_*/__init__.py")}
    assert set(project["project"]["entry-points"]["amtzoo"].values()) == packages
    assert set(linter["root_packages"]) == {"amtzoo", *packages}
    assert set(contracts["The core never imports a plugin"]["forbidden_modules"]) == packages
    assert set(contracts["Plugins stand alone"]["modules"]) == packages
