"""Where any run goes: its folder, and its reports of progress."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from amtzoo.errors import TrainingError

RUN_FOLDER = "training"

Metrics = Mapping[str, float]
Report = Callable[[float, int, Metrics], None]
"""Called with the share of the run that is done, the step, and fresh losses or scores."""


def insist_unused(output: Path) -> None:
    """Refuse a folder whose files a new model would replace."""
    if output.is_file() or any(entry.name != RUN_FOLDER for entry in output.glob("*")):
        raise TrainingError(f"{output} is in use: name a new or empty folder")


def insist_one_process(job: str) -> None:
    """Refuse a job that the processes of `torchrun` would race each other to write."""
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise TrainingError(f"{job} runs in one process: start it without torchrun or accelerate")
