"""Transcribing many recordings, on this machine's cores or on a Dask cluster."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from uuid import uuid4

from amtzoo import registry
from amtzoo.audio import Progress
from amtzoo.errors import AmtzooError, needs_extra
from amtzoo.formats import format_named, suffix_of, write
from amtzoo.formats.options import SaveOptions
from amtzoo.runtime.graph import Device
from amtzoo.runtime.loading import load
from amtzoo.runtime.model import Model
from amtzoo.runtime.options import DEFAULTS, Options
from amtzoo.runtime.plan import Existing, Job, plan
from amtzoo.store.catalogue import AUTO, DEFAULT_MODEL, ModelName


@dataclass(frozen=True, kw_only=True)
class Batch:
    """How to transcribe many recordings. Outputs go beside them, unless there is `output_dir`."""

    model: ModelName = DEFAULT_MODEL
    options: Options = DEFAULTS
    format: str = "mid"
    output_dir: str | os.PathLike[str] | None = None
    existing: Existing = "refuse"
    """What to do about an output that is already there. "skip" resumes a run that was stopped."""
    saving: SaveOptions = field(default_factory=SaveOptions)
    threads: int | None = None
    device: Device = "cpu"
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers see the same files at the same paths."""

    def run(
        self,
        *inputs: str | os.PathLike[str],
        report: Callable[[Job], object] = lambda job: None,
        progress: Progress = lambda done, total: None,
    ) -> list[Job]:
        """Transcribe files and folders. One that fails does not stop the rest.

        `report` gets each job as it ends. `progress` counts recordings, or the seconds of the
        only one.
        """
        format_named(self.format)
        output_dir = None if self.output_dir is None else Path(self.output_dir)
        jobs = plan(list(map(Path, inputs)), output_dir, suffix_of(self.format), self.existing)
        settled = [job for job in jobs if job.skipped or job.error]
        pending = [job for job in jobs if not (job.skipped or job.error)]
        work = self._on_cluster(pending) if self.scheduler else self._on_threads(pending, progress)
        ended = {}
        with closing(work):
            for job in chain(settled, work):
                ended[job.source, job.target] = job
                report(job)
                if len(pending) > 1:
                    progress(len(ended), len(jobs))
        return [ended[job.source, job.target] for job in jobs]

    def _on_threads(self, jobs: Sequence[Job], progress: Progress) -> Generator[Job, None, None]:
        model = load(self.model, threads=self.threads, device=self.device)
        if len(jobs) == 1:
            yield self._do(model, jobs[0], progress)
            return
        stopped = threading.Event()

        def stop_if_asked(done: float, total: float | None) -> None:
            if stopped.is_set():
                raise AmtzooError("the run was stopped")

        # The model caps its own threads, so short files share them and a long one has them all.
        pool = ThreadPoolExecutor(model.threads)
        try:
            futures = [pool.submit(self._do, model, job, stop_if_asked) for job in jobs]
            yield from (future.result() for future in as_completed(futures))
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)

    def _on_cluster(self, jobs: Sequence[Job]) -> Generator[Job, None, None]:
        with needs_extra("cluster"):
            import distributed
        try:
            client = distributed.Client(self.scheduler, set_as_default=False)
        except (OSError, ValueError) as error:
            raise AmtzooError(f"cannot reach the scheduler {self.scheduler}: {error}") from error
        with client:
            client.forward_logging("amtzoo")
            # Workers run in other folders.
            is_name = self.model in (AUTO, *registry.models.names())
            is_folder = not is_name and Path(self.model).is_dir()
            batch = replace(self, model=Path(self.model).absolute()) if is_folder else self
            remote = [Job(job.source.absolute(), job.target.absolute()) for job in jobs]
            futures = client.map(batch._on_worker, remote, run=uuid4().hex)
            local = dict(zip(futures, jobs, strict=True))
            for future in distributed.as_completed(futures, loop=client.loop):
                try:
                    done = future.result()
                except distributed.KilledWorker:
                    yield local[future].failed("every worker that tried it was lost")
                except CancelledError as error:
                    raise AmtzooError(f"the scheduler {self.scheduler} was lost") from error
                else:
                    yield replace(done, source=local[future].source, target=local[future].target)

    def _on_worker(self, job: Job, run: str) -> Job:
        """Outputs are written atomically, so it does no harm if a lost worker got half way."""
        from distributed import get_worker

        threads = self.threads or get_worker().state.nthreads
        return self._do(_load_once(run, os.fspath(self.model), threads, self.device), job)

    def _do(self, model: Model, job: Job, progress: Progress | None = None) -> Job:
        try:
            result = model.transcribe(job.source, options=self.options, progress=progress)
            write(result, job.target, replace(self.saving, audio=job.source))
        except AmtzooError as error:
            return job.failed(error)
        except Exception as error:  # One odd recording must not end an archive, on every resume.
            return job.failed(repr(error))
        return replace(job, notes=len(result.notes), choice=result.choice)


@lru_cache(maxsize=2)
def _load_once(run: str, model: str, threads: int, device: Device) -> Model:
    """Once for each run, since a folder may hold other weights by the next."""
    return load(model, threads=threads, device=device)
