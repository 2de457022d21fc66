"""Tables with a note on each row. They have no place for a pedal, so notes end with their sound.

They are read as spreadsheets and annotation tools save them. docs/datasets.md states the rules.
"""

import csv
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from amtzoo.errors import DataError
from amtzoo.notes import UNKNOWN_VELOCITY, Note, Performance

HEADER = ("onset", "offset", "pitch", "velocity", "confidence")
SEPARATORS = "\t;|, "
HEADINGS = {
    "onset": "onset onsettime start starttime begin begintime noteon time",
    "offset": "offset offsettime end endtime stop stoptime noteoff",
    "duration": "duration dur length",
    "pitch": "pitch midi midipitch midinote midinumber notenumber hz frequency freq f0 value "
    "note notename label",
    "velocity": "velocity vel",
    "confidence": "confidence",
}
"""What each column may be called. Of two in one table, the earlier name is read."""
UNITS = "(|s|secs?|seconds|ms|milliseconds|hz|midi)"
LOWEST_GUESSED_PITCH = 12
SEMITONES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}


def encode(performance: Performance, separator: str) -> bytes:
    rows = (
        (f"{n.onset:.4f}", f"{n.offset:.4f}", str(n.pitch), str(n.velocity), f"{n.confidence:.3f}")
        for n in performance.sustained().notes
    )
    return "".join(separator.join(row) + "\n" for row in (HEADER, *rows)).encode()


def decode(content: bytes, headings: Sequence[str] = ()) -> Performance:
    """`headings` names the columns of a table that is known to have no header."""
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    if headings:
        columns, rows = _named_columns(headings, 0), _bare_rows(lines)
    else:
        columns, rows = _columns_and_rows(lines)
    pitch = columns["pitch"]
    # Most values must agree, so that one slip of the finger cannot change the unit of the rest.
    if not pitch.unit and _mostly([_float(pitch.cell(row)) > 127 for row in rows.values()]):
        columns["pitch"] = pitch._replace(unit="hz")
    notes = []
    for line, row in rows.items():
        try:
            notes.append(_note(row, columns))
        except DataError as error:
            raise DataError(f"line {line}: {error}") from error
    return Performance(notes)


class _Column(NamedTuple):
    place: int
    unit: str = ""

    def cell(self, row: Sequence[str]) -> str:
        return row[self.place] if self.place < len(row) else ""


def _columns_and_rows(lines: Sequence[str]) -> tuple[dict[str, _Column], dict[int, list[str]]]:
    """The columns by meaning, and the rows of notes by line number."""
    titled = False
    for number, line in enumerate(lines, 1):
        headings = _cells(line, _separator(line))
        if columns := _named_columns(headings, number):
            rows = _rows(lines, number)
            for at, row in rows.items():
                if any(row[len(headings) :]) and "." not in "".join(row):
                    raise DataError(f"line {at} is wider than the header: quote decimal commas")
            return columns, rows
        if _is_blank(line):
            continue
        if not math.isnan(_float(headings[0])) and len(headings) > 2:
            if titled:  # What stood above may be a header that means something else.
                break
            rows = _bare_rows(lines)
            return _guessed_columns(list(rows.values())), rows
        titled = True
    if not any(lines):
        raise DataError("it is empty")
    raise DataError(
        "line 1: expected UTF-8 text with a header that names onset, offset (or duration) and pitch"
    )


def _named_columns(headings: Sequence[str], line: int) -> dict[str, _Column]:
    """Nothing, unless the headings name all that a note needs."""
    words = [re.sub(r"[^\w\0]|_", "", heading.lower()) for heading in headings]
    columns: dict[str, _Column] = {}
    for meaning, names in HEADINGS.items():
        for name in names.split():
            found = {
                i: m for i, word in enumerate(words) if (m := re.fullmatch(name + UNITS, word))
            }
            if found and meaning not in columns:
                place = min(found)
                if words.count(words[place]) > 1:
                    raise DataError(f"line {line}: two columns are called {headings[place]!r}")
                implied = "midi" * ("midi" in name) or "hz" * name.startswith(("hz", "freq", "f0"))
                columns[meaning] = _Column(place, found[place][1] or implied)
    whole = {"onset", "pitch"} <= columns.keys() and columns.keys() & {"offset", "duration"}
    return columns if whole else {}


