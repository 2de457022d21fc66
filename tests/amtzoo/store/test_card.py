import runpy
from pathlib import Path

import numpy as np
from huggingface_hub import ModelCard
from msgspec.structs import replace

from amtzoo.store.card import render_card
from amtzoo.store.catalogue import shipped_models
from amtzoo.store.config import About, Training
from amtzoo.store.folder import ModelFolder

SCRIPT = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "write_cards.py"))


def test_no_card_is_stale():
    cards = {model.name: render_card(model.config) for model in shipped_models()}
    in_folders = {
        each.name: (each.path / "README.md").read_text("utf-8") for each in shipped_models()
    }
    collected = {card.stem: card.read_text("utf-8") for card in SCRIPT["CARDS"].glob("*.md")}
    assert in_folders == cards == collected, "run python scripts/write_cards.py"
    assert {each.config.about.credits for each in shipped_models()} == {SCRIPT["read_credits"]()}


def test_the_credits_name_makers_and_licences():
    credits = SCRIPT["read_credits"]()
    assert "- Alexander Holm. Licence: CC BY 3.0." in credits
    assert all(name in credits for name in ("Frank Wen", "Werner Goebl", "Kimiko Ishizaka"))


def test_the_hubs_client_reads_the_metadata(model):
    name, dataset = 'a: "b"\n---\nc', "{x}: #y"
    config = replace(
        model.config,
        name=name,
        about=About(license="cc-by-4.0"),
        scores={dataset: {"note": np.float32(81.5), "frame": 70.0}},
    )
    data = ModelCard(render_card(config)).data
    assert (data.library_name, data.license, data.model_name) == ("amtzoo", "cc-by-4.0", name)
    results = [
        (each.dataset_name, each.metric_type, each.metric_value) for each in data.eval_results
    ]
    assert results == [(dataset, "note", 81.5), (dataset, "frame", 70.0)]


def test_the_recipe_on_a_card_is_a_recipe_without_local_paths(model, tmp_path):
    from amtzoo.training.recipe import read_recipe, shareable

    changes = {"start_from": str(tmp_path / "warm"), "data.validation.0.only": ["diary"]}
    recipe = read_recipe("overtone-general", tmp_path, changes)
    training = Training(recipe.trainer, 1, 1, 1, "a CPU", shareable(recipe))
    card = render_card(replace(model.config, training=training, earlier_training=[]))
    assert tmp_path.name not in card
    assert "diary" not in card
    (tmp_path / "again.toml").write_text(card.split("```toml")[1].removesuffix("```\n"))
    assert shareable(read_recipe(tmp_path / "again.toml")) == training.recipe


def test_the_card_and_the_list_show_what_helps_to_choose(source, install, cli):
    config = replace(
        source.config,
        about=About(instruments="harp\x1b[2J"),
        scores={"salon": {"frame": 70.0, "note": 81.2}},
        speed={"real_time": 1234.5, "basic_pitch": 9.87},
    )
    ModelFolder.write(source.path, config, {"model.onnx": bytes(300_000)})
    install("harp", f"@hookimpl\ndef amtzoo_models():\n    return {{'harp': {str(source.path)!r}}}")
    (row,) = (line for line in cli("list").stdout.splitlines() if line.startswith("harp "))
    assert " ".join(row.split()) == "harp 0.3 MB 1,234 salon 81 harp [2J"
    assert "1,234 times as fast as real time, and 9.9 times" in cli("info", "harp").stdout
