"""Any recording, as blocks of mono samples at the rate that a model wants."""

import io
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import soxr
from numpy.typing import NDArray

from amtzoo.errors import AudioError

if TYPE_CHECKING:
    import av

Samples = NDArray[np.float32]
Source = str | os.PathLike[str] | bytes | BinaryIO | NDArray[Any]
Progress = Callable[[float, float | None], None]
"""Called with the work done and, where it is known, the total."""

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".aif", ".aiff", ".wma"}
    | {".caf", ".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".3gp"}
    | {".aifc", ".m4b", ".mka", ".wv", ".ape", ".amr"}
)
BLOCK = 1 << 16
FULL_SCALE = 32767
MAX_CHANNELS = 64
SAMPLE_RATES = (1_000, 768_000)
MAX_LEVEL = 100
"""Times full scale. Floats beyond it are integers that were never divided, and give wrong notes."""
MAX_DAMAGED_SECONDS = 1.0
MISSING_SECONDS = 0.25
"""A file that falls further short of its stated length was cut."""
STATE_THEIR_LENGTH = frozenset({"flac", "aiff", "mov", "matroska"})
UNUSED_CHANNEL = 3e-4
"""The peak level that a channel must reach to count in the mix."""
PIPE_OPTIONS = {"probesize": "32", "analyzeduration": "1", "max_probe_packets": "1"}
"""FFmpeg would otherwise study seconds of a pipe before it gave the first sample."""


class Conditioner:
    """Mixes blocks down to mono and resamples them, without delay or drift."""

    def __init__(self, source_rate: float, rate: float) -> None:
        lowest, highest = SAMPLE_RATES
        if not lowest <= source_rate <= highest:
            raise AudioError(f"sample rate {source_rate} is outside {lowest} to {highest} Hz")
        self._resampler = soxr.ResampleStream(source_rate, rate, 1) if source_rate != rate else None
        self._covariance: NDArray[np.float64] | None = None
        self._used = np.zeros(1, bool)

    def feed(self, block: NDArray[Any]) -> Samples:
        """Take shape (samples,) or (samples, channels): floats, or integers of any width."""
        mono = self._mix_down(_as_floats(block))
        return self._resampler.resample_chunk(mono) if self._resampler else mono

    def close(self) -> Samples:
        """The samples that the resampler still holds."""
        nothing = np.zeros(0, np.float32)
        return self._resampler.resample_chunk(nothing, last=True) if self._resampler else nothing

    def _mix_down(self, block: Samples) -> Samples:
        channels = block.shape[1]
        if self._covariance is None:
            self._covariance = np.zeros((channels, channels))
        if channels != len(self._covariance):
            raise AudioError(f"a block has {channels} channels, not {len(self._covariance)}")
        if channels == 1:
            return block[:, 0]
        # A channel wired in opposite phase would cancel the one that it mirrors, so it is flipped.
        self._covariance += block.T @ block
        levels = np.sqrt(self._covariance.diagonal())
        mirrors = self._covariance < -0.9 * np.outer(levels, levels)
        weights = np.full(channels, 1 / channels, np.float32)
        for channel in range(1, channels):
            if (mirrors[channel, :channel] & (weights[:channel] > 0)).any():
                weights[channel] *= -1
        if self._used.all() or not len(block):
            return block @ weights
        # A channel that has been silent so far would only make the others quieter.
        used = np.logical_or.accumulate(np.abs(block) > UNUSED_CHANNEL) | self._used
        self._used, counts = used[-1], used @ np.ones(channels, np.float32)
        mono: Samples = block @ weights * (channels / np.where(counts, counts, channels))
        return mono


