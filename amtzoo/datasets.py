"""Finding the pieces of a dataset, whichever way it lies on disk."""

import glob
import logging
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from amtzoo import registry
from amtzoo.audio import AUDIO_SUFFIXES, stated_seconds
from amtzoo.errors import DataError
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Piece

PLAIN_LAYOUT = "folder"
WHOLE = "all"
"""The split that stands for every piece of a published dataset."""


def find_pieces(
    root: Path | str, layout: str | None = None, split: str | None = None
) -> Sequence[Piece]:
    """The pieces under `root`. With no `layout`, the one that recognises the folder is used."""
    layout = _layout(root := Path(root), layout)
    split = None if split == WHOLE and layout != PLAIN_LAYOUT else split
    if not (pieces := registry.datasets.get(layout).pieces(root, split)):
        kind = "" if layout == PLAIN_LAYOUT else f" of {layout}"
        raise DataError(f"{root} holds no recordings{kind}" + (f" in {split!r}" if split else ""))
    return pieces


def usual_split(root: Path, layout: str | None, wanted: str) -> str | None:
    """`wanted`, if `root` is a published dataset that has such a split on disk."""
    if (layout := _layout(root, layout)) != PLAIN_LAYOUT:
        with suppress(DataError):
            return wanted if registry.datasets.get(layout).pieces(root, wanted) else None
    return None


def matching(pieces: Sequence[Piece], only: Sequence[str]) -> list[Piece]:
    """The pieces whose names are, or match, one of `only`."""
    # Names are looked up, since trying each as a pattern on every piece takes quadratic time.
    names = {each: piece.name for piece in pieces for each in (piece.name, glob.escape(piece.name))}
    listed = {names[each] for each in only if each in names}
    patterns = [each for each in only if each not in names]
    return [p for p in pieces if p.name in listed or any(fnmatch(p.name, e) for e in patterns)]


def read_labels(pieces: Sequence[Piece]) -> list[Performance]:
    """The labels of every piece, so that a wrong file is named before any long work starts."""
    if missing := [str(piece.audio) for piece in pieces if piece.labels is None]:
        raise DataError(f"no labels were found for {named(missing)}")
    return [_fitting(piece.labels(), piece.audio) for piece in pieces if piece.labels]


def named(names: Sequence[str]) -> str:
    """The first, and how many more there are."""
    return f"{names[0]} and {len(names) - 1} more" if names[1:] else names[0]


def work_of(name: str) -> str:
    """What the names of a mix and its stems, or of two takes, share: all before `__`."""
    path = Path(name)
    stem = path.stem if path.suffix.lower() in AUDIO_SUFFIXES else path.name
    return stem.partition("__")[0].casefold()


def _fitting(labels: Performance, audio: Path) -> Performance:
    """Times in milliseconds or samples look like seconds, until they are held against the audio."""
    seconds = stated_seconds(audio)
    if seconds and 2 * sum(note.onset > seconds for note in labels.notes) > len(labels.notes):
        raise DataError(
            f"{audio} lasts {seconds:.1f} s, and most of its labels start later: "
            "they are not in seconds, or they belong to another recording"
        )
    return labels


def _layout(root: Path, given: str | None) -> str:
    if not root.is_dir():
        raise DataError(f"there is no folder {root}")
    known = (name for name in registry.datasets.names() if _recognises(name, root))
    return given or next(known, PLAIN_LAYOUT)


def _recognises(layout: str, root: Path) -> bool:
    try:
        return registry.datasets.get(layout).recognises(root)
    except Exception as error:  # A stranger's plugin may raise anything.
        logging.getLogger("amtzoo").warning("dataset layout %s was skipped: %s", layout, error)
        return False
