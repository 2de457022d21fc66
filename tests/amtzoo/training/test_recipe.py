import pytest

from amtzoo import AmtzooError, registry
from amtzoo.store.config import About, Component
from amtzoo.training.recipe import read_recipe


def test_a_recipe_extends_another_table_by_table(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "overtone-general"\ndata.validation = []')
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\ntranscriber.width = 16')
    mine, general = read_recipe(tmp_path / "mine.toml"), read_recipe("overtone-general", tmp_path)
    assert (mine.name, mine.data.validation) == ("mine", [])
    assert mine.transcriber.settings == general.transcriber.settings | {"width": 16}
    assert mine.data.rendered == general.data.rendered


@pytest.mark.parametrize(("base", "cause"), [("a.toml", "extends itself"), ("b.toml", "b.toml")])
def test_a_base_that_cannot_be_read_is_named(tmp_path, base, cause):
    (tmp_path / "a.toml").write_text(f'extends = "{base}"')
    with pytest.raises(AmtzooError, match=cause):
        read_recipe(tmp_path / "a.toml")


@pytest.mark.parametrize("name", registry.recipes.names())
def test_every_installed_recipe_can_be_read(name):
    assert name.startswith(read_recipe(name).name)


def test_what_would_be_untrue_or_in_the_way_is_not_inherited(tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        'extends = "overtone-general-self-training"\nschedule.steps = 9\ntranscriber = "highres"'
    )
    mine = read_recipe(path)
    assert (mine.name, mine.about, mine.transcriber.settings) == ("mine", About(), {})
    assert (mine.schedule.steps, mine.schedule.minutes) == (9, None)


def test_settings_may_be_laid_over_a_bare_name(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "overtone-general"\nfrontend.hop = 256')
    assert read_recipe(tmp_path / "mine.toml").frontend == Component("harmonic", {"hop": 256})