def read_blocks(
    source: Source, rate: float, sample_rate: float | None = None, progress: Progress | None = None
) -> Iterator[Samples]:
    """Decode `source` to mono at `rate` Hz, a block at a time.

    `sample_rate` is the rate of an array; files state their own. `progress` counts seconds.
    """
    if isinstance(source, np.ndarray):
        if sample_rate is None:
            raise AudioError("an array needs sample_rate=, in Hz")
        blocks = _slice(source, sample_rate)
    else:
        blocks = _decode(source)
    conditioner, seconds = None, 0.0
    for block, source_rate, duration in blocks:
        conditioner = conditioner or Conditioner(source_rate, rate)
        yield conditioner.feed(block)
        seconds += len(block) / source_rate
        if progress:
            progress(seconds, duration)
    if conditioner:
        yield conditioner.close()


def read_audio(source: Source, rate: int) -> Samples:
    """A whole recording as mono at `rate` Hz."""
    return np.concatenate([np.zeros(0, np.float32), *read_blocks(source, rate)])


def is_pipe(source: object) -> bool:
    """Whether it is an open file that cannot go back, so that its audio may still be arriving."""
    return hasattr(source, "read") and not (hasattr(source, "seekable") and source.seekable())


def stated_seconds(path: Path) -> float | None:
    """How long a file says that it is, if it says."""
    with _opened(path) as (container, _):
        return _seconds(container)


def to_int16(samples: Samples) -> NDArray[np.int16]:
    """Half the bytes. Audio beyond full scale is turned down, and not clipped."""
    scale = FULL_SCALE / float(np.abs(samples).max(initial=1))
    return np.round(samples * scale).astype(np.int16)


def audio_files(folder: Path) -> list[Path]:
    """The recordings in and below `folder`, sorted, less hidden files and folders."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


_Block = tuple[NDArray[Any], float, float | None]
"""Samples, their rate, and the seconds in the whole recording."""


def _as_floats(block: NDArray[Any]) -> Samples:
    block = np.asarray(block)
    if block.ndim == 1:
        block = block[:, None]
    if block.ndim != 2 or not 0 < block.shape[1] <= MAX_CHANNELS or block.dtype.kind not in "fiu":
        raise AudioError(
            f"audio must be numbers of shape (samples,) or (samples, up to {MAX_CHANNELS} "
            f"channels), not {block.dtype} of shape {block.shape}"
        )
    floats = block.astype(np.float32)
    if block.dtype.kind != "f":
        floats /= 2.0 ** (8 * block.itemsize - 1)
    if block.dtype.kind == "u":
        floats -= 1
    if not np.isfinite(peak := np.abs(floats).max(initial=0)):
        raise AudioError("the audio holds NaN or infinite samples")
    if peak > MAX_LEVEL:
        raise AudioError(f"float samples run from -1 to 1, and these reach {peak:.0f}: scale them")
    if block.dtype == np.int64 and 0 < peak <= 2.0**-32:
        raise AudioError("these int64 samples have no known full scale: use int16, int32 or floats")
    return floats


def _narrowest_type(array: NDArray[Any]) -> np.dtype[Any]:
    """numpy widens integers unasked, and 16-bit samples would be silence at 64 bits' scale."""
    if array.dtype.kind == "i" and array.itemsize > 2:
        least, most = array.min(initial=0), array.max(initial=0)
        for limits in (np.iinfo(np.int16), np.iinfo(np.int32)):
            if limits.min <= least and most <= limits.max:
                return limits.dtype
    return array.dtype


def _slice(array: NDArray[Any], sample_rate: float) -> Iterator[_Block]:
    array = np.atleast_1d(array)
    if array.ndim == 2 and 0 < array.shape[0] < array.shape[1]:
        array = array.T
    dtype, seconds = _narrowest_type(array), len(array) / (sample_rate or 1)
    for start in range(0, len(array), BLOCK):
        yield array[start : start + BLOCK].astype(dtype, copy=False), sample_rate, seconds


def _decode(source: str | os.PathLike[str] | bytes | BinaryIO) -> Iterator[_Block]:
    live = is_pipe(source)
    with _opened(source) as (container, name):
        frames, seconds = _frames(container, None if live else name), _seconds(container)
        for packed in _packed(frames, None if live else BLOCK):
            yield packed.to_ndarray().reshape(packed.samples, -1), packed.rate, seconds


