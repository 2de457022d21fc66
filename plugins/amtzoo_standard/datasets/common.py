"""What the layouts share: finding recordings, reading an index, and choosing a split."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from amtzoo.audio import audio_files
from amtzoo.errors import DataError
from amtzoo.registry.protocols import Piece

T = TypeVar("T")

LOSSLESS = (".wav", ".flac", ".aif", ".aiff")


def recordings(root: Path) -> dict[Path, Path]:
    """Recordings by their path less its suffix. Of a.flac and a.mp3, the lossless one stays."""
    found: dict[Path, Path] = {}
    for path in audio_files(root):
        if path.suffix.lower() in LOSSLESS or path.with_suffix("") not in found:
            found[path.with_suffix("")] = path
    return found


def holds(root: Path, *patterns: str) -> bool:
    return any(next(root.glob(pattern), None) for pattern in patterns)


def records(content: bytes, convert: Callable[[Mapping[str, str]], T]) -> list[T]:
    """`convert` of each row of a published CSV file. Errors name the line."""
    text = io.StringIO(content.decode("utf-8-sig", errors="replace"), newline="")
    reader = csv.DictReader(text, restval="")
    try:
        return [convert(row) for row in reader]
    except KeyError as error:
        raise DataError(f"line 1: there is no column {error}") from error
    except (ValueError, csv.Error, DataError) as error:
        raise DataError(f"line {reader.line_num}: {error}") from error


def choose(
    pieces: Iterable[Piece], split: str | None, splits: Mapping[str, Callable[[str], bool]]
) -> list[Piece]:
    """The pieces whose names pass the test of `split`, or all of them."""
    if split and split not in splits:
        raise DataError(f"there is no split {split!r}: choose from {', '.join(splits)}")
    chosen = (piece for piece in pieces if not split or splits[split](piece.name))
    return sorted(chosen, key=lambda piece: piece.name)
