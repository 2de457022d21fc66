"""What plugins provide on the torch side: frontends, networks and trainers.

Each takes its settings as annotated keyword-only arguments, which recipes are checked against.
One that cannot work with what it is given raises `PluginError`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from amtzoo.notes import Table
from amtzoo.store.config import Window
from amtzoo.training.batch import Batch
from amtzoo.training.targets import Targets

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class FeatureSpec:
    """What a frontend gives."""

    sample_rate: int
    hop: int
    channels: int
    frequencies: Table
    """The centre of each bin in Hz, ascending."""
    low: float
    high: float
    """Values lie between `low` and `high`, on a logarithmic scale."""
    reach: int | None = None
    """How many frames on either side a frame depends on; None if it is scaled by all of them."""

    @property
    def bins(self) -> int:
        return len(self.frequencies)

    @property
    def frame_rate(self) -> float:
        """Frames per second."""
        return self.sample_rate / self.hop


class Frontend(nn.Module, ABC):
    """Audio to features. It always runs in float32, and is exported with the network."""

    spec: FeatureSpec

    @abstractmethod
    def forward(self, audio: Tensor) -> Tensor:
        """(batch, frames * hop) to (batch, channels, frames, bins).

        Frame t is centred on sample t * hop.
        """

    def penalties(self) -> Tensors:
        """Loss terms on the frontend's own weights, which the loop adds under any trainer."""
        return {}


class Network(nn.Module, ABC):
    """Features to named outputs. Subclasses are built as `cls(spec, **settings)`."""

    window: Window
    """How the runtime should cut long audio for this network."""
    thresholds: dict[str, float]
    """The decoder's thresholds by activation, before any tuning."""
    learns_positions = False
    """If so, a training clip may not be shorter than the window with its context."""

    @abstractmethod
    def forward(self, features: Tensor) -> Tensors:
        """(batch, channels, frames, bins) to logits of shape (batch, frames, 88).

        `frame` is always among them; a `pedal` has one column.
        """

    @abstractmethod
    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        """The supervised loss, as named scalars that are summed."""

    def activations(self, logits: Tensors) -> Tensors:
        """What the graph gives to the decoder."""
        return {name: values.sigmoid() for name, values in logits.items()}


class System(nn.Module):
    """A frontend and its network: audio in, activations out. This is what a folder stores."""

    def __init__(self, frontend: Frontend, network: Network) -> None:
        super().__init__()
        self.frontend = frontend
        self.network = network

    def features(self, audio: Tensor) -> Tensor:
        """The frontend's output, in float32 even under mixed precision."""
        with torch.autocast(audio.device.type, enabled=False):
            features: Tensor = self.frontend(audio)
        return features

    def forward(self, audio: Tensor) -> Tensors:
        return self.network.activations(self.network(self.features(audio)))


class Trainer(nn.Module, ABC):
    """Says what to minimise. Modules of its own are trained and checkpointed, but not shipped."""

    ignores_unlabelled = False
    """If so, a recipe that gives it unlabelled audio is refused."""

    def __init__(self, system: System) -> None:
        super().__init__()
        self.system = system

    @abstractmethod
    def forward(self, batch: Batch) -> Tensors:
        """The loss of one step, as named scalars that are summed."""

    def targets(self, batch: Batch) -> Targets:
        """The batch's labels on the frontend's frames."""
        spec = self.system.frontend.spec
        return Targets(batch.notes, batch.pedals, spec.frame_rate, batch.audio.shape[1] // spec.hop)
