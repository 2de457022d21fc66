"""A run small enough to start in other processes: `python toy_run.py DATA OUTPUT STEPS [FATAL]`."""

import os
import signal
import sys
from itertools import count
from pathlib import Path

import torch

from amtzoo.store.config import Component
from amtzoo.training.assembly import TorchModel
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.loop import Loop
from amtzoo.training.recipe import Data, Recipe, Recorded, Schedule


def prepare(data, output, **schedule):
    """A trainer, and the state from which it goes on. Every step is checkpointed."""
    recipe = Recipe(
        name="toy",
        frontend=Component("harmonic"),
        transcriber=Component("overtone", {"width": 16, "blocks": 1}),
        data=Data(labelled=[Recorded(data)], seconds=0.3, batch=2, effects=0),
        schedule=Schedule(**{"checkpoint_minutes": 1e-9, "precision": "float32", **schedule}),
    )
    state = Checkpoint.read(output) if Checkpoint.path_in(output).exists() else Checkpoint(recipe)
    state.recipe = recipe
    torch.manual_seed(0)
    model = TorchModel.build(recipe.name, recipe.frontend, recipe.transcriber)
    return model.trainer(recipe.trainer)[0], state


def run(trainer, state, output, validate=dict):
    Loop(trainer, state, output).run(validate, lambda *_: None)


def die_while_writing(fatal):
    """Leave half of the `fatal`th checkpoint on disk."""
    writes = count(1)

    def sync(descriptor):
        if next(writes) == fatal:
            os.ftruncate(descriptor, 1000)
            os.kill(os.getpid(), signal.SIGKILL)

    os.fsync = sync


if __name__ == "__main__":
    data, output, steps, *fatal = sys.argv[1:]
    if fatal:
        die_while_writing(int(*fatal))
    trainer, state = prepare(Path(data), Path(output), steps=int(steps))
    heard = []
    trainer.register_forward_pre_hook(lambda _, inputs: heard.append(inputs[0].audio))
    run(trainer, state, Path(output))
    torch.save({"heard": torch.stack(heard), "weights": trainer.state_dict()}, f"{output}.pt")
