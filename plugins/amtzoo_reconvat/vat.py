"""Virtual adversarial training (Miyato et al. 2018) of any network, on any frontend's features."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.store.config import Amount
from amtzoo.training.batch import Batch
from amtzoo.training.modules import System, Tensors, Trainer

Size = Annotated[float, Meta(ge=0)]

STEADIED = ("onset", "frame")
EPSILON = 2.0
XI = 0.1


class VAT(Trainer):
    """The supervised loss, plus `alpha` times the change that the worst small nudge causes.

    `epsilon` is the nudge's norm in each frame, and `xi` that of the probe which finds its
    direction. Both take the frontend's range as 1.
    """

    def __init__(
        self, system: System, *, epsilon: Size = EPSILON, xi: Amount = XI, alpha: Amount = 1.0
    ) -> None:
        super().__init__(system)
        self._epsilon, self._xi, self._alpha = epsilon, xi, alpha

    def forward(self, batch: Batch) -> Tensors:
        network, features = self.system.network, self.system.features(batch.audio)
        terms = network.loss(network(features), self.targets(batch))
        return terms | self.smoothness(features, batch.unlabelled)

    def smoothness(self, labelled: Tensor, unlabelled_audio: Tensor) -> Tensors:
        """The loss terms for labelled features and unlabelled audio, which count equally."""
        groups = {"vat-labelled": labelled.detach()}
        if len(unlabelled_audio):
            with torch.no_grad():
                groups["vat-unlabelled"] = self.system.features(unlabelled_audio)
        # One batch of both takes half as many operations, which is what binds a GPU here.
        features = torch.cat(list(groups.values()))
        beliefs = self.beliefs(features)
        losses = self.divergence(features, self.nudge(features, beliefs), beliefs)
        parts = losses.split([len(group) for group in groups.values()])
        weight = self._alpha / len(groups)
        return {name: weight * part.mean() for name, part in zip(groups, parts, strict=True)}

    @torch.no_grad()
    def beliefs(self, features: Tensor) -> Tensor:
        """The probabilities that should stay as they are: (batch, outputs, frames, 88)."""
        return self._logits(features).sigmoid()

    def nudge(self, features: Tensor, beliefs: Tensor) -> Tensor:
        """The change of `features` that moves the beliefs most, by one power iteration."""
        with _rewound_chance(features.device):
            probe = (self._xi * _unit_frames(torch.randn_like(features))).requires_grad_()
        [slope] = torch.autograd.grad(self.divergence(features, probe, beliefs).sum(), probe)
        return self._epsilon * _unit_frames(slope)

    def divergence(self, features: Tensor, nudge: Tensor, beliefs: Tensor) -> Tensor:
        """Each clip's cross-entropy against `beliefs` after the nudge: the paper's LDS."""
        spec = self.system.frontend.spec
        nudged = (features + (spec.high - spec.low) * nudge).clamp(spec.low, spec.high)
        with frozen_statistics(self.system.network):
            logits = self._logits(nudged)
        entropy = functional.binary_cross_entropy_with_logits(logits, beliefs, reduction="none")
        return entropy.mean((2, 3)).sum(1)

    def _logits(self, features: Tensor) -> Tensor:
        # Every pass gets the same dropout, whose noise would otherwise drown the probe.
        with _rewound_chance(features.device):
            logits = self.system.network(features)
        return torch.stack([logits[name] for name in STEADIED if name in logits], 1).float()


@contextmanager
def frozen_statistics(network: nn.Module) -> Iterator[None]:
    """Keep made-up features out of the running means that batch norm uses after training."""
    norms = [
        module
        for module in network.modules()
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d) and module.track_running_stats
    ]
    for norm in norms:
        norm.track_running_stats = False
    try:
        yield
    finally:
        for norm in norms:
            norm.track_running_stats = True


@contextmanager
def _rewound_chance(device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        yield


def _unit_frames(grid: Tensor) -> Tensor:
    """Scale each frame of (batch, channels, frames, bins) to norm 1, or leave it at 0."""
    # The squares of a small gradient underflow, so its largest value is brought to 1 first.
    largest = grid.abs().amax((1, 3), keepdim=True).clamp(min=torch.finfo(grid.dtype).tiny)
    scaled = grid / largest
    return scaled / scaled.square().sum((1, 3), keepdim=True).sqrt().clamp(min=1e-12)
