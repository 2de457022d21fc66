"""The network of Kong et al., in which any note branch may be a Transformer, as in Ou et al."""

from typing import Annotated, Literal

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.notes import KEYS
from amtzoo.store.config import Amount, Count, Positive, Window
from amtzoo.training.modules import FeatureSpec, Network, Tensors
from amtzoo.training.targets import Targets, masked_mean, peak
from amtzoo_highres.layers import Encoder, Head, Recurrent, Transformer
from amtzoo_highres.peaks import lingering, shifts, summits

Kind = Literal["gru", "transformer"]
Output = Literal[
    "onset", "offset", "frame", "held", "velocity", "pedal", "pedal_onset", "pedal_offset"
]

BIASES = {
    "onset": -5.0,
    "offset": -5.0,
    "frame": -3.0,
    "velocity": 0.0,
    "pedal": 0.0,
    "pedal_onset": -3.0,
    "pedal_offset": -3.0,
}
"""The branches, and the logits that they start from: notes are rare."""
SHARED = "shared"
ONSET_SECONDS, OFFSET_SECONDS = 0.02, 0.04
"""How far to either side a curve must fall away for its frame to be a peak."""
LIFT_SECONDS = 0.1


class HighRes(Network):
    """Seven branches and two refiners. The defaults are the published network.

    docs/papers/highres.md describes each setting.
    """

    def __init__(
        self,
        spec: FeatureSpec,
        *,
        onset: Kind = "gru",
        offset: Kind = "gru",
        frame: Kind = "gru",
        velocity: Kind = "gru",
        channels: Annotated[tuple[Positive, ...], Meta(min_length=1)] = (48, 64, 96, 128),
        embedding: Positive = 768,
        hidden: Positive = 256,
        layers: Positive = 2,
        heads: Positive = 8,
        refiner_hidden: Positive = 256,
        pedal_hidden: Positive = 256,
        dropout: bool = True,
        shared: bool = False,
        shortcuts: bool = False,
        held: bool = False,
        triangle: Annotated[float, Meta(ge=1.5)] = 5.0,
        weights: dict[Output, Amount] = {},  # noqa: B006
        window: Positive = 500,
        context: Count = 250,
    ) -> None:
        super().__init__()
        self._frame_rate, self._triangle, self._weights = spec.frame_rate, triangle, weights
        self._shortcuts, self._held = shortcuts, held
        kinds = {"onset": onset, "offset": offset, "frame": frame, "velocity": velocity}

        def branch(name: str) -> Head:
            sequence = (
                Transformer(embedding, 2 * hidden, 2 * layers, heads, dropout)
                if kinds.get(name) == "transformer"
                else Recurrent(embedding, hidden if name in kinds else pedal_hidden, layers)
            )
            outputs = KEYS * (1 + (held and name == "frame")) if name in kinds else 1
            return Head(sequence, outputs, BIASES[name], dropout, shortcuts)

        def refiner(name: str, rolls: int) -> Head:
            bias = 0 if shortcuts else BIASES[name]
            return Head(Recurrent(rolls * KEYS, refiner_hidden, 1), KEYS, bias, dropout)

        names = [SHARED] if shared else BIASES
        self.encoders = nn.ModuleDict(
            {name: Encoder(spec, channels, embedding, dropout) for name in names}
        )
        self.branches = nn.ModuleDict({name: branch(name) for name in BIASES})
        self.refiners = nn.ModuleDict({"onset": refiner("onset", 2), "frame": refiner("frame", 3)})

        self.window = Window(window, context, context)
        self.learns_positions = "transformer" in kinds.values()
        self.thresholds = {"onset": 0.3, "frame": 0.3, "offset": 0.3}
        self.thresholds |= {"pedal": 0.5, "pedal_offset": 0.2} | ({"held": 0.5} if held else {})

    def forward(self, features: Tensor) -> Tensors:
        embedded = {name: encoder(features) for name, encoder in self.encoders.items()}
        logits: Tensors = {
            name: branch(embedded[name if name in embedded else SHARED])
            for name, branch in self.branches.items()
        }
        if self._held:
            logits["frame"], logits["held"] = logits["frame"].split(KEYS, 2)

        def heard(name: str) -> Tensor:
            return logits[name].detach().sigmoid()

        # A plain square root has an infinite gradient at 0.
        root = (functional.softplus(-logits["onset"]) / -2).exp()
        logits["onset"] = self._refine("onset", logits["onset"], root * heard("velocity"))
        logits["frame"] = self._refine("frame", logits["frame"], heard("onset"), heard("offset"))
        return logits

    def activations(self, logits: Tensors) -> Tensors:
        curves = super().activations(logits)
        del curves["pedal_onset"]  # The authors train it, and decode without it.
        near, far, lift = map(self._frames, (ONSET_SECONDS, OFFSET_SECONDS, LIFT_SECONDS))
        return curves | {
            # No note ends while its onset lasts, so a repeat survives the last note's offset.
            "onset": lingering(summits(curves["onset"], near), far),
            "onset_shift": shifts(curves["onset"]),
            "offset": summits(curves["offset"], far),
            "offset_shift": shifts(curves["offset"]),
            "pedal_offset": lingering(summits(curves["pedal_offset"], far), lift),
        }

    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        rolls = {
            "onset": targets.onsets(self._triangle),
            "offset": targets.offsets(self._triangle),
            "frame": targets.frames(),
            "pedal": targets.pedal(),
            "pedal_onset": peak(targets.since_press, self._triangle).amax(1)[..., None],
            "pedal_offset": peak(targets.since_lift, self._triangle).amax(1)[..., None],
        } | ({"held": targets.held()} if self._held else {})
        entropy = functional.binary_cross_entropy_with_logits
        terms = {name: entropy(logits[name], roll) for name, roll in rolls.items()}
        velocity = targets.velocities(width=1)
        errors = entropy(logits["velocity"], velocity, reduction="none")
        terms["velocity"] = masked_mean(errors, velocity > 0)
        return terms | {name: w * terms[name] for name, w in self._weights.items() if name in terms}

    def _refine(self, name: str, first: Tensor, *hints: Tensor) -> Tensor:
        refined: Tensor = self.refiners[name](torch.cat([first.sigmoid(), *hints], 2))
        return first + refined if self._shortcuts else refined

    def _frames(self, seconds: float) -> int:
        return max(round(seconds * self._frame_rate), 1)
