"""Fitted mixtures as a torch module, so that they leave through the same door as any network."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from amtzoo.errors import PluginError
from amtzoo.training.modules import Network, Tensors
from amtzoo.training.targets import Targets
from amtzoo_emssl.features import Features
from amtzoo_emssl.learning import Scaling
from amtzoo_emssl.mixture import NEGLIGIBLE, Mixture


class Mixtures(Network):
    """Gives each frame's `level`, and its log-`likelihood` by class, less a common constant."""

    def __init__(self, features: Features, scaling: Scaling, mixtures: Sequence[Mixture]) -> None:
        super().__init__()
        self.features, self._classes = features, len(mixtures)
        self.centre, self.spread = map(_fixed, scaling)
        self.shares = _fixed(np.concatenate([each.shares for each in mixtures]))
        self.means = _fixed(np.concatenate([each.means for each in mixtures]))
        self.variances = _fixed(np.concatenate([each.variances for each in mixtures]))

    def forward(self, features: Tensor) -> Tensors:
        heard = self.features(features)
        frames = (heard["features"] - self.centre) / self.spread
        pulls = self.means / self.variances
        bias = self.shares.log() - (self.means * pulls + self.variances.log()).sum(1) / 2
        joint = frames @ pulls.T - (frames * frames) @ (0.5 / self.variances).T + bias
        joint = joint.reshape(joint.shape[0], joint.shape[1], self._classes, -1)
        peak = joint.amax(3)
        odds = (joint - peak[..., None]).clamp(min=NEGLIGIBLE).exp()
        likelihood = peak + odds.sum(3).log()
        return {"likelihood": likelihood, "level": heard["level"]}

    def activations(self, logits: Tensors) -> Tensors:
        return logits

    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        raise PluginError("mixtures are fitted by EM, and take no gradient")


def _fixed(values: ArrayLike) -> Tensor:
    return nn.Parameter(torch.tensor(values, dtype=torch.float32), requires_grad=False)
