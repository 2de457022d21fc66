"""From activations to the rolls that `NoteDecoder` reads. Only velocity depends on the level."""

import numpy as np

from amtzoo_nmf.spectrum import Array, around
from amtzoo_nmf.templates import FLOOR, Templates

LOOK_BACK, LOOK_AHEAD = 75, 25
"""A key is measured against the loudest frame this near to it."""
EVEN_RISE, EVEN_SOUND = 0.13, 0.01
"""The shares of that frame at which the onset roll and the frame roll are one half."""
DAMPED = 0.45
"""A string that keeps less than this share of its sound over a tenth of a second is damped."""
OVERTONES = (12, 19, 24, 28)
ECHO = 0.15
"""A string's partials differ from stroke to stroke, which the keys above it seem to play."""
SWELL = 1.1
NEAREST_RESTRIKE = 4
REFITS = 4
FULL_LEVEL = 0.15
"""The RMS of a note at velocity 127."""


def onsets(activations: Array, parts: Array, level: Array) -> Array:
    """Nonzero where a key's activation peaks, by how far it has risen."""
    smooth = activations + (around(activations, 1, 1).sum(0) - activations) / 2
    rise = np.maximum(smooth - 1.1 * around(smooth, 11, 0)[:8].mean(0), 0) / level
    # A held key's activation swells again as its template runs out, but its sound does not.
    rise *= around(parts, 0, 3).max(0) > SWELL * around(parts, 4, 0)[:4].min(0)
    nearby, echoes = around(rise, 2, 2).max(0), np.zeros_like(rise)
    for interval in OVERTONES:
        echoes[:, interval:] = np.maximum(echoes[:, interval:], nearby[:, :-interval])
    rise = np.maximum(rise - ECHO * echoes, 0)
    rise *= rise == around(rise, NEAREST_RESTRIKE, NEAREST_RESTRIKE).max(0)
    return np.asarray(rise / (rise + EVEN_RISE))


def sounding(templates: Templates, activations: Array, spectra: Array, noise: Array) -> Array:
    """Each key's part of each frame. Templates know no dampers, so frames are refitted singly."""
    timbres, parts = templates.timbres, templates.envelopes(activations)
    for _ in range(REFITS):
        parts = np.maximum(parts * (spectra / (parts @ timbres + noise + FLOOR) @ timbres.T), FLOOR)
    return parts


def frames(parts: Array, level: Array) -> Array:
    """High until a key's sound drops sharply or fades away."""
    ahead = around(parts, 0, 5)[1:].mean(0)
    behind = around(around(parts, 1, 1).mean(0), 5, 0).max(0)
    return np.asarray(ahead / (ahead + DAMPED * behind + EVEN_SOUND * level))


def velocities(parts: Array, timbres: Array, power: float) -> Array:
    """From 0 to 1, for a note that starts in each frame. `parts` are at the recording's level."""
    amplitudes = around(parts, 0, 4).max(0) ** (1 / power)
    amplitudes *= np.linalg.norm(timbres ** (1 / power), axis=1)
    return np.asarray(np.sqrt(np.minimum(amplitudes / FULL_LEVEL, 1)))
