"""What the mixtures model: the paper's MFCCs and deltas, and two additions for real playing."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from amtzoo import registry
from amtzoo.audio import Samples
from amtzoo.errors import PluginError
from amtzoo.notes import Table, pitch_to_hz
from amtzoo.registry.protocols import Activations
from amtzoo.store.config import Component, Count, Positive, Window
from amtzoo.training.components import build_component
from amtzoo.training.modules import FeatureSpec, Tensors

WINDOW_SECONDS = 4
RANGE_DB = 80
"""Bands further below a frame's strongest are raised, so that the level does not matter."""
DB_TO_NATS = math.log(10) / 10
MOTION_REACH = 8
"""Frames on either side over which rises and falls are averaged."""
STEEPEST_DB = 10
PITCHES = np.arange(28, 100, 1 / 3)
COMB_TEETH = 10


class Features(nn.Module):
    """Frames of `window` samples at 16 kHz, as `coefficients` MFCCs without c0 and `deltas` deltas.

    `texture` adds as many cepstral coefficients of how fast the bands rise, how fast they fall,
    and how far each is from its neighbour: struck from blown, and one voice from many.
    `partials` adds the strongest pitch, the levels of that many partials, and of the gaps below.
    """

    def __init__(
        self,
        *,
        window: Positive = 320,
        hop: Positive = 160,
        bands: Positive = 40,
        coefficients: Positive = 15,
        deltas: Count = 15,
        texture: Count = 0,
        partials: Count = 0,
    ) -> None:
        super().__init__()
        if max(coefficients, deltas, texture) >= bands:
            raise PluginError(f"{bands} bands give at most {bands - 1} coefficients of each kind")
        mel = {"scale": "decibels", "window": window, "hop": hop, "bands": bands}
        self.mel, _ = build_component(registry.frontends.get("mel"), Component("mel", mel))
        self.spec = self.mel.spec
        reach = MOTION_REACH + 1 + math.ceil(window / 2 / hop)
        self.window = Window(math.ceil(WINDOW_SECONDS * self.spec.frame_rate), reach, reach)
        self._coefficients, self._deltas = coefficients, deltas
        self._texture, self._partials = texture, partials
        self.cosines = _constant(_cosines(bands, max(coefficients, deltas, texture) + 1))
        self.comb = _constant(_comb(self.spec))
        self.places = nn.Buffer(torch.from_numpy(_places(self.spec, partials)), persistent=False)

    def forward(self, decibels: Tensor) -> Tensors:
        """The output of `mel` to `features` and a `level`, of shape (batch, frames, columns)."""
        bands = decibels[:, 0]
        peak = bands.amax(2, keepdim=True)
        shape = (bands - peak).clamp(min=-RANGE_DB)
        padded = functional.pad(shape + peak, (0, 0, 1, 1))
        slope = (padded[:, 2:] - padded[:, :-2]) / 2
        parts = [
            shape @ self.cosines[:, 1 : self._coefficients + 1],
            *([slope @ self.cosines[:, 1 : self._deltas + 1]] if self._deltas else []),
            *(self._textures(shape, slope) if self._texture else []),
            *(self._harmonics(shape) if self._partials else []),
        ]
        level = (bands * DB_TO_NATS).exp().mean(2, keepdim=True)
        return {"features": torch.cat(parts, 2), "level": level}

    def of(self, samples: Samples) -> Activations:
        """`forward` as an engine, which takes one window of audio."""
        outputs = self(self.mel(torch.from_numpy(samples)[None]))
        return {name: values[0].numpy() for name, values in outputs.items()}

    def _textures(self, shape: Tensor, slope: Tensor) -> list[Tensor]:
        def averaged(steps: Tensor) -> Tensor:
            steps = steps.clamp(0, STEEPEST_DB).transpose(1, 2)
            mean = functional.avg_pool1d(steps, 2 * MOTION_REACH + 1, 1, MOTION_REACH)
            return (mean.transpose(1, 2) + 0.1).log()

        cosines, ripple = self.cosines[:, : self._texture], shape[..., 1:] - shape[..., :-1]
        return [averaged(slope) @ cosines, averaged(-slope) @ cosines, ripple.abs() @ cosines[1:]]

    def _harmonics(self, shape: Tensor) -> list[Tensor]:
        pitch = ((shape * (DB_TO_NATS / 4)).exp() @ self.comb).argmax(2)
        return [shape.gather(2, self.places[pitch]), pitch[..., None].float()]


def _cosines(bands: int, orders: int) -> Table:
    """The DCT-II, of shape (bands, orders)."""
    angles = np.outer(np.arange(bands) + 0.5, np.arange(orders)) * math.pi / bands
    return np.cos(angles) * math.sqrt(2 / bands)


def _places(spec: FeatureSpec, partials: int) -> np.ndarray:
    """Shape (pitches, 2 * partials): the bands nearest to 0.5, 1, 1.5 ... times each pitch."""
    hertz = np.outer(pitch_to_hz(PITCHES), np.arange(1, 2 * partials + 1) / 2)
    return np.asarray(np.abs(hertz[..., None] - spec.frequencies).argmin(2))


def _comb(spec: FeatureSpec) -> Table:
    """Shape (bands, pitches): a pitch gains by its partials, and loses by the gaps between them."""
    comb, places = np.zeros((spec.bins, len(PITCHES))), _places(spec, COMB_TEETH)
    teeth = np.outer(0.85 ** np.arange(COMB_TEETH), [-0.7, 1]).ravel()
    np.add.at(comb, (places, np.arange(len(PITCHES))[:, None]), teeth)
    comb[-1] = 0  # All that lies above the last band has landed in it.
    return comb


def _constant(values: Table) -> Tensor:
    return nn.Buffer(torch.from_numpy(values).float(), persistent=False)
