"""Regenerate every shipped model's card, in its folder and in model_cards/.

python scripts/write_cards.py
"""

from pathlib import Path

from msgspec.structs import replace

from amtzoo.cli.terminal import run_command
from amtzoo.files import atomically
from amtzoo.store.catalogue import shipped_models
from amtzoo.store.folder import CARD

ROOT = Path(__file__).resolve().parents[1]
CARDS = ROOT / "model_cards"
MAKERS_BY_SECTION = {
    "Single notes": "Makers",
    "Scores": "By",
    "Recordings without labels": "Performers",
}
"""The tables in docs/data.md, and the column of each that names people."""


def write_cards() -> None:
    """Write the card of each model in this repository, and remove those of models that are gone."""
    shipped, credits = shipped_models(), read_credits()
    for model in shipped:
        model.amend(about=replace(model.config.about, credits=credits))
        with atomically(CARDS / f"{model.name}.md") as draft:
            draft.write_bytes((model.path / CARD).read_bytes())
        print(f"model_cards/{model.name}.md")
    for card in CARDS.glob("*.md"):
        if card.stem not in {model.name for model in shipped}:
            card.unlink()


def read_credits() -> str:
    """Those of docs/data.md, since a card on the Hub has to carry its own."""
    page = (ROOT / "docs" / "data.md").read_text("utf-8")
    sections = dict(section.split("\n\n", 1) for section in page.split("\n## ")[1:])
    soundfonts, _, _ = " ".join(sections["Soundfonts"].split()).partition(" On Debian")
    blocks = [
        "The zoo's models draw on this material. Training data, above, says which this one heard.",
        f"Soundfonts: {soundfonts}",
    ]
    for title, makers in MAKERS_BY_SECTION.items():
        lines = (line for line in sections[title].splitlines() if line.startswith("| "))
        header, *cells = (line.strip("| ").split(" | ") for line in lines)
        rows = (dict(zip(header, each, strict=True)) for each in cells)
        blocks += [f"{title}:", "\n".join(_credit(row, makers) for row in rows)]
    return "\n\n".join(blocks)


def _credit(row: dict[str, str], makers: str) -> str:
    names = ": ".join(filter(None, [row.get("Collection"), row[makers]]))
    return f"- {names}. Licence: {row['Licence']}."


if __name__ == "__main__":
    run_command(write_cards)
