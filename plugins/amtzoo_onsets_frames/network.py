"""Onsets and Frames, laid out as in Kim's PyTorch port."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.errors import PluginError
from amtzoo.notes import KEYS
from amtzoo.store.config import Positive, Window
from amtzoo.training.heads import RARE_EVENT, RARE_FRAME, key_head
from amtzoo.training.modules import FeatureSpec, Network, Tensors
from amtzoo.training.recurrent import in_float32
from amtzoo.training.targets import Targets, centroid, masked_mean, peak, soft_peak

POOLING = 4
"""How many bins a stack's two max-pools merge."""


class OnsetsAndFrames(Network):
    """Each head has a stack of its own, and a last BiLSTM makes frames of what they found.

    `width` is the port's model complexity, and `units` each BiLSTM's size in one direction, by
    default 8 * `width`. `dropout` follows a stack, and half of it each pool. With `pass_logits`,
    the last BiLSTM reads logits in place of probabilities. With `soft_targets`, an onset or an
    offset is spread over three frames, which teaches more in a step.
    """

    def __init__(
        self,
        spec: FeatureSpec,
        *,
        width: Positive = 48,
        units: Positive | None = None,
        offset: bool = True,
        velocity: bool = True,
        dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.5,
        pass_logits: bool = False,
        soft_targets: bool = False,
    ) -> None:
        super().__init__()
        if spec.bins < POOLING:
            raise PluginError(f"onsets-frames needs {POOLING} bins or more, not {spec.bins}")
        self._pass_logits, self._soft_targets = pass_logits, soft_targets
        features, units = 16 * width, units or 8 * width

        def stack() -> nn.Module:
            return _Stack(spec, width, features, dropout)

        def detector() -> nn.Module:
            return nn.Sequential(stack(), _BiLSTM(features, units), key_head(2 * units, RARE_EVENT))

        self.events = nn.ModuleDict({name: detector() for name in ["onset"] + offset * ["offset"]})
        self.activation = nn.Sequential(stack(), nn.Linear(features, KEYS))
        self.frame = nn.Sequential(
            _BiLSTM((len(self.events) + 1) * KEYS, units), key_head(2 * units, RARE_FRAME)
        )
        self.velocity = nn.Sequential(stack(), key_head(features, 0.5)) if velocity else None
        self.window = Window(256, 64, 32)
        self.thresholds = {"onset": 0.5, "frame": 0.5}

    def forward(self, features: Tensor) -> Tensors:
        logits = {name: detector(features).float() for name, detector in self.events.items()}
        found = [each.detach() for each in logits.values()]
        evidence = torch.cat([*found, self.activation(features).float()], 2)
        logits["frame"] = self.frame(evidence if self._pass_logits else evidence.sigmoid()).float()
        if self.velocity:
            logits["velocity"] = self.velocity(features).float()
        return logits

    def activations(self, logits: Tensors) -> Tensors:
        """As in the paper, offsets serve only the frame head, and velocity is not squashed."""
        onset = logits["onset"].sigmoid()
        rolls = {"onset": onset, "onset_shift": centroid(onset), "frame": logits["frame"].sigmoid()}
        return rolls | ({"velocity": logits["velocity"].clamp(0, 1)} if self.velocity else {})

    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        since = {"onset": targets.since_onset, "offset": targets.since_offset}
        mark = soft_peak if self._soft_targets else peak
        rolls = {name: targets.roll(mark(since[name])) for name in self.events}
        terms = {
            name: functional.binary_cross_entropy_with_logits(logits[name], roll)
            for name, roll in (rolls | {"frame": targets.frames()}).items()
        }
        if self.velocity:
            velocity = targets.velocities()
            terms["velocity"] = masked_mean((logits["velocity"] - velocity).square(), velocity > 0)
        return terms


class _Stack(nn.Module):
    """(batch, channels, frames, bins) to (batch, frames, features)."""

    def __init__(self, spec: FeatureSpec, width: int, features: int, dropout: float) -> None:
        super().__init__()
        self.cnn = nn.Sequential(
            *_convolution(spec.channels, width),
            *_convolution(width, width),
            nn.MaxPool2d((1, 2)),
            nn.Dropout(dropout / 2),
            *_convolution(width, 2 * width),
            nn.MaxPool2d((1, 2)),
            nn.Dropout(dropout / 2),
        )
        # With few channels, batch norm is far quicker in this layout.
        self.cnn.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.fc = nn.Sequential(
            nn.Linear(2 * width * (spec.bins // POOLING), features), nn.Dropout(dropout)
        )

    def forward(self, features: Tensor) -> Tensor:
        hidden: Tensor = self.fc(self.cnn(features).transpose(1, 2).flatten(2))
        return hidden


class _BiLSTM(nn.Module):
    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.rnn = nn.LSTM(features, units, batch_first=True, bidirectional=True)

    def forward(self, sequence: Tensor) -> Tensor:
        return in_float32(self.rnn, sequence)


def _convolution(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]
