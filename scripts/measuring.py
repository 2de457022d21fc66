"""What the benchmarks share: clocks, test files, and their tables in the docs."""

import compileall
import os
import platform
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from amtzoo.audio import Samples

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "examples" / "demo.ogg"
REPEATS, PATIENCE_SECONDS = 5, 8


def shortest(job: Callable[[], object], patience: float = PATIENCE_SECONDS) -> float:
    """The best of several runs in seconds, or of fewer where they are slow."""
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < patience:
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def compile_sources() -> None:
    """pip does so as it installs, but not for an editable install, which would start slower."""
    for folder in ("amtzoo", "plugins"):
        compileall.compile_dir(ROOT / folder, quiet=1)


def peak_megabytes(program: str, *arguments: object) -> float:
    """Run a program of this environment, which must succeed.

    The system counts this process's own peak as well, so the caller has to stay small.
    """
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return megabytes(usage)


def alone(function: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, whose peak memory is then the job's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def encode(
    file: Path | BinaryIO,
    blocks: Iterable[Samples],
    rate: int,
    container: str,
    codec: str,
    bit_rate: int = 0,
    layout: str = "mono",
) -> None:
    """Write mono `blocks` as a file in any format. In stereo, both channels are the same."""
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout, bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        for block in blocks:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block[None]), "fltp", "mono")
            frame.rate = rate
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores of {named[1] if named else platform.processor()}"


def fill(page: str, section: str, text: str) -> None:
    """Replace what stands between a section's two markers on a page."""
    path, marker = ROOT / page, f"<!-- {section} -->"
    before, _, after = path.read_text("utf-8").split(marker)
    path.write_text(f"{before}{marker}\n{text}\n{marker}{after}", "utf-8")
