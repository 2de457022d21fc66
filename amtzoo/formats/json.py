"""JSON: the one format that keeps every field exactly."""

import msgspec

from amtzoo.errors import DataError
from amtzoo.notes import Note, Pedal, Performance

FORMAT = 1


class _Header(msgspec.Struct):
    format: int


class _Document(_Header):
    notes: list[Note]
    pedals: list[Pedal] = []
    program: int = 0


def encode(performance: Performance) -> bytes:
    document = _Document(
        FORMAT, list(performance.notes), list(performance.pedals), performance.program
    )
    return msgspec.json.encode(document, enc_hook=lambda numpy_scalar: numpy_scalar.item()) + b"\n"


def decode(content: bytes) -> Performance:
    try:
        if (found := msgspec.json.decode(content, type=_Header).format) > FORMAT:
            raise DataError(f"it has format {found} and this amtzoo reads {FORMAT}: upgrade amtzoo")
        document = msgspec.json.decode(content, type=_Document)
    except msgspec.DecodeError as error:
        raise DataError(str(error)) from error
    return Performance(document.notes, document.pedals, program=document.program)
