"""The overtone network: each key looks at its own partials, and all keys share their weights."""

from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.notes import KEYS, LOWEST_PITCH, pitch_to_hz
from amtzoo.store.config import Positive, Window
from amtzoo.training.modules import FeatureSpec, Network, Tensors
from amtzoo.training.targets import Targets, centroid, masked_mean, soft_peak
from amtzoo_overtone.events import ARRIVAL_FRAMES, pedal_lifts, with_arrivals
from amtzoo_overtone.frontend import REACH

PARTIALS = (-19, -12, 0, 12, 19, 24, 28, 31, 34, 36, 38, 40)
"""Semitones from a key to its partials, and to the two notes of which it may be a partial."""
TIME_DILATIONS = (1, 2, 1, 4, 8, 2, 1, 16)
KEY_DILATIONS = (1, 12, 7, 2, 19, 12, 24, 1)
LOOKS_BACK_FROM = 8
"""Layers with this dilation or more see only the past, which keeps the delay short."""
LEVEL_FRAMES = 24
DEPTH = 0.45
"""How much of the frontend's range is kept below the loudest recent bin."""
HEAD_STARTS = (4, 3, 0)
"""Frames by which each of the harmonic frontend's windows ends sooner than the longest."""
LIVE_FRAMES = 8


class Overtone(Network):
    """Gives `onset` and `offset` with their shifts, `frame` and `velocity`; `pedal` adds `held`.

    A `causal` network hears no further ahead than the frontend's longest window does. With
    `slides`, a note that is reached without an attack gets an onset too.
    """

    def __init__(
        self,
        spec: FeatureSpec,
        *,
        width: Positive = 64,
        blocks: Positive = 7,
        pedal: bool = False,
        causal: bool = False,
        slides: bool = False,
    ) -> None:
        super().__init__()
        self._causal, self._slides = causal, slides
        dilations = list(islice(cycle(zip(TIME_DILATIONS, KEY_DILATIONS, strict=True)), blocks))
        self.partials = _Partials(spec)
        self.stem = nn.Conv2d(self.partials.channels, width, 1)
        self.key_bias = nn.Parameter(torch.zeros(1, width, 1, KEYS))
        layers = [(time, key, causal or time >= LOOKS_BACK_FROM) for time, key in dilations]
        self.early = nn.Sequential(*(_Block(width, *layer) for layer in layers[: blocks // 2]))
        self.chord = nn.Conv2d(width, width, 1)
        self.late = nn.Sequential(*(_Block(width, *layer) for layer in layers[blocks // 2 :]))
        self._outputs = ["onset", "frame", "offset", "onset_shift", "velocity"] + pedal * ["held"]
        self.heads = nn.Linear(width, len(self._outputs))
        self.pedal = _PedalHead(width) if pedal else None
        self.loudness = nn.Parameter(torch.ones(()))
        with torch.no_grad():
            self.heads.bias[:3] = torch.tensor([-5.0, -3.0, -5.0])  # Notes are rare.

        reach = sum(2 * time for time, _ in dilations)
        after = sum(time for time, _, looks_back in layers if not looks_back)
        before = reach - after + LEVEL_FRAMES + slides * ARRIVAL_FRAMES
        # A frame's own hop follows its centre, so the frontend needs one frame less on the right.
        margin = spec.reach or REACH
        after, live = (margin - 1, 1) if causal else (after + margin, LIVE_FRAMES)
        self.window = Window(512, before + margin, after, live if spec.reach else None)
        self.thresholds = {"onset": 0.5, "frame": 0.3, "offset": 0.2}
        if pedal:
            self.thresholds |= {"held": 0.5, "pedal": 0.5, "pedal_offset": 0.3}

    def forward(self, features: Tensor) -> Tensors:
        partials, level = self.partials(_end_together(features) if self._causal else features)
        hidden = self.stem(partials)
        hidden = self.early(hidden + self.key_bias.to(hidden.dtype))
        hidden = self.late(hidden + self.chord(functional.max_pool2d(hidden, (1, KEYS))))
        hidden = hidden.permute(0, 2, 3, 1)
        # The product is taken this way round so that each head comes out in one piece.
        heads = torch.addmm(self.heads.bias[:, None], self.heads.weight, hidden.flatten(0, 2).T)
        heads = heads.float().reshape(len(self._outputs), hidden.shape[0], -1, KEYS)
        logits = dict(zip(self._outputs, heads.unbind(), strict=True))
        # Only velocity hears the absolute level, so the notes do not depend on the gain.
        logits["velocity"] = logits["velocity"] + 5 * self.loudness * (level - 0.8)
        if self.pedal:
            logits["pedal"] = self.pedal(hidden).float()
        return logits

    def activations(self, logits: Tensors) -> Tensors:
        rolls = super().activations(logits) | {"onset_shift": logits["onset_shift"].clamp(-1, 1)}
        rolls = with_arrivals(rolls) if self._slides else rolls
        if self._causal:  # The rest needs the next frame.
            return rolls
        rolls["offset_shift"] = centroid(rolls["offset"])
        if self.pedal:
            rolls["pedal_offset"] = pedal_lifts(rolls["offset"])
        return rolls

    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        frames = targets.frames()
        # A note that its key's next one cuts off needs no offset, and a false one splits notes.
        silent_soon = 1 - functional.pad(frames[:, 2:], (0, 0, 0, 2))
        rolls = {
            "onset": targets.roll(soft_peak(targets.since_onset)),
            "frame": frames,
            "offset": targets.roll(soft_peak(targets.since_offset)) * silent_soon,
        }
        if self.pedal:
            rolls |= {"held": targets.held(), "pedal": targets.pedal()}
        weights = {"onset": 20.0, "frame": 5.0, "offset": 5.0, "held": 2.5, "pedal": 0.1}
        terms = {
            name: weights[name] * functional.binary_cross_entropy_with_logits(logits[name], roll)
            for name, roll in rolls.items()
        }
        near = targets.since_onset.abs() < 1
        shift = targets.roll((2 - targets.since_onset) * near)
        error = (logits["onset_shift"] - (shift - 2)).abs()
        terms["onset_shift"] = 0.1 * masked_mean(error, shift > 0)
        velocity = targets.velocities(width=1)
        error = (logits["velocity"].sigmoid() - velocity).abs()
        terms["velocity"] = 0.3 * masked_mean(error, velocity > 0)
        return terms


class _Partials(nn.Module):
    """Any frontend's features, relative to the recent level, gathered onto a frame by key grid."""

    def __init__(self, spec: FeatureSpec) -> None:
        super().__init__()
        self._low, self._span = spec.low, spec.high - spec.low
        self._rising = min(spec.channels, 2)
        self.channels = len(PARTIALS) * (3 * spec.channels + self._rising)
        pitches = np.arange(LOWEST_PITCH, 128.0)
        pitches = pitches[pitch_to_hz(pitches) < 1.01 * spec.frequencies[-1]]
        thirds = pitch_to_hz(pitches[:, None] + np.array([-1, 0, 1]) / 3)
        nearest = np.abs(np.log(thirds.reshape(-1, 1) / spec.frequencies)).argmin(axis=1)
        self._semitones = len(pitches)
        self._on_grid = np.array_equal(nearest, np.arange(spec.bins))
        self.nearest = nn.Buffer(torch.from_numpy(nearest), persistent=False)
        rows = np.arange(KEYS)[:, None] + np.array(PARTIALS)
        # Partials outside the spectrum read an extra row of zeros.
        rows[(rows < 0) | (rows >= len(pitches))] = len(pitches)
        self.rows = nn.Buffer(torch.from_numpy(rows.ravel()), persistent=False)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The grid (batch, channels, frames, 88), and the level in 0..1 (batch, frames, 1)."""
        grid = (features if self._on_grid else features[..., self.nearest]) - self._low
        grid = grid / (self._span * DEPTH)
        loudest = functional.pad(grid.amax(3).amax(1, keepdim=True), (LEVEL_FRAMES - 1, 0))
        level = functional.max_pool1d(loudest, LEVEL_FRAMES, stride=1).clamp(min=1)[..., None]
        batch, _, frames, _ = grid.shape
        now = (grid - (level - 1)).relu()
        earlier = functional.pad(grid[:, : self._rising, :-1], (0, 0, 1, 0))
        rise = (now[:, : self._rising] - (earlier - (level - 1)).relu()).relu()
        rise = rise.reshape(batch, self._rising, frames, self._semitones, 3).amax(4)
        now = now.permute(0, 2, 3, 1).reshape(batch, frames, self._semitones, -1)
        values = functional.pad(torch.cat([now, rise.permute(0, 2, 3, 1)], 3), (0, 0, 0, 1))
        if torch.is_autocast_enabled(values.device.type):
            values = values.bfloat16()
        gathered = values.index_select(2, self.rows).reshape(batch, frames, KEYS, self.channels)
        return gathered.permute(0, 3, 1, 2), level[:, 0] * DEPTH


class _Block(nn.Module):
    """Three taps along time, then three along the keys. No normalisation: it triples the cost."""

    def __init__(self, width: int, time: int, key: int, looks_back: bool) -> None:
        super().__init__()
        self._past = 2 * time if looks_back else 0
        padding = 0 if self._past else time
        self.time = nn.Conv2d(width, width, (3, 1), padding=(padding, 0), dilation=(time, 1))
        self.keys = nn.Conv2d(width, width, (1, 3), padding=(0, key), dilation=(1, key))

    def forward(self, hidden: Tensor) -> Tensor:
        padded = functional.pad(hidden, (0, 0, self._past, 0)) if self._past else hidden
        change: Tensor = self.keys(self.time(padded).relu())
        return hidden + change


class _PedalHead(nn.Module):
    """The pedal belongs to no key, so it is read from all of them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.each_key = nn.Linear(width, 16)
        self.decide = nn.Sequential(nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, hidden: Tensor) -> Tensor:
        evidence = self.each_key(hidden).relu()
        logits: Tensor = self.decide(torch.cat([evidence.mean(2), evidence.amax(2)], 2))
        return logits


def _end_together(features: Tensor) -> Tensor:
    """Move the short windows ahead, into audio that the longest has had to wait for anyway."""
    pairs = zip(features.unbind(1), HEAD_STARTS[-features.shape[1] :], strict=True)
    return torch.stack(
        [torch.cat([x[:, ahead:], *ahead * [x[:, -1:]]], 1) for x, ahead in pairs], 1
    )
