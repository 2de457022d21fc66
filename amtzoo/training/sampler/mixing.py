"""The sampler's inner loop: resampling takes into a mix."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from amtzoo.audio import Samples

STROKE = np.dtype(
    [
        # Which audio, in samples, as in a bank's takes. Playback begins `skip` samples in.
        *[(name, "i8") for name in ("first", "length", "loop_start", "loop_end", "skip")],
        # Seconds: when it begins and is let go, its fade in, and the time constant of its release.
        *[(name, "f8") for name in ("start", "stop", "fade", "release")],
        # The share of it that outlasts the release, and how much longer its time constant is.
        *[(name, "f8") for name in ("residue", "lingers")],
        # Amplitude, its change in nepers per second, and a slow wave in nepers on top.
        *[(name, "f8") for name in ("gain", "growth", "swell")],
        # Semitones: fixed, decaying over `glide` seconds, a slow wander, and vibrato.
        *[(name, "f8") for name in ("transpose", "scoop", "glide", "wander", "vibrato")],
        # Vibrato in Hz, a phase for all the waves, and a low-pass filter from 0 (open) towards 1.
        *[(name, "f8") for name in ("vibrato_rate", "phase", "dullness")],
    ]
)
Strokes = NDArray[Any]
"""An array of `STROKE`."""
CONTROL_SAMPLES = 32
INAUDIBLE = 1e-3


@numba.njit(cache=True, fastmath=True, nogil=True)
def mix(out: Samples, audio: NDArray[np.int16], strokes: Strokes, rate: int) -> None:
    """Add `strokes` to `out`."""
    for stroke in strokes:
        take = audio[stroke.first : stroke.first + stroke.length]
        loops = stroke.loop_end > stroke.loop_start + CONTROL_SAMPLES
        ringing = -stroke.release * np.log(INAUDIBLE)
        ringing += stroke.lingers * np.log(max(stroke.residue / INAUDIBLE, 1.0))
        end = min(len(out), int((stroke.stop + ringing) * rate))
        position, direction, gain, tone = stroke.skip + 1.0, 1.0, 0.0, 0.0
        for block in range(round(stroke.start * rate), end, CONTROL_SAMPLES):
            time = (block + CONTROL_SAMPLES) / rate - stroke.start
            speed = _speed(stroke, time)
            target = _gain(stroke, time)
            if not loops:
                target *= min(1.0, max(stroke.length - position, 0) / (0.05 * rate))
                if block < -CONTROL_SAMPLES:
                    position, gain = position + speed * CONTROL_SAMPLES, target
                    continue
            slope = (target - gain) / CONTROL_SAMPLES
            for now in range(block, min(block + CONTROL_SAMPLES, end)):
                index = int(position)
                if index < 1 or index + 2 >= stroke.length:
                    break
                gain += slope
                value = _interpolate(take, index, position - index)
                tone = value + stroke.dullness * (tone - value)
                if now >= 0:
                    out[now] += gain * tone
                position += direction * speed
                if loops and position > stroke.loop_end:
                    position, direction = 2 * stroke.loop_end - position, -1.0
                elif direction < 0 and position < stroke.loop_start:
                    position, direction = 2 * stroke.loop_start - position, 1.0


@numba.njit(inline="always")
def _speed(stroke: Any, time: float) -> float:
    # Vibrato grows as the note settles, and is never quite regular.
    drift = np.sin(5.3 * time + 3 * stroke.phase)
    vibrato = np.sin(2 * np.pi * stroke.vibrato_rate * time + stroke.phase + 0.5 * drift)
    semitones = stroke.transpose + stroke.scoop * np.exp(-((time / stroke.glide) ** 2))
    semitones += stroke.wander * drift + stroke.vibrato * min(1.0, 0.3 + 3 * time) * vibrato
    return float(np.exp2(semitones / 12))


@numba.njit(inline="always")
def _gain(stroke: Any, time: float) -> float:
    nepers = stroke.growth * min(time, 2.0) + stroke.swell * np.sin(4.1 * time + 2 * stroke.phase)
    released = max(0.0, stroke.start + time - stroke.stop)
    left = (1 - stroke.residue) * np.exp(-released / stroke.release)
    left += stroke.residue * np.exp(-released / (stroke.lingers + stroke.release))
    return float(stroke.gain * min(1.0, time / stroke.fade) ** 2 * np.exp(nepers) * left)


@numba.njit(inline="always")
def _interpolate(take: NDArray[np.int16], index: int, x: float) -> float:
    """A Catmull-Rom spline through four samples."""
    a, b = np.float64(take[index - 1]), np.float64(take[index])
    c, d = np.float64(take[index + 1]), np.float64(take[index + 2])
    return b + 0.5 * x * (c - a + x * (2 * a - 5 * b + 4 * c - d + x * (3 * (b - c) + d - a)))
