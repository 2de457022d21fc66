"""Running windows side by side."""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from amtzoo.audio import Samples
from amtzoo.errors import AmtzooError
from amtzoo.registry.protocols import Activations, Engine
from amtzoo.runtime.windows import run_window
from amtzoo.store.config import Config

MAX_DEFAULT_THREADS = 8
"""Each thread holds a window's activations, and one decoder cannot feed many more."""


class Workers:
    """However many callers and models share them, at most `threads` windows run at once."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise AmtzooError(f"threads must be 1 or more, not {threads}")
        self.threads = threads or min(usable_cores(), MAX_DEFAULT_THREADS)
        self._slots = threading.Semaphore(self.threads)

    def run(
        self, config: Config, engine: Engine, windows: Iterable[Samples]
    ) -> Iterator[Activations]:
        """In order, and reading only so far ahead that memory stays flat."""

        def run_one(samples: Samples) -> Activations:
            with self._slots:
                return run_window(engine, config.window, config.hop, samples)

        if self.threads == 1:
            yield from map(run_one, windows)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            running: deque[Future[Activations]] = deque()
            for samples in windows:
                running.append(pool.submit(run_one, samples))
                if len(running) > 2 * self.threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
