"""Regenerate every shipped model's card, in its folder and in model_cards/.

python scripts/write_cards.py
"""

from pathlib import Path

from amtzoo.cli.terminal import run_command
from amtzoo.files import atomically
from amtzoo.store.card import render_card
from amtzoo.store.catalogue import shipped_models
from amtzoo.store.folder import CARD

CARDS = Path(__file__).resolve().parents[1] / "model_cards"


def write_cards() -> None:
    """Write the card of each model in this repository, and remove those of models that are gone."""
    shipped = shipped_models()
    for model in shipped:
        for path in (model.path / CARD, CARDS / f"{model.name}.md"):
            with atomically(path) as draft:
                draft.write_bytes(render_card(model.config).encode())
        print(f"model_cards/{model.name}.md")
    for card in CARDS.glob("*.md"):
        if card.stem not in {model.name for model in shipped}:
            card.unlink()


if __name__ == "__main__":
    run_command(write_cards)
