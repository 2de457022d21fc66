import sys

import pytest

import amtzoo
from amtzoo import AmtzooError, registry

OFFERS_AN_EVALUATOR = """
    @hookimpl
    def amtzoo_evaluators():
        return {"%s": "%s"}
"""


def test_an_offer_is_imported_only_when_it_is_used(install):
    sys.modules.pop("colorsys", None)
    install("guest", OFFERS_AN_EVALUATOR % ("hue", "colorsys:rgb_to_hsv"))
    assert "hue" in registry.evaluators.names()
    assert "colorsys" not in sys.modules
    assert registry.evaluators.get("hue").__name__ == "rgb_to_hsv"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_installed", "not_installed"),
        ("raise SystemExit('bye')", "bye"),
        ("@hookimpl\ndef amtzoo_models(): raise OSError('disk')", "disk"),
        ("@hookimpl\ndef amtzoo_modles(): return {}", "amtzoo_modles"),
        ("@hookimpl\ndef amtzoo_models(): return {'a': 3}", "'a' must be"),
    ],
)
def test_a_broken_plugin_is_reported_and_stops_nothing(install, cli, caplog, source, cause):
    install("aaa_broken", source)
    assert "overtone-general" in [model.name for model in amtzoo.list_models()]
    assert "aaa_broken" in caplog.text
    assert cause in cli("plugins").stdout


def test_a_clash_names_both_sides_and_spares_other_names(install):
    install("guest", OFFERS_AN_EVALUATOR % ("note", "math:sqrt"))
    with pytest.raises(AmtzooError, match=r"guest \(guest-package\) and standard \(amtzoo\)"):
        registry.evaluators.get("note")
    assert registry.evaluators.get("frame").__name__ == "frame"


def test_a_dangling_reference_is_a_clear_error(install):
    install("guest", OFFERS_AN_EVALUATOR % ("gone", "math:gone"))
    with pytest.raises(AmtzooError, match="cannot load math:gone"):
        registry.evaluators.get("gone")


def test_an_unknown_name_suggests_near_ones():
    with pytest.raises(AmtzooError, match="did you mean overtone-general"):
        amtzoo.load("Overtone_genral")


def test_bundled_hooks_offer_models_and_recipes_but_no_stray_file(install, tmp_path):
    for file in ("models/harp/config.json", "models/.DS_Store", "recipes/harp.toml", "recipes/a"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    source = f"""
        from amtzoo.registry.bundled import bundled_models, bundled_recipes
        amtzoo_models = bundled_models({str(tmp_path / "__init__.py")!r})
        amtzoo_recipes = bundled_recipes({str(tmp_path / "__init__.py")!r})
    """
    install("guest", source)
    assert registry.models.owner("harp").offers == {
        "models": {"harp": tmp_path / "models/harp"},
        "recipes": {"harp": tmp_path / "recipes/harp.toml"},
    }
