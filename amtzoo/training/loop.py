"""The one training loop: on a CPU, a GPU or many of either."""

import time
from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, broadcast, broadcast_object_list
from torch import Tensor

from amtzoo.errors import TrainingError
from amtzoo.runtime.workers import usable_cores
from amtzoo.training.batch import Batch
from amtzoo.training.checkpoint import Checkpoint
from amtzoo.training.data import Batches
from amtzoo.training.effects import degrade
from amtzoo.training.modules import Tensors, Trainer
from amtzoo.training.optimisers import make_optimisers, set_learning_rates
from amtzoo.training.outputs import RUN_FOLDER, Metrics, Report

LOG_STEPS = 20


class Loop:
    """Carries a run on from `state`, and keeps it in `output`. Only the main process writes."""

    def __init__(self, trainer: Trainer, state: Checkpoint, output: Path) -> None:
        self.accelerator = Accelerator(
            cpu=not torch.cuda.is_available(),
            log_with="tensorboard",
            project_dir=output / RUN_FOLDER,
            # A trainer may run its network several times in a step, and leave a head unused.
            kwargs_handlers=[
                DistributedDataParallelKwargs(broadcast_buffers=False, find_unused_parameters=True)
            ],
        )
        if self.accelerator.num_processes > 1:
            # Another machine may not see the checkpoint. Each keeps its own paths to the data.
            vars(state).update(broadcast_object_list([vars(state)])[0], recipe=state.recipe)
        self._trainer, self._state, self._output = trainer, state, output
        self._recipe = state.recipe
        self._device = self.accelerator.device
        self._spec = trainer.system.frontend.spec
        precision = self._recipe.schedule.precision
        self._bfloat16 = precision == "bfloat16" or (precision == "auto" and self._has_bfloat16())
        if state.trainer:
            trainer.load_state_dict(state.trainer)
        self._parallel = self.accelerator.prepare(trainer)
        self._optimisers = make_optimisers(trainer, self._recipe.optimiser)
        for optimiser, stored in zip(self._optimisers, state.optimisers, strict=False):
            optimiser.load_state_dict(stored)

    def run(self, validate: Callable[[], Metrics], report: Report) -> Batches:
        """Train until the recipe's steps or minutes are spent. Gives the data, slow to build."""
        with self.accelerator.local_main_process_first():  # It fills the cache for the others.
            seed = self._recipe.seed, self.accelerator.process_index
            data = Batches(self._recipe.data, self._spec.sample_rate, self._spec.hop, seed)
        # TensorBoard forgets the steps that an earlier run took after its last checkpoint.
        forget = {"tensorboard": {"purge_step": self._state.step + 1}}
        self.accelerator.init_trackers("tensorboard", init_kwargs=forget)
        try:
            self._train(data, validate, report)
        finally:
            for tracker in self.accelerator.trackers:
                tracker.finish()
        return data

    def _train(self, data: Batches, validate: Callable[[], Metrics], report: Report) -> None:
        state, schedule, accelerator = self._state, self._recipe.schedule, self.accelerator
        batches = data.from_step(state.step, self._workers(), self._device)
        self._trainer.train()

        losses: list[Tensors] = []
        started, saved, validated = time.monotonic() - state.seconds, state.seconds, state.seconds
        while state.done < 1:
            losses.append(self._step(next(batches)))
            state.step += 1
            state.audio_seconds += (
                data.seconds * self._recipe.data.batch * accelerator.num_processes
            )
            state.seconds = self._agreed(time.monotonic() - started)
            saving = state.done >= 1 or state.seconds - saved > 60 * schedule.checkpoint_minutes
            scoring = (
                state.done < 1 and state.seconds - validated > 60 * schedule.validation_minutes
            )
            if saving or scoring or state.step % LOG_STEPS == 0:
                self._log(self._mean(losses), report)
                losses.clear()
            elif self._device.type == "cpu":
                self._mean(losses[-1:])  # Here a check costs nothing, so it need not wait.
            if saving:
                self._save()
                saved = state.seconds
            if scoring:
                self._log(validate() if accelerator.is_main_process else {}, report)
                self._trainer.train()
                # The clock stands still meanwhile, or scoring would eat the end of the schedule.
                started, validated = time.monotonic() - state.seconds, state.seconds

    def _step(self, batch: Batch) -> Tensors:
        recipe, state = self._recipe, self._state
        seeds = np.random.SeedSequence([recipe.seed, self.accelerator.process_index, state.step])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        batch = degrade(batch, self._spec.sample_rate, recipe.data.effects)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            terms: Tensors = self._parallel(batch)
        terms |= self._trainer.system.frontend.penalties()
        # They stay in the sum, since several processes wait for a gradient from every output.
        terms |= {n: 0 * term for n, term in terms.items() for p in recipe.muted if fnmatch(n, p)}
        self.accelerator.backward(sum(terms.values()))
        torch.nn.utils.clip_grad_norm_(self._trainer.parameters(), recipe.optimiser.clip)
        set_learning_rates(self._optimisers, recipe.optimiser, state.step, state.done)
        for optimiser in self._optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return {name: term.detach().float() for name, term in terms.items()}

    def _mean(self, losses: list[Tensors]) -> Metrics:
        """The recent losses. They are checked here because reading one makes a GPU wait."""
        means = {
            name: torch.stack([step[name] for step in losses if name in step]).mean()
            for name in dict.fromkeys(name for step in losses for name in step)
        }
        means = self.accelerator.reduce(means, "mean")
        self._insist_finite({f"the {name} loss": mean for name, mean in means.items()})
        return {f"loss/{name}": mean.item() for name, mean in means.items()}

    def _save(self) -> None:
        state = self._state
        state.trainer = self._trainer.state_dict()
        self._insist_finite(state.trainer)
        state.optimisers = [optimiser.state_dict() for optimiser in self._optimisers]
        state.device = self._device_name()
        if self.accelerator.is_main_process:
            state.write(self._output)

    def _insist_finite(self, tensors: Mapping[str, Tensor]) -> None:
        for name, tensor in tensors.items():
            if not tensor.isfinite().all():
                raise TrainingError(
                    f"{name} is not finite by step {self._state.step}: lower the learning rate. "
                    "The last checkpoint is unharmed"
                )

    def _log(self, metrics: Metrics, report: Report) -> None:
        if self.accelerator.is_main_process:
            self.accelerator.log(dict(metrics), step=self._state.step)
            report(min(self._state.done, 1), self._state.step, metrics)

    def _agreed(self, seconds: float) -> float:
        """The main process's clock, so that every process stops at the same step."""
        if self.accelerator.num_processes == 1:
            return seconds
        return float(broadcast(torch.tensor(seconds, device=self._device)))

    def _workers(self) -> int:
        if (workers := self._recipe.schedule.workers) is not None:
            return workers
        return min(usable_cores() - 1, 8) if self._device.type == "cuda" else 0

    def _has_bfloat16(self) -> bool:
        if self._device.type == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def _device_name(self) -> str:
        cuda = self._device.type == "cuda"
        name = (
            torch.cuda.get_device_name() if cuda else f"a CPU (threads: {torch.get_num_threads()})"
        )
        processes = self.accelerator.num_processes
        return name if processes == 1 else f"{processes} x {name}"
