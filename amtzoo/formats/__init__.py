"""Performances as files, in formats that are named by their suffixes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, TypeVar

from amtzoo.audio import AUDIO_SUFFIXES
from amtzoo.errors import DataError
from amtzoo.files import atomically, path_of
from amtzoo.formats import json, midi, table, wav
from amtzoo.formats.options import SaveOptions
from amtzoo.notes import Performance

T = TypeVar("T")
Writer = Callable[[Performance, BinaryIO, SaveOptions], object]


def _plain(encode: Callable[[Performance], bytes]) -> Writer:
    return lambda performance, file, options: file.write(encode(options.timed(performance)))


READERS: dict[str, Callable[[bytes], Performance]] = {
    "mid": midi.decode,
    "midi": midi.decode,
    "tsv": table.decode,
    "csv": table.decode,
    "txt": table.decode,
    "json": json.decode,
}
WRITERS: dict[str, Writer | str] = {
    "mid": midi.write,
    "midi": midi.write,
    "tsv": _plain(partial(table.encode, separator="\t")),
    "csv": _plain(partial(table.encode, separator=",")),
    "json": _plain(json.encode),
    "musicxml": "amtzoo.formats.musicxml",
    "png": "amtzoo.formats.picture",
    "wav": wav.write,
}
"""A format that needs an extra is the name of its module, which is imported on first use."""


def suffix_of(name: str) -> str:
    """A format's name as the tables here spell it: ".MID" is "mid"."""
    return name.lower().removeprefix(".")


def format_named(name: str) -> Writer:
    """The writer for this suffix, in any letter case. Fails if its extra is not installed."""
    found = _look_up(name, WRITERS)
    writer: Writer = import_module(found).write if isinstance(found, str) else found
    return writer


def read(path: Path, decode: Callable[[bytes], Performance] | None = None) -> Performance:
    """Read `path` with `decode`, or else by its suffix. Errors name the file."""
    return parse(path, decode or (lambda content: _look_up(path.suffix, READERS)(content)))


def parse(path: Path, decode: Callable[[bytes], T]) -> T:
    """Whatever `decode` makes of a file. Errors name the file."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    except DataError as error:
        raise DataError(f"cannot read {path}: {error}") from error


def write(performance: Performance, path: Path, options: SaveOptions | None = None) -> None:
    """Write `path` atomically, in the format that its suffix names."""
    writer, options = format_named(path.suffix), replace(options or SaveOptions(), title=path.stem)
    protect(path_of(options.audio), path)
    with atomically(path) as draft, draft.open("wb") as file:
        writer(performance, file, options)


def protect(recording: Path | None, target: Path) -> None:
    """Refuse a `target` that is the recording itself, under any of its names, or passes for it."""
    with suppress(OSError):
        if recording and target.samefile(recording):
            raise DataError(f"{target} is the recording itself: write to another name or folder")
    if recording and target.suffix.lower() in AUDIO_SUFFIXES and target.stem == recording.stem:
        with suppress(OSError):
            if target.parent.samefile(recording.parent):
                raise DataError(
                    f"a dataset would take {target} for {recording.name}: write to another folder"
                )


def _look_up(suffix: str, known: dict[str, T]) -> T:
    if found := known.get(suffix_of(suffix)):
        return found
    raise DataError(f"unknown format {suffix!r}: choose from {', '.join(known)}")
