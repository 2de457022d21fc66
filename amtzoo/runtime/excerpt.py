"""The part of a recording that the options ask to hear."""

from collections.abc import Iterable, Iterator

import numpy as np

from amtzoo.audio import Progress, Samples, Source, read_blocks
from amtzoo.errors import AudioError
from amtzoo.runtime.options import Options


class Excerpt:
    """Passes on what lies between the options' `start` and `end`, of samples at `rate` Hz."""

    def __init__(self, options: Options, rate: float) -> None:
        self._rate = rate
        self._first, self._last = options.start * rate, options.end * rate
        self._seen = 0

    @property
    def finished(self) -> bool:
        return self._seen >= self._last

    def cut(self, blocks: Iterable[Samples], last: bool) -> Iterator[Samples]:
        """It reads no further than it must. `last` says that no more blocks will follow these."""
        for block in blocks:
            bounds = (bound - self._seen for bound in (self._first, self._last))
            begin, stop = (round(min(max(bound, 0), len(block))) for bound in bounds)
            self._seen += len(block)
            yield block[begin:stop]
            if self.finished:
                return
        if last and self._seen < self._first:
            raise AudioError(f"the audio ends at {self._seen / self._rate:.1f} s, before start")


def read_excerpt(
    audio: Source,
    sample_rate: float | None,
    options: Options,
    rate: float,
    progress: Progress | None = None,
) -> Samples:
    """All that lies between the options' `start` and `end`, as mono at `rate` Hz."""
    blocks = Excerpt(options, rate).cut(read_blocks(audio, rate, sample_rate, progress), last=True)
    return np.concatenate([np.zeros(0, np.float32), *blocks])
