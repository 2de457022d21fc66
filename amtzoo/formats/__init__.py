"""Performances as files. Each format is a module with `encode` and `decode`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from amtzoo.errors import DataError
from amtzoo.files import atomically
from amtzoo.formats import json, midi, table
from amtzoo.notes import Performance

T = TypeVar("T")


class Format(NamedTuple):
    encode: Callable[[Performance], bytes]
    decode: Callable[[bytes], Performance]


FORMATS = {
    "mid": Format(midi.encode, midi.decode),
    "midi": Format(midi.encode, midi.decode),
    "tsv": Format(partial(table.encode, separator="\t"), table.decode),
    "csv": Format(partial(table.encode, separator=","), table.decode),
    "json": Format(json.encode, json.decode),
}


def format_named(name: str) -> Format:
    """The format with this suffix, in any letter case."""
    if found := FORMATS.get(name.lower().removeprefix(".")):
        return found
    raise DataError(f"unknown format {name!r}: choose from {', '.join(FORMATS)}")


def read(path: Path, decode: Callable[[bytes], Performance] | None = None) -> Performance:
    """Read `path` with `decode`, or else by its suffix. Errors name the file."""
    return parse(path, decode or (lambda content: format_named(path.suffix).decode(content)))


def parse(path: Path, decode: Callable[[bytes], T]) -> T:
    """Whatever `decode` makes of a file. Errors name the file."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    except DataError as error:
        raise DataError(f"cannot read {path}: {error}") from error


def write(performance: Performance, path: Path) -> None:
    """Write `path` atomically, in the format that its suffix names."""
    content = format_named(path.suffix).encode(performance)
    with atomically(path) as draft:
        draft.write_bytes(content)
