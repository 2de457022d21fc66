"""Every feature at its usual size and at ten times that, written to docs/speed.md.

python scripts/benchmark_scale.py RECORDING [--only PATTERN]

RECORDING should be dense music. It is repeated as needed. Run this on an idle machine.
"""

import os
import resource
from collections.abc import Callable, Iterator
from contextlib import chdir
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import typer
from measuring import alone, compile_sources, fill, machine, megabytes, peak_megabytes, shortest

import amtzoo
from amtzoo.audio import read_audio
from amtzoo.datasets import find_pieces, read_labels
from amtzoo.evaluation import score
from amtzoo.formats.wav import write_mono
from amtzoo.store.card import markdown_table
from amtzoo.store.catalogue import shipped_models

RATE = 16000
SCALES = (1, 10)
PATIENCE_SECONDS = 1.5
Job = Callable[[], object]


class Feature(NamedTuple):
    name: str
    size: str
    prepare: Callable[[int], Job] | None
    """Takes the scale, in the folder that `write_material` filled."""
    command: str = ""


def write_material(scale: int, recording: Path) -> None:
    audio = np.resize(read_audio(recording, RATE), 180 * scale * RATE)
    for name, seconds in {"short": 2, "minute": 60 * scale, "long": 180 * scale}.items():
        write_mono(Path(f"{name}.wav"), audio[: seconds * RATE], RATE)
    notes = amtzoo.transcribe("long.wav")
    for suffix in ("json", "mid", "tsv"):
        notes.save(f"long.{suffix}")
    others = amtzoo.transcribe("long.wav", model="overtone-tiny")
    for folder, name, copies in (("one", "long", 1), ("many", "short", 100 * scale)):
        labels = others if name == "long" else others.excerpt(0, 2)
        for number in range(copies):
            amtzoo.Transcription(labels.notes).save(f"{folder}/{number}.tsv")
            os.link(f"{name}.wav", f"{folder}/{number}.wav")


def listening(model: str, verb: str, _: int, **options: Any) -> Job:
    return partial(getattr(amtzoo.load(model), verb), "minute.wav", **options)


def saving(suffix: str, _: int) -> Job:
    return partial(amtzoo.Transcription.read("long.json").save, f"out.{suffix}", audio="long.wav")


def reading(suffix: str, _: int) -> Job:
    return partial(amtzoo.Transcription.read, f"long.{suffix}")


def streaming(_: int) -> Job:
    model, blocks = amtzoo.load(), read_audio("minute.wav", RATE).reshape(-1, RATE // 50)
    return lambda: list(map(model.stream(RATE).feed, blocks))


def scoring(_: int) -> Job:
    labels, estimate = map(amtzoo.Transcription.read, ("one/0.tsv", "long.json"))
    return partial(score, labels, estimate)


def finding(_: int) -> Job:
    return lambda: read_labels(find_pieces("many"))


def rendering(scale: int) -> Job:
    from amtzoo.training.recipe import Rendered
    from amtzoo.training.sampler import Sampler

    sampler = Sampler(Rendered(synthesised=8))
    sampler.clip(np.random.default_rng(0), 1)
    return lambda: [sampler.clip(np.random.default_rng(seed), 6 * scale) for seed in range(20)]


def stepping(scale: int) -> Job:
    import torch

    from amtzoo.training.assembly import TorchModel
    from amtzoo.training.data import Batches
    from amtzoo.training.effects import degrade
    from amtzoo.training.recipe import Data, Recorded, read_recipe

    recipe = read_recipe("overtone-tiny")
    model = TorchModel.build(recipe.name, recipe.frontend, recipe.transcriber)
    trainer, _ = model.trainer(recipe.trainer)
    data = Data(labelled=[Recorded(Path("one"))], seconds=4 * scale, batch=4)
    batch = Batches(data, RATE, model.config.hop, [0])[0]

    def step() -> None:
        torch.autograd.backward([*trainer(degrade(batch, RATE, 1)).values()])

    step()  # The first one also prepares its kernels.
    return step


def features() -> Iterator[Feature]:
    for model in shipped_models():
        verb = "transcribe" if model.config.task == "notes" else "identify"
        command = f"{verb} minute.wav -m {model.name}"
        yield Feature(model.name, "1 min", partial(listening, model.name, verb), command)
    options = amtzoo.Options(bends=True)
    bends = partial(listening, "overtone-general", "transcribe", options=options)
    yield Feature("pitch bends", "1 min", bends, "transcribe minute.wav --bends")
    yield Feature("a stream, in 20 ms blocks", "1 min", streaming)
    for suffix in ("mid", "tsv", "csv", "json", "musicxml", "png", "wav"):
        command = f"transcribe long.wav -f {suffix}"
        yield Feature(f"saving {suffix}", "3 min", partial(saving, suffix), command)
    for suffix in ("mid", "tsv", "json"):
        yield Feature(f"reading {suffix}", "3 min", partial(reading, suffix))
    yield Feature("evaluation", "3 min", scoring, "evaluate overtone-general one")
    yield Feature("finding a dataset's labels", "100 pieces", finding)
    yield Feature("the sampler, 20 clips", "6 s", rendering)
    yield Feature("effects and gradients, 4 clips", "4 s", stepping)
    yield from (Feature(f"`{command}`", "", None, command) for command in ("--help", "list"))


def through_api(prepare: Callable[[int], Job], scale: int) -> tuple[float, float]:
    seconds = shortest(prepare(scale), PATIENCE_SECONDS)
    return seconds, megabytes(resource.getrusage(resource.RUSAGE_SELF))


def through_command(command: str) -> tuple[float, float]:
    words, peaks = command.split(), []
    words += ["--overwrite", "-o", "out"] if words[0] == "transcribe" else []
    seconds = shortest(lambda: peaks.append(peak_megabytes("amtzoo", *words)), PATIENCE_SECONDS)
    return seconds, max(peaks)


def row(feature: Feature, folders: dict[int, Path]) -> list[str]:
    api, command = [], []
    for scale in SCALES if feature.size else SCALES[:1]:
        with chdir(folders[scale]):
            api += [alone(through_api, feature.prepare, scale)] if feature.prepare else []
            command += [through_command(feature.command)] if feature.command else []
    times = (
        ", ".join(f"{seconds:.{2 + (seconds < 0.1)}f}" for seconds, _ in each)
        for each in (api, command)
    )
    cells = [feature.name, feature.size, *times, f"{max(mb for _, mb in api + command):.0f} MB"]
    print(*cells, sep="\t")
    return cells


def main(recording: Path, only: str = "*") -> None:
    compile_sources()
    recording = recording.absolute()
    with TemporaryDirectory() as scratch:
        folders = {scale: Path(scratch, str(scale)) for scale in SCALES}
        for scale, folder in folders.items():
            folder.mkdir()
            with chdir(folder):
                alone(write_material, scale, recording)
        rows = [row(feature, folders) for feature in features() if fnmatch(feature.name, only)]
    if only == "*":
        header = ["Feature", "Usual size", "API, seconds", "Command, seconds", "Peak memory"]
        fill("docs/speed.md", "features", f"On {machine()}:\n\n{markdown_table(header, rows)}")


if __name__ == "__main__":
    typer.run(main)
