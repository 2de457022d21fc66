"""The delay and cost of a stream, and the speed of a batch of clips. Run it on an idle machine.

python scripts/benchmark_interfaces.py [RECORDING] [--model NAME]... [--clips 1000] [--cluster]
"""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from measuring import DEMO

import amtzoo
from amtzoo.audio import read_audio
from amtzoo.formats.wav import write_mono
from amtzoo.store.card import markdown_table
from amtzoo.store.catalogue import DEFAULT_MODEL

LIVE_RATE, LIVE_SECONDS, BLOCK_SECONDS = 48000, 60, 0.01
FILE_RATE, CLIP_SECONDS = 16000, 5


def live_row(name: str, recording: Path) -> list[str]:
    """A delay is the audio fed after a note's own onset, by the time that the note is reported."""
    audio = np.resize(read_audio(recording, LIVE_RATE), LIVE_SECONDS * LIVE_RATE)
    model, size = amtzoo.load(name, threads=1), round(BLOCK_SECONDS * LIVE_RATE)
    delays, notes, fed = [], [], 0.0
    stream = model.stream(LIVE_RATE, on_start=lambda start: delays.append(fed - start.onset))
    began = time.process_time()
    for block in audio.reshape(-1, size):
        fed += BLOCK_SECONDS
        notes += stream.feed(block)
    load = (time.process_time() - began) / LIVE_SECONDS
    mean, longest = 1000 * np.mean(delays), 1000 * np.max(delays)
    whole = model.transcribe(audio, LIVE_RATE).notes
    same = len(set(whole).intersection(notes + stream.close()))
    return [name, f"{mean:.0f} ms", f"{longest:.0f} ms", f"{load:.0%}", f"{same} of {len(whole)}"]


def batch_rows(name: str, recording: Path, clips: int, cluster: bool) -> Iterator[list[str]]:
    """From WAV files to MIDI files, the loading of the model included."""
    audio = np.resize(read_audio(recording, FILE_RATE), clips * CLIP_SECONDS * FILE_RATE)
    with TemporaryDirectory() as scratch:
        long, folder = Path(scratch, "long.wav"), Path(scratch, "clips")
        folder.mkdir()
        write_mono(long, audio, FILE_RATE)
        for number, clip in enumerate(audio.reshape(clips, -1)):
            write_mono(folder / f"{number}.wav", clip, FILE_RATE)

        def speed(source: Path, scheduler: str | None = None) -> float:
            began = time.perf_counter()
            jobs = amtzoo.Batch(model=name, existing="replace", scheduler=scheduler).run(source)
            if errors := [job.error for job in jobs if job.error]:
                raise SystemExit(errors[0])
            return clips * CLIP_SECONDS / (time.perf_counter() - began)

        speed(folder / "0.wav")  # The first run pays for the imports.
        label = f"{clips} clips of {CLIP_SECONDS} s"
        speeds = {f"one file of {clips * CLIP_SECONDS} s": (single := speed(long))}
        speeds[label] = speed(folder)
        if cluster:
            from distributed import LocalCluster

            with LocalCluster(dashboard_address=None) as local:
                speeds[f"{label}, local Dask cluster"] = speed(folder, local.scheduler_address)
    for job, value in speeds.items():
        yield [name, job, f"{value:.0f}", f"{value / single:.0%}"]


def main(
    recording: Annotated[Path, typer.Argument(help="It is repeated as needed.")] = DEMO,
    model: list[str] | None = None,
    clips: int = 1000,
    cluster: bool = False,
) -> None:
    names = model or [DEFAULT_MODEL]
    header = ["Model", "Mean delay", "Longest", "Of one core", "Notes equal to the file's"]
    print(markdown_table(header, (live_row(name, recording) for name in names)), end="\n\n")
    header = ["Model", "Job", "Times real time", "Of the long file's speed"]
    print(markdown_table(header, batch_rows(names[0], recording, clips, cluster)))


if __name__ == "__main__":
    typer.run(main)