def _guessed_columns(rows: Sequence[Sequence[str]]) -> dict[str, _Column]:
    """Tony and Sonic Visualiser put a duration third, where Audacity and MIREX put the pitch."""
    if _mostly([_float(_Column(2).cell(row)) < LOWEST_GUESSED_PITCH for row in rows]):
        return {"onset": _Column(0), "pitch": _Column(1), "duration": _Column(2)}
    return {"onset": _Column(0), "offset": _Column(1), "pitch": _Column(2)}


def _rows(lines: Sequence[str], start: int) -> dict[int, list[str]]:
    kept = {at: line for at, line in enumerate(lines[start:], start + 1) if not _is_blank(line)}
    separator = _separator(next(iter(kept.values()), ""))
    return {at: _cells(line, separator) for at, line in kept.items()}


def _bare_rows(lines: Sequence[str]) -> dict[int, list[str]]:
    """With no header to line up with, a run of tabs is one separator."""
    return {at: list(filter(None, row)) for at, row in _rows(lines, 0).items()}


def _is_blank(line: str) -> bool:
    """Empty, a comment, or the frequency range that Audacity writes below a label."""
    content = line.strip(f'{SEPARATORS}"')
    return content in ("", "#") or content.startswith(("# ", "\\"))


def _separator(line: str) -> str:
    """The first that gives the three cells of a note, or failing that the most."""
    return max(SEPARATORS, key=lambda separator: min(len(_cells(line, separator)), 3))


def _cells(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()].strip(" ").removeprefix("# ")
    return [*map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))]


def _note(row: Sequence[str], columns: dict[str, _Column]) -> Note:
    cells = {meaning: column.cell(row) for meaning, column in columns.items()}

    def number(meaning: str) -> float:
        if not math.isfinite(value := _float(cells[meaning])):
            raise DataError(f"the {meaning} {cells[meaning][:40]!r} is not a number")
        return value / 1000 if columns[meaning].unit in ("ms", "milliseconds") else value

    onset = number("onset")
    offset = number("offset") if "offset" in cells else round(onset + number("duration"), 9)
    pitch = _named_pitch(cells["pitch"]) or _numbered_pitch(number("pitch"), columns["pitch"].unit)
    velocity = number("velocity") if cells.get("velocity") else UNKNOWN_VELOCITY
    if velocity % 1:
        raise DataError(f"the velocity {velocity} is not a whole number from 0 to 127")
    confidence = number("confidence") if cells.get("confidence") else 1.0
    return Note(onset, offset, pitch, int(velocity), confidence)


def _named_pitch(cell: str) -> int | None:
    """C4 is 60."""
    if not (name := re.fullmatch(r"([a-g])([#♯b♭]?)(\d)", cell.lower())):
        return None
    return SEMITONES[name[1]] + ACCIDENTALS[name[2]] + 12 * (int(name[3]) + 1)


def _numbered_pitch(value: float, unit: str) -> int:
    if unit == "hz":
        if value <= 0:
            raise DataError(f"{value:g} Hz is not a pitch")
        return round(69 + 12 * math.log2(value / 440))
    if value % 1 and unit != "midi":
        raise DataError(f"the pitch {value:g} may be MIDI or Hz: head its column 'midi' or 'hz'")
    return round(value)


def _float(cell: str) -> float:
    """NaN for what is not a number."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _mostly(truths: Sequence[bool]) -> bool:
    return 2 * sum(truths) > len(truths)
