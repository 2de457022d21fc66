"""A run's checkpoint: one file, replaced atomically, and read back as tensors and plain data."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from amtzoo.errors import TrainingError
from amtzoo.files import atomically
from amtzoo.training.outputs import RUN_FOLDER
from amtzoo.training.recipe import Recipe, recipe_from_json, recipe_to_json

FORMAT = 1


@dataclass
class Checkpoint:
    """Data and dropout are seeded by the step, so this is all that a resumed run needs."""

    recipe: Recipe
    step: int = 0
    seconds: float = 0.0
    audio_seconds: float = 0.0
    device: str = ""
    trainer: dict[str, Tensor] = field(default_factory=dict)
    optimisers: list[dict[str, Any]] = field(default_factory=list)
    earlier: list[dict[str, Any]] = field(default_factory=list)
    credits: str = ""
    """The stages and credits of the model that the run started from. It may be gone by the end."""

    @staticmethod
    def path_in(output: Path) -> Path:
        return output / RUN_FOLDER / "checkpoint.pt"

    @classmethod
    def read(cls, output: Path) -> Self:
        path = cls.path_in(output)
        try:
            stored = torch.load(path, map_location="cpu", weights_only=True)
            if (found := stored.pop("format")) > FORMAT:
                raise TrainingError(f"{path} has format {found}, not {FORMAT}: upgrade amtzoo")
            return cls(recipe_from_json(stored.pop("recipe")), **stored)
        except TrainingError:
            raise
        except Exception as error:  # A damaged file raises half a dozen built-in types.
            raise TrainingError(f"{path} is not a whole checkpoint") from error

    def write(self, output: Path) -> None:
        stored = {**vars(self), "format": FORMAT, "recipe": recipe_to_json(self.recipe)}
        path = self.path_in(output)
        for draft in path.parent.glob(f".{'[0-9a-f]' * 32}{path.suffix}"):
            draft.unlink(missing_ok=True)  # A run was killed while it wrote this.
        # torch would report a full disk as a fault of its own, so the bytes are made first.
        torch.save(stored, content := io.BytesIO())
        with atomically(path) as draft, draft.open("wb") as file:
            file.write(content.getbuffer())
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could keep the new name without its bytes.

    @property
    def done(self) -> float:
        """The share of the run's steps or of its time that is spent, whichever is greater."""
        schedule = self.recipe.schedule
        by_steps = self.step / schedule.steps if schedule.steps else 0
        return max(by_steps, self.seconds / (60 * schedule.minutes) if schedule.minutes else 0)

    @property
    def system(self) -> dict[str, Tensor]:
        """The weights of the frontend and the network, without the trainer's own."""
        ours = (name for name in self.trainer if name.startswith("system."))
        return {name.removeprefix("system."): self.trainer[name] for name in ours}
