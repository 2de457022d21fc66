"""How often a recogniser, and the model "auto", are right: python -m amtzoo_emssl.scoring."""

import time
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument

from amtzoo.audio import stated_seconds
from amtzoo.cli.terminal import print_table, run_command
from amtzoo.runtime.auto import PIANO, is_solo_piano
from amtzoo.runtime.loading import load
from amtzoo.store.catalogue import DEFAULT_RECOGNISER
from amtzoo.training.recipe import Recorded
from amtzoo_emssl.material import Kind
from amtzoo_emssl.truths import Truths, marks, read_truths


def score(
    folders: Annotated[list[Path], Argument(help="Recordings whose .tsv has a program column.")],
) -> None:
    """Count the right answers of the shipped recogniser, and the right choices of auto."""
    model = load(DEFAULT_RECOGNISER, threads=1)
    settings = model.config.training.trainer.settings if model.config.training else {}
    kinds = msgspec.convert(settings["instruments"], dict[str, Kind])
    sets = {folder.name: read_truths(Recorded(folder), kinds) for folder in folders}
    sets["all"] = everything = {path: each[path] for each in sets.values() for path in each}
    started = time.process_time()
    guesses = {path: model.identify(path) for path in everything}
    spent = time.process_time() - started

    def row(truths: Truths) -> list[str]:
        solos = [marks(guesses[path], each) for path, each in truths.items() if len(each) == 1]
        routes = [is_solo_piano(guesses[path]) == (truths[path] == {PIANO}) for path in truths]
        columns = [family for family, _ in solos], [name for _, name in solos], routes
        return [f"{sum(right)} of {len(right)}" if right else "" for right in columns]

    header = ["data", "family", "instrument and program", "model chosen by auto"]
    print_table(header, ([name, *row(truths)] for name, truths in sets.items()))
    seconds = sum(stated_seconds(path) or 0 for path in everything)
    print(f"{seconds / spent:,.0f} times real time, in processor time with decoding")


if __name__ == "__main__":
    run_command(score)
