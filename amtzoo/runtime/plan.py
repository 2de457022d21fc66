"""Which file each recording of a batch becomes, settled before anything is written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from amtzoo.audio import audio_files
from amtzoo.errors import AmtzooError
from amtzoo.formats import WRITERS, protect, suffix_of

Existing = Literal["refuse", "skip", "replace"]


@dataclass(frozen=True)
class Job:
    """One recording of a batch, and what became of it."""

    source: Path
    target: Path
    notes: int | None = None
    """How many were written."""
    skipped: bool = False
    error: str | None = None
    choice: str = ""
    """What the model "auto" heard and chose."""

    def failed(self, cause: object) -> "Job":
        """This job, with an error that names its recording."""
        named = str(self.source) in str(cause)
        return replace(self, error=str(cause) if named else f"{self.source}: {cause}")


def plan(
    inputs: Sequence[Path], output_dir: Path | None, suffix: str, existing: Existing
) -> list[Job]:
    """A job for each recording, once. Those that must not run are already skipped or failed."""
    if existing not in get_args(Existing):
        raise AmtzooError(f"existing must be one of {get_args(Existing)}, not {existing!r}")
    if output_dir and _names_a_file(output_dir):
        raise AmtzooError(f"outputs go in a folder, and {output_dir} names a file")
    jobs: dict[tuple[str, str], Job] = {}
    for each in inputs:
        for job in _jobs(each, output_dir, suffix, alone=len(inputs) == 1):
            jobs.setdefault((os.path.realpath(job.source), _key(job.target)), job)

    recordings = {_key(job.source) for job in jobs.values()}
    owners: dict[str, Path] = {}

    def vetted(job: Job, key: str) -> Job:
        if key in recordings:
            return job.failed(f"the output would replace the recording {job.target}")
        try:
            protect(job.source, job.target)
        except AmtzooError as error:
            return job.failed(error)
        if owners.setdefault(key, job.source) != job.source:
            return job.failed(f"{job.target} is the output of {owners[key]}")
        if existing == "replace" or not os.path.lexists(job.target):
            return job
        if existing == "skip":
            return replace(job, skipped=True)
        return job.failed(f"{job.target} exists; --resume keeps it and --overwrite replaces it")

    return [job if job.error else vetted(job, key) for (_, key), job in jobs.items()]


def _jobs(path: Path, output_dir: Path | None, suffix: str, alone: bool) -> list[Job]:
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long.
        return [Job(path, (output_dir or path.parent) / f"{path.stem}.{suffix}")]
    sources, tree = audio_files(path), path
    if output_dir:
        tree = output_dir if alone else output_dir / path.resolve().name
        # Some outputs are audio, and those of an earlier run are not recordings.
        if path.resolve() in output_dir.resolve().parents:
            outputs = path / output_dir.resolve().relative_to(path.resolve())
            sources = [source for source in sources if not source.is_relative_to(outputs)]
    jobs = [Job(each, tree / each.relative_to(path).with_suffix(f".{suffix}")) for each in sources]
    return jobs or [Job(path, tree).failed("it holds no recordings")]


def _names_a_file(path: Path) -> bool:
    if os.path.exists(path):  # noqa: PTH110 - never raises
        return not path.is_dir()
    return suffix_of(path.suffix) in WRITERS


def _key(path: Path) -> str:
    # Some file systems ignore letter case, where Take.mid would replace take.mid.
    return os.path.realpath(path).casefold()