def _seconds(container: "av.container.InputContainer") -> float | None:
    return container.duration / 1e6 if container.duration else None


@contextmanager
def _opened(
    source: str | os.PathLike[str] | bytes | BinaryIO,
) -> "Iterator[tuple[av.container.InputContainer, str]]":
    """A container with an audio track, and its name. Errors in reading it become ours."""
    import av  # Arrays and streams need no decoder, so they do not wait for one to load.

    name, piped = "the audio", False
    try:
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                # FFmpeg would take a string for a URL, and fetch it.
                name = os.fspath(source)
                source = stack.enter_context(Path(source).open("rb"))
            elif isinstance(source, bytes):
                source = io.BytesIO(source)
            elif not hasattr(source, "read"):
                kind = type(source).__name__
                raise AudioError(f"audio is a path, bytes, a file or a numpy array, not {kind}")
            # With no protocol allowed, a playlist cannot lead FFmpeg to another file or a host.
            # By default it also searches so much of a WAV for other codecs that short ones suffer.
            options = {"protocol_whitelist": "none", "max_probe_packets": "4"}
            if piped := is_pipe(source):
                options |= PIPE_OPTIONS
            container = stack.enter_context(av.open(source, "r", container_options=options))
            if not container.streams.audio:
                raise AudioError(f"cannot read {name}: it has no audio track")
            yield container, name
    except (av.InvalidDataError, av.EOFError) as error:
        mp4 = ", or an MP4, which cannot be piped" if piped else ""
        raise AudioError(f"cannot read {name}: it is not audio, or it is damaged{mp4}") from error
    except (av.FFmpegError, OSError, ValueError) as error:
        raise AudioError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from error


def _packed(frames: "Iterator[av.AudioFrame]", size: int | None) -> "Iterator[av.AudioFrame]":
    """Floats at the first frame's rate and layout, which joined files and broadcasts change."""
    import av

    first: dict[str, Any] = {}
    for (_, layout, rate), alike in groupby(frames, attrgetter("format.name", "layout", "rate")):
        packer = av.AudioResampler(format="flt", frame_size=size, **first)
        first = first or {"layout": layout, "rate": rate}
        for frame in chain(alike, [None]):
            yield from packer.resample(frame)


def _frames(
    container: "av.container.InputContainer", name: str | None
) -> "Iterator[av.AudioFrame]":
    """The first audio track's frames.

    A file with a `name` is reported if it was cut. A pipe has no length to fall short of.
    """
    import av

    last, damaged_seconds, torn = None, 0.0, False
    for packet in container.demux(container.streams.audio[0]):
        torn = packet.is_corrupt if packet.size else torn
        try:
            for last in packet.decode():
                yield last
        except av.InvalidDataError:
            # Stray tags and bad packets are common in MP3s. Repeating a frame keeps the time.
            if last is None:
                continue
            damaged_seconds += last.samples / last.rate
            if damaged_seconds > MAX_DAMAGED_SECONDS:
                raise
            yield last
    end = (last.time or 0) + last.samples / last.rate if last else 0
    if name and (torn or end < _promised_seconds(container) - MISSING_SECONDS):
        logging.getLogger("amtzoo").warning("%s seems to be cut short, at %.1f s", name, end)


def _promised_seconds(container: "av.container.InputContainer") -> float:
    """The length in a file's header; 0 where FFmpeg only guesses one from the bit rate."""
    track, kind = container.streams.audio[0], container.format.name.split(",")[0]
    # The header of an MP3 that states its length states the encoder's delay too.
    if kind not in STATE_THEIR_LENGTH and not (kind == "mp3" and track.start_time):
        return 0
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    return (_seconds(container) or 0) if len(container.streams) == 1 else 0
