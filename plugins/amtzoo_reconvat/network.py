"""ReconVAT's transcriber: a U-net over the spectrogram, then local attention along time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from amtzoo.notes import KEYS
from amtzoo.store.config import Amount, Positive
from amtzoo.training.heads import RARE_EVENT, RARE_FRAME, key_head
from amtzoo.training.modules import FeatureSpec, Network, Tensors
from amtzoo.training.targets import Targets, centroid, soft_peak
from amtzoo_reconvat.attention import TimeAttention
from amtzoo_reconvat.grid import WINDOW, insist_enough_bins, to_unit_range
from amtzoo_reconvat.unet import UNet


class AttentiveUNet(Network):
    """Gives `frame`; with `onsets`, also `onset` and `onset_shift`. The defaults are the paper's.

    `head_size` is 128 with onsets and 229 without. `soft_onsets` spreads each target over three
    frames, whose centre of mass is the exact time.
    """

    window = WINDOW

    def __init__(
        self,
        spec: FeatureSpec,
        *,
        onsets: bool = False,
        width: Positive = 16,
        head_size: Positive | None = None,
        soft_onsets: bool = False,
        onset_weight: Amount = 1.0,
    ) -> None:
        super().__init__()
        insist_enough_bins(spec, "reconvat")
        self._spec, self._soft_onsets, self._onset_weight = spec, soft_onsets, onset_weight
        self.unet = UNet(spec.channels, 2 if onsets else 1, spec.bins, width)
        self.onset: nn.Linear | None = None
        if onsets:
            self.onset, self.feature = key_head(spec.bins, RARE_EVENT), nn.Linear(spec.bins, KEYS)
            self.attention = TimeAttention(2 * KEYS, 6, head_size or 128)
        else:
            self.attention = TimeAttention(spec.bins, 4, head_size or 229)
        self.frame = key_head(self.attention.value.out_features, RARE_FRAME)
        self.thresholds = {"onset": 0.5, "frame": 0.5} if onsets else {"frame": 0.5}

    def forward(self, features: Tensor) -> Tensors:
        maps = self.unet(to_unit_range(features, self._spec))
        if self.onset is None:
            return {"frame": self.frame(self.attention(maps[:, 0])).float()}
        onset = self.onset(maps[:, 0])
        evidence = torch.cat([onset.sigmoid(), self.feature(maps[:, 1])], 2)
        return {"onset": onset.float(), "frame": self.frame(self.attention(evidence)).float()}

    def activations(self, logits: Tensors) -> Tensors:
        rolls = super().activations(logits)
        if self.onset is not None:
            rolls["onset_shift"] = centroid(rolls["onset"])
        return rolls

    def loss(self, logits: Tensors, targets: Targets) -> Tensors:
        entropy = functional.binary_cross_entropy_with_logits
        terms = {"frame": entropy(logits["frame"], targets.frames())}
        if self.onset is not None:
            soft = self._soft_onsets
            roll = targets.roll(soft_peak(targets.since_onset)) if soft else targets.onsets()
            terms["onset"] = self._onset_weight * entropy(logits["onset"], roll)
        return terms
