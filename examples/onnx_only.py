"""Notes from a WAV file with ONNX Runtime and numpy alone, by the rules in docs/embedding.md.

python examples/onnx_only.py MODEL.onnx TAKE.wav > TAKE.tsv
"""

import json
import os
import sys
import wave
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read as the runtime is imported.

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Array = NDArray[Any]
Note = tuple[float, float, int, int]
"""Onset and offset in seconds, MIDI pitch, and velocity."""
Span = tuple[float, float, int, float]
"""Start and end in frames, key from 0, and loudness from 0 to 1."""


def transcribe(model: str, recording: str) -> list[Note]:
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    metadata = session.get_modelmeta().custom_metadata_map
    spec = {key: json.loads(value) for key, value in metadata.items()}
    audio = read_wav(recording, spec["sample_rate"])
    frame_rate, duration = spec["sample_rate"] / spec["hop"], len(audio) / spec["sample_rate"]
    notes = []
    for start, end, key, loudness in decode(activations(session, spec, audio), spec["thresholds"]):
        onset = max(round(start / frame_rate, 4), 0)
        offset = min(round(end / frame_rate, 4), duration)
        if offset - onset >= 0.01:
            notes.append((onset, offset, 21 + key, min(max(round(127 * loudness), 1), 127)))
    return sorted(notes)


def read_wav(path: str, rate: int) -> Array:
    """Mono at `rate` Hz. An app would use its platform's decoder and resampler here."""
    with wave.open(path) as file:
        if file.getsampwidth() != 2 or not file.getnframes():
            raise wave.Error("it holds no 16-bit samples")
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        mono: Array = samples.reshape(-1, file.getnchannels()).mean(axis=1)
        source = file.getframerate()
    if source == rate:
        return mono
    seconds = len(mono) // source + 2  # The padding keeps the end from wrapping to the start.
    spectrum = np.fft.rfft(mono, seconds * source) * rate / source
    resampled: Array = np.fft.irfft(spectrum, seconds * rate)
    return resampled[: round(len(mono) * rate / source)]


def activations(session: Any, spec: dict[str, Any], audio: Array) -> dict[str, Array]:
    """Each output for the whole recording, of shape (frames, keys), run a window at a time."""
    hop, size, before, after = spec["hop"], spec["window"], spec["before"], spec["after"]
    padded = np.pad(audio, (before * hop, -len(audio) % hop + after * hop)).astype(np.float32)
    hops = padded.reshape(-1, hop)
    pieces: dict[str, list[Array]] = {output.name: [] for output in session.get_outputs()}
    for first in range(0, len(hops) - before - after, size):
        window = hops[first : first + before + size + after]
        near_sound = np.convolve(abs(window).max(axis=1) > 1e-6, np.ones(5))[2:-2, None] > 0
        outputs = session.run(None, {"audio": window.reshape(1, -1)})
        for name, output in zip(pieces, outputs, strict=True):
            pieces[name].append((output[0] * near_sound)[before : len(window) - after])
    return {name: np.concatenate(each) for name, each in pieces.items()}


def decode(rolls: dict[str, Array], thresholds: dict[str, float]) -> Iterator[Span]:
    # A silent frame at the end stops every note, and serves as frame -1 too.
    rolls = {name: np.pad(roll, [(0, 1), (0, 0)]) for name, roll in rolls.items()}
    on = {name: roll > thresholds.get(name, 0.5) for name, roll in rolls.items()}

    def peaks(name: str) -> Array:
        roll = rolls[name]
        return np.array(on[name] & (roll > np.roll(roll, 1, 0)) & (roll >= np.roll(roll, -1, 0)))

    def start_at(t: int, key: int) -> float:
        if "onset_shift" in rolls:
            return t + float(rolls["onset_shift"][t, key])
        return t if "onset" in rolls else t - 0.5

    offsets = peaks("offset") if "offset" in rolls else np.zeros_like(on["frame"])
    starts, stops = on["frame"] & ~np.roll(on["frame"], 1, 0), ~on["frame"] | offsets
    if "held" in rolls and "pedal" in rolls:
        stops |= on["pedal"] & ~on.get("pedal_offset", np.False_) & ~on["held"]
    if "onset" in rolls:
        starts, stops = peaks("onset"), stops & ~on["onset"]

    for first, key in np.argwhere(starts).tolist():
        t = first + 1
        while not (starts[t, key] or stops[t, key]):
            t += 1
        above, below = (rolls["frame"][t - 1 : t + 1, key] - thresholds.get("frame", 0.5)).tolist()
        if starts[t, key]:
            end = start_at(t, key)
        elif "offset_shift" in rolls and offsets[t, key]:
            end = t + float(rolls["offset_shift"][t, key])
        else:
            end = t - 1 + above / (above - below) if above > 0 >= below else t
        loudness = float(rolls["velocity"][first, key]) if "velocity" in rolls else 0.63
        yield start_at(first, key), end, key, loudness


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if not Path(sys.argv[1]).is_file():
        sys.exit(f"there is no graph {sys.argv[1]}: name a model's model.onnx")
    try:
        found = transcribe(*sys.argv[1:])
    except (OSError, EOFError, wave.Error) as error:
        sys.exit(f"cannot read {sys.argv[2]} as 16-bit WAV: {error}")
    print("onset\toffset\tpitch\tvelocity")
    for note in found:
        print("{:.4f}\t{:.4f}\t{}\t{}".format(*note))
