"""Run every shipped model and each installed peer on the same files, and write docs/benchmarks.md.

    python scripts/benchmark.py speed DEV [--model NAME]...
    python scripts/benchmark.py accuracy DEV [--model NAME]...

DEV holds the folders piano, strings, winds and mixed of docs/data.md. Time on an idle machine.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer
from measuring import ROOT, compile_sources, fill, machine, peak_megabytes, shortest

import amtzoo
from amtzoo import registry
from amtzoo.audio import audio_files, read_audio
from amtzoo.datasets import find_pieces
from amtzoo.evaluation import evaluate
from amtzoo.formats.wav import write_mono
from amtzoo.store.card import markdown_table
from amtzoo.store.catalogue import shipped_models

DOCS = ROOT / "docs"
RESULTS = DOCS / "benchmarks.json"
SETS = ("piano", "strings", "winds", "mixed")
BASELINE = "basic-pitch"
HEADLINE = (
    "overtone-general",
    "overtone-tiny",
    "overtone-piano",
    BASELINE,
    "harmonica-medium",
    "transkun",
)
CLIP_SECONDS, CLIP_RATE = 25, 44100

Results = dict[str, Any]
app = typer.Typer(add_completion=False)


@app.command()
def speed(dev: Path, model: list[str] | None = None) -> None:
    """Time each system in one run, which replaces all earlier timings."""
    files = [audio_files(dev / name)[0] for name in ("piano", "mixed")]
    rows = {}
    compile_sources()
    with TemporaryDirectory() as scratch:
        clip = Path(scratch, "clip.wav")
        write_mono(clip, read_audio(files[0], CLIP_RATE)[: CLIP_SECONDS * CLIP_RATE], CLIP_RATE)
        for name in model or installed():
            # A process each, so that no system inherits another's spinning threads.
            measured = subprocess.check_output([sys.executable, __file__, "warm", name, *files])
            rows[name] = {"warm": float(measured.split()[-1]), **whole_process(name, clip)}
            print(name, rows[name])
    record({"speed": rows, "machine": machine()})
    for folder in shipped_models():
        if folder.name in rows and BASELINE in rows:
            warm = rows[folder.name]["warm"]
            ratios = {
                "real_time": round(warm),
                "basic_pitch": round(warm / rows[BASELINE]["warm"], 1),
            }
            folder.amend(speed=ratios)


@app.command()
def accuracy(dev: Path, model: list[str] | None = None) -> None:
    """Score each system on the sets that it is meant for."""
    for name in model or installed():
        loaded, row = amtzoo.load(name), {}
        piano_only = loaded.config.about.instruments == "piano"
        own_sets = [each for each in SETS if each in loaded.config.scores]
        for each in own_sets or (SETS[:1] if piano_only else SETS):
            mean = evaluate(loaded, find_pieces(dev / each), ["note", "note-offset", "frame"]).mean
            row[each] = [round(100 * score.headline, 1) for score in mean.values()]
        print(name, row)
        record({"accuracy": stored().get("accuracy", {}) | {name: row}})


@app.command(hidden=True)
def warm(name: str, files: list[Path]) -> None:
    """Print the seconds of audio transcribed per second, from file to notes."""
    loaded = amtzoo.load(name)
    loaded.transcribe(read_audio(files[0], 16000)[:80000], 16000)
    seconds = sum(len(read_audio(file, 1000)) for file in files) / 1000
    print(seconds / shortest(lambda: [loaded.transcribe(file) for file in files]))


def installed() -> list[str]:
    peers = [name for name in registry.adapters.names() if registry.adapters.get(name).installed]
    return [each.name for each in shipped_models() if each.config.task == "notes"] + peers


def whole_process(name: str, clip: Path) -> dict[str, float]:
    """Seconds and peak megabytes of one command, from its start to the MIDI file."""
    peaks = []

    def run() -> None:
        with TemporaryDirectory() as output:
            command: list[Any] = ["amtzoo", "transcribe", clip, "--model", name, "-o", output]
            if name == BASELINE:  # Its own command, which our start-up would only slow.
                command = ["basic-pitch", output, clip, "--model-serialization", "onnx"]
            peaks.append(peak_megabytes(*command))
            if not any(Path(output).glob("*.mid")):
                raise SystemExit(f"{name} wrote nothing")

    return {"process": shortest(run), "memory": max(peaks)}


def stored() -> Results:
    return dict(json.loads(RESULTS.read_text())) if RESULTS.exists() else {}


def record(changes: Results) -> None:
    results = stored() | changes
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    if "accuracy" in results:
        fill("docs/benchmarks.md", "accuracy", accuracy_table(results))
    if "speed" in results:
        fill("docs/benchmarks.md", "speed", f"On {results['machine']}:\n\n{speed_table(results)}")
    if "speed" in results and "accuracy" in results:
        draw(results, DOCS / "benchmarks.png")
        fill("README.md", "headline", headline(results))


def headline(results: Results) -> str:
    def row(name: str) -> list[str]:
        scores = results["accuracy"][name]
        note_f1 = (f"{scores[each][0]:.1f}" if each in scores else "" for each in SETS)
        return [name, f"{results['speed'][name]['warm']:.0f}", *note_f1]

    measured = results["accuracy"].keys() & results["speed"].keys()
    names = (name for name in HEADLINE if name in measured)
    return markdown_table(["", "Times real time", *SETS], map(row, names))


def accuracy_table(results: Results) -> str:
    rows = (
        [name, *(" / ".join(f"{value:.1f}" for value in row.get(each, ())) for each in SETS)]
        for name, row in results["accuracy"].items()
    )
    return markdown_table(["System", *SETS], rows)


def speed_table(results: Results) -> str:
    base = results["speed"].get(BASELINE)

    def cells(name: str, row: dict[str, float]) -> Sequence[str]:
        warm = f"{row['warm'] / base['warm']:.2f}" if base else ""
        process = f"{base['process'] / row['process']:.1f}" if base else ""
        figures = f"{row['warm']:.0f}", warm, f"{row['process']:.2f} s", process
        return [name, *figures, f"{row['memory']:.0f} MB"]

    header = ["System", "Warm, times real time", "Times basic-pitch", "Whole process"]
    rows = (cells(name, row) for name, row in results["speed"].items())
    return markdown_table([*header, "Times basic-pitch", "Peak memory"], rows)


def draw(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 6.5), layout="constrained")
    panels = dict(zip(SETS, figure.subplots(2, 2, sharex=True).flat, strict=True))
    peers, legend = registry.adapters.names(), {}
    timed = sorted(results["accuracy"].keys() & results["speed"].keys())
    for number, name in enumerate(timed):
        style: dict[str, Any] = {
            "marker": "os^DvPX"[number % 7],
            "color": "0.5" if name in peers else f"C{number % 6}",
        }
        for each, (note_f1, *_) in results["accuracy"][name].items():
            [legend[name]] = panels[each].plot(
                results["speed"][name]["warm"], note_f1, ls="", **style
            )
    for each, axes in panels.items():
        axes.set(title=each, xscale="log")
        axes.grid(alpha=0.25, which="both")
    figure.legend(legend.values(), legend.keys(), loc="outside right upper", frameon=False)
    figure.supxlabel("Times real time, from file to notes (peers in grey)")
    figure.supylabel("Note F1 on the dev recordings")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    app()
