"""Where the default model's time goes, written to docs/speed.md. Run it on an idle machine.

python scripts/benchmark_profile.py RECORDING
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import repeat
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import typer
from measuring import alone, encode, fill, machine, peak_megabytes, shortest

import amtzoo
from amtzoo.audio import read_audio
from amtzoo.runtime.graph import INPUT, Graph
from amtzoo.runtime.note_model import NoteModel
from amtzoo.runtime.scribe import decode
from amtzoo.runtime.workers import Workers
from amtzoo.store.card import markdown_table
from amtzoo.store.catalogue import DEFAULT_MODEL, find_model
from amtzoo.store.folder import GRAPH

FORMATS: dict[str, dict[str, Any]] = {
    "16 kHz FLAC": {"rate": 16000, "container": "flac", "codec": "flac"},
    "44.1 kHz stereo MP3": {
        "rate": 44100,
        "container": "mp3",
        "codec": "libmp3lame",
        "bit_rate": 192_000,
        "layout": "stereo",
    },
}
LENGTHS = {"2 s": 2, "a minute": 60, "an hour": 3600}
MATRIX = 2048

Files = dict[tuple[str, str], Path]
"""By format and length."""


def write_files(recording: Path, folder: Path) -> Files:
    files = {}
    for name, settings in FORMATS.items():
        minute = np.resize(read_audio(recording, settings["rate"]), 60 * settings["rate"])
        for length, seconds in LENGTHS.items():
            files[name, length] = folder / f"{seconds}.{settings['container']}"
            blocks = repeat(minute[: seconds * settings["rate"]], max(seconds // 60, 1))
            encode(files[name, length], blocks, **settings)
    return files


def speeds(files: Files) -> Iterator[list[str]]:
    command = partial(peak_megabytes, "amtzoo", "transcribe", "--overwrite")
    peaks = {key: command(file) for key, file in files.items()}
    models = amtzoo.load(threads=1), amtzoo.load()
    for (name, length), file in files.items():
        times = (shortest(partial(model.transcribe, file), patience=2) for model in models)
        rates = (f"{LENGTHS[length] / seconds:.0f}" for seconds in times)
        yield [name, length, *rates, f"{peaks[name, length]:.0f} MB"]


def operators(graph: bytes, feed: dict[str, Any], scratch: Path) -> list[dict[str, Any]]:
    """ONNX Runtime's record of each operator's quickest run on one thread, in the graph's order."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_profiling = 1, True
    options.profile_file_prefix = str(scratch / "profile")
    session = onnxruntime.InferenceSession(graph, options)
    for _ in range(9):
        session.run(None, feed)
    runs = defaultdict(list)
    for event in json.loads(Path(session.end_profiling()).read_text()):
        if event["name"].endswith("kernel_time"):
            runs[event["name"]].append(event)
    return [min(events, key=lambda event: event["dur"]) for events in runs.values()]


def matrix_rate(scratch: Path) -> float:
    """Billions of 8-bit multiply-adds a second, in one large product."""
    from onnx import numpy_helper, parser

    shape = f"[{MATRIX},{MATRIX}]"
    product = parser.parse_model(
        f'<ir_version: 9, opset_import: ["": 18]> product (uint8{shape} x) => (int32{shape} y)'
        "{ y = MatMulInteger(x, w) }"
    )
    ones = np.ones((MATRIX, MATRIX), np.uint8)
    product.graph.initializer.append(numpy_helper.from_array(ones.astype(np.int8), "w"))
    [event] = operators(product.SerializeToString(), {"x": ones}, scratch)
    return float(MATRIX**3 / event["dur"] / 1e3)


def stages(files: Files, scratch: Path) -> str:
    folder = find_model(DEFAULT_MODEL)
    config, graph = folder.config, folder.read(GRAPH)
    frames = config.window.before + config.window.size + config.window.after
    minute = read_audio(files["16 kHz FLAC", "a minute"], config.sample_rate)
    events = operators(graph, {INPUT: minute[None, : frames * config.hop]}, scratch)
    in_graph = sum(event["dur"] for event in events)
    frontend = sum(event["dur"] for event in events if "/frontend/" in event["name"]) / in_graph

    model = NoteModel(config, Graph(graph), Workers(1))
    windows = shortest(partial(model.activations, minute))
    notes = shortest(partial(decode, config, model.activations(minute), 60))
    rows = []
    for name in FORMATS:
        decoding = shortest(partial(read_audio, files[name, "a minute"], config.sample_rate))
        parts = np.array([decoding, frontend * windows, (1 - frontend) * windows, notes])
        rows.append([name, *(f"{1000 * x:.0f} ms, {x / parts.sum():.0%}" for x in parts)])

    # Nearly every weight is used once for each key of each frame.
    convolutions = [event for event in events if event["args"]["op_name"] == "QLinearConv"]
    [*_, keys, _] = convolutions[0]["args"]["output_type_shape"][0]["uint8"]
    work = prod([config.parameters, frames, keys]) / 1e3
    rate, best = work / sum(event["dur"] for event in convolutions), matrix_rate(scratch)
    whole = work / ((1 - frontend) * in_graph)
    return (
        markdown_table(["A minute, one thread", "Decoding", "Frontend", "Network", "Notes"], rows)
        + f"\n\nOne large 8-bit matrix product runs at {best:.0f} billion multiply-adds a second "
        f"on a core. The network's convolutions reach about {rate / best:.0%} of that, and "
        f"the network as a whole {whole / best:.0%}."
    )


def main(recording: Path) -> None:
    with TemporaryDirectory() as scratch:
        files = alone(write_files, recording, Path(scratch))
        header = ["File", "Length", "One thread", "All cores", "Peak memory"]
        table = markdown_table(header, speeds(files))
        fill("docs/speed.md", "lengths", f"On {machine()}:\n\n{table}")
        fill("docs/speed.md", "stages", stages(files, Path(scratch)))


if __name__ == "__main__":
    typer.run(main)
