"""The ReconVAT trainer: notes should be enough to redraw the features that they came from."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.notes import KEYS
from amtzoo.store.config import Amount, Count, Positive
from amtzoo.training.batch import Batch
from amtzoo.training.modules import FeatureSpec, System, Tensors
from amtzoo.training.targets import Targets
from amtzoo_reconvat.attention import TimeAttention
from amtzoo_reconvat.grid import insist_enough_bins, to_unit_range
from amtzoo_reconvat.unet import UNet
from amtzoo_reconvat.vat import EPSILON, VAT, XI, Size, frozen_statistics

HEADS = 4


class Reconstructor(nn.Module):
    """Probabilities (batch, frames, 88) to (batch, channels, frames, bins), roughly in 0..1."""

    def __init__(self, spec: FeatureSpec, width: int, head_size: int) -> None:
        super().__init__()
        insist_enough_bins(spec, "reconstruction")
        self.attention = TimeAttention(KEYS, HEADS, head_size)
        self.bins = nn.Linear(HEADS * head_size, spec.bins)
        self.unet = UNet(1, spec.channels, spec.bins, width)

    def forward(self, roll: Tensor) -> Tensor:
        redrawn: Tensor = self.unet(self.bins(self.attention(roll)).sigmoid()[:, None])
        return redrawn.float()


class ReconVAT(VAT):
    """VAT, plus the error of the redrawn features and the supervised loss of transcribing them.

    `width` and `head_size` are the reconstructor's. It starts from random weights, so its pull on
    a network that is already trained should `fade_in` over some steps.
    """

    def __init__(
        self,
        system: System,
        *,
        reconstruction: bool = True,
        vat: bool = True,
        epsilon: Size = EPSILON,
        xi: Amount = XI,
        alpha: Amount = 1.0,
        width: Positive = 16,
        head_size: Positive = 229,
        fade_in: Count = 0,
    ) -> None:
        super().__init__(system, epsilon=epsilon, xi=xi, alpha=alpha)
        self._vat, self._fade_in = vat, fade_in
        spec = system.frontend.spec
        self.reconstructor = Reconstructor(spec, width, head_size) if reconstruction else None
        self.steps = nn.Buffer(torch.zeros((), dtype=torch.long))

    def forward(self, batch: Batch) -> Tensors:
        network, targets = self.system.network, self.targets(batch)
        features = self.system.features(batch.audio)
        logits = network(features)
        terms = network.loss(logits, targets)
        if self.reconstructor:
            terms |= self._round_trip(self.reconstructor, features, logits["frame"], targets)
        if self._vat:
            terms |= self.smoothness(features, batch.unlabelled)
        return terms

    def _round_trip(
        self, reconstructor: Reconstructor, features: Tensor, frame: Tensor, targets: Targets
    ) -> Tensors:
        network, spec = self.system.network, self.system.frontend.spec
        self.steps.add_(1)
        pull = (self.steps / (self._fade_in + 1)).clamp(max=1).square()
        roll = frame.float().sigmoid()
        redrawn = reconstructor(roll.detach().lerp(roll, pull))
        with frozen_statistics(network):
            again = network.loss(network(spec.low + (spec.high - spec.low) * redrawn), targets)
        # A learned frontend must not make its features easier to redraw.
        error = functional.mse_loss(redrawn, to_unit_range(features.detach(), spec))
        return {"reconstruction": error} | {f"{name}-again": pull * again[name] for name in again}
