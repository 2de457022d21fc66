"""Tables with a note on each row. They have no place for a pedal, so notes end with their sound."""

import csv

from amtzoo.errors import DataError
from amtzoo.notes import Note, Performance

HEADER = ("onset", "offset", "pitch", "velocity", "confidence")


def encode(performance: Performance, separator: str) -> bytes:
    rows = (
        (f"{n.onset:.4f}", f"{n.offset:.4f}", str(n.pitch), str(n.velocity), f"{n.confidence:.3f}")
        for n in performance.sustained().notes
    )
    return "".join(separator.join(row) + "\n" for row in (HEADER, *rows)).encode()


def decode(content: bytes) -> Performance:
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    reader = csv.DictReader(lines, delimiter="\t" if lines and "\t" in lines[0] else ",")
    try:
        return Performance([_note(row) for row in reader])
    except (KeyError, TypeError, ValueError, DataError) as error:
        raise DataError(f"line {reader.line_num}: {error}") from error


def _note(row: dict[str, str]) -> Note:
    return Note(
        float(row["onset"]),
        float(row["offset"]),
        int(row["pitch"]),
        int(row.get("velocity", 0)),
        float(row.get("confidence", 1)),
    )
