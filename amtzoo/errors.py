"""Every error that a user can cause. Each message is one line that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class AmtzooError(Exception):
    """Base of every error that a user can cause."""


class AudioError(AmtzooError):
    """A recording cannot be read."""


class DataError(AmtzooError):
    """Notes, labels or a dataset cannot be read or written."""


class ModelError(AmtzooError):
    """A model folder is missing, damaged or too new."""


class HubError(ModelError):
    """A model cannot be fetched from the Hugging Face Hub, or published there."""


class PluginError(AmtzooError):
    """A name is unknown or claimed twice, or the thing behind it cannot be loaded or set up."""


class TrainingError(AmtzooError):
    """A recipe is wrong, or its run cannot go on."""


class MissingExtraError(AmtzooError):
    """A feature needs libraries that the base install leaves out."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed: run pip install ".[{extra}]" in a clone of amtzoo'
        ) from error
