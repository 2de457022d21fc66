"""Writing a file so that a crash never leaves half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from amtzoo.errors import DataError


def path_of(source: object) -> Path | None:
    """The regular file behind a path or an open file, as an absolute path."""
    name = source if isinstance(source, os.PathLike) else getattr(source, "name", source)
    if isinstance(name, str | os.PathLike) and os.path.isfile(name):  # noqa: PTH113 - never raises
        return Path(name).absolute()
    return None


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    draft = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror}") from error
