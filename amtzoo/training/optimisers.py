"""Optimisers, and their learning rate over a run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from amtzoo.training.modules import Trainer
from amtzoo.training.recipe import Optimiser

SMALLEST_MATRIX = 16


class Muon(Optimizer):
    """Momentum, orthogonalised matrix by matrix (Jordan et al. 2024).

    torch's own refuses convolution kernels. This one also stacks matrices of one shape, since a
    small network on a GPU is bound by the number of operations.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for parameter in group["params"]:
                if parameter.grad is not None:
                    by_shape[parameter.flatten(1).shape].append(parameter)
            for (rows, columns), parameters in by_shape.items():
                gradients = torch.stack([parameter.grad.flatten(1) for parameter in parameters])
                state = self.state[parameters[0]]
                momentum = state.setdefault("momentum", torch.zeros_like(gradients))
                momentum.lerp_(gradients, 1 - group["momentum"])
                updates = _orthogonalise(gradients.lerp(momentum, group["momentum"]))
                updates *= group["lr"] * max(1, rows / columns) ** 0.5
                torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
                for parameter, update in zip(parameters, updates, strict=True):
                    parameter.sub_(update.reshape(parameter.shape))


def make_optimisers(trainer: Trainer, settings: Optimiser) -> list[Optimizer]:
    """AdamW; under "muon", it keeps only the frontend and what is too thin to orthogonalise."""
    frontend = set(trainer.system.frontend.parameters())
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for parameter in trainer.parameters():
        is_matrix = parameter.ndim > 1 and min(parameter.flatten(1).shape) >= SMALLEST_MATRIX
        suits_muon = settings.name == "muon" and is_matrix and parameter not in frontend
        (matrices if suits_muon else others).append(parameter)
    decay = settings.weight_decay
    optimisers: list[Optimizer] = [AdamW(others, settings.learning_rate, weight_decay=decay)]
    if matrices:
        optimisers.append(Muon(matrices, settings.muon_rate, decay))
    return optimisers


def set_learning_rates(
    optimisers: Sequence[Optimizer], settings: Optimiser, step: int, done: float
) -> None:
    """Warm up, decay in steps, and fall linearly to 0 as `done` runs up to 1."""
    scale = min(1, (step + 1) / (settings.warmup + 1))
    scale *= settings.decay ** (step // settings.decay_steps)
    scale *= min(1, (1 - done) / settings.cooldown) if settings.cooldown else 1
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = scale * optimiser.defaults["lr"]


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which push every singular value towards 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()
