"""Decoded audio kept on disk, so that later runs and parallel workers map one copy."""

import hashlib
import os
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from amtzoo.errors import DataError
from amtzoo.files import atomically

VERSION = version("amtzoo")
"""Part of every key, since another release may decode or measure differently."""


def cached(sources: Iterable[Path], tag: str, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """The result of `make`, mapped from its `cache_file`."""
    return mapped(cache_file(sources, tag, make))


def mapped(path: Path) -> NDArray[Any]:
    """The array holds a file descriptor for as long as it lives, so keep only a few."""
    return np.asarray(np.load(path, mmap_mode="r"))


def cache_file(sources: Iterable[Path], tag: str, make: Callable[[], NDArray[Any]]) -> Path:
    """Holds the result of `make`, which runs again only if `tag` or one of `sources` changes."""
    try:
        stamps = [
            (path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in sources
        ]
    except OSError as error:
        raise DataError(f"cannot read {error.filename}: {error.strerror}") from error
    folder = Path(os.environ.get("AMTZOO_CACHE") or platformdirs.user_cache_dir("amtzoo"))
    key = hashlib.sha256(repr((stamps, tag, VERSION)).encode())
    path = folder / f"{key.hexdigest()[:32]}.npy"
    if not path.exists():
        array = make()
        with atomically(path) as draft:
            np.save(draft, array)
    return path
