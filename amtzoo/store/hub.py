"""Files on the Hugging Face Hub. Its client is slow to import, so each function imports it."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from amtzoo.errors import HubError

PREFIX = "hf:"
LOG_IN = "run `hf auth login` or set HF_TOKEN"

_PART = r"\w+(?:[.-]\w+)*"
_ADDRESS = re.compile(rf"({_PART}/{_PART})(?:@({_PART}(?:/{_PART})*))?", re.ASCII)
_SHA1 = re.compile(r"[0-9a-f]{40}")


@dataclass(frozen=True)
class Address:
    """A repository, "owner/name", and a branch, a tag or a commit in it."""

    repo: str
    revision: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _ADDRESS.fullmatch(text.removeprefix(PREFIX))):
            raise HubError(f"{text!r} is not a Hub address like hf:owner/repo[@revision]")
        return cls(*match.groups())

    @property
    def pinned(self) -> bool:
        """Whether the revision is a whole commit hash, whose files can never change."""
        return bool(_SHA1.fullmatch(self.revision or ""))

    def __str__(self) -> str:
        return PREFIX + self.repo + (f"@{self.revision}" if self.revision else "")


def fetch(
    address: Address, name: str, is_intact: Callable[[bytes], bool] | None = None
) -> tuple[Path, Address]:
    """One file in the standard cache, and the commit that it comes from.

    The client checks only a download's length and then trusts its cache for ever, so a file that
    is not intact is fetched once more. Without `is_intact`, the Hub's own hash decides.
    """
    from huggingface_hub import hf_hub_download

    for again in (False, True):
        with _explained(f"cannot fetch {'the damaged ' * again}{name} from {address}"):
            path = Path(
                hf_hub_download(address.repo, name, revision=address.revision, force_download=again)
            )
            commit = replace(address, revision=path.parent.name)
            if address.pinned and commit != address:
                raise HubError(f"{address} was refused: the Hub sent commit {commit.revision}")
            if is_intact(path.read_bytes()) if is_intact else _matches_its_blob(path):
                return path, commit
    raise HubError(f"{name} from {address} is damaged: two downloads both had the wrong hash")


def upload(repo: str, files: Mapping[str, bytes], message: str, *, public: bool) -> Address:
    """Put `files` in one commit. Only with `public` may the repository be public."""
    from huggingface_hub import CommitOperationAdd, HfApi, get_token

    if not get_token():
        raise HubError(f"publishing needs a Hub token with write access: {LOG_IN}")
    with _explained(f"cannot publish to {repo}"):
        api = HfApi()
        api.create_repo(repo, private=not public, exist_ok=True)
        held = api.model_info(repo)
        if not (public or held.private):
            raise HubError(f"nothing was published: {repo} is public, so it takes --public")
        if public and held.private:
            logging.getLogger("amtzoo").warning("%s stays private: change that on the Hub", repo)
        taken = sorted(files.keys() & {each.rfilename for each in held.siblings or ()})
        if taken and held.library_name != "amtzoo":
            raise HubError(
                f"nothing was published: {repo} is not an amtzoo model, and would lose {taken[0]}"
            )
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        return Address(repo, api.create_commit(repo, additions, commit_message=message).oid)


def _matches_its_blob(path: Path) -> bool:
    """The cache links a small file to its SHA-1: Git's on the Hub, a plain one on some mirrors."""
    blob = path.readlink().name if path.is_symlink() else ""
    content = path.read_bytes()
    hashes = (
        hashlib.sha1(head + content).hexdigest() for head in (b"blob %d\0" % len(content), b"")
    )
    return blob in hashes or not _SHA1.fullmatch(blob)


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except HubError:
        raise
    except Exception as error:  # The client, its HTTP library and Xet share no narrower base.
        raise HubError(f"{failure}: {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    """In our words, since the client's run to many lines and can hold signed URLs."""
    from huggingface_hub import errors, is_offline_mode

    match error:
        case errors.GatedRepoError():
            return f"the repository is gated: ask for access on its page, then {LOG_IN}"
        case errors.RepositoryNotFoundError():
            return f"there is no such repository, or it is private: if so, {LOG_IN}"
        case errors.RevisionNotFoundError():
            return "the repository has no such revision"
        case errors.RemoteEntryNotFoundError():
            return "it has no such file, so it is not an amtzoo model"
        case errors.HfHubHTTPError(response=response) if response.status_code in (401, 403):
            return f"access was denied: {LOG_IN}, with a token that allows this"
        case errors.HfHubHTTPError(response=response):
            return f"the Hub answered {response.status_code} {response.reason_phrase}".strip()
        case ValueError(__cause__=errors.HfHubHTTPError()) if "README.md" in str(error):
            return f"the Hub refused the card: {' '.join(str(error).split())}"
        case errors.HFValidationError():
            return "the Hub does not allow a repository of that name"
        case OSError(filename=str()):
            return f"{error.filename}: {error.strerror}"
        case _ if is_offline_mode():
            return "HF_HUB_OFFLINE is set, and this needs the Hub"
        case errors.LocalEntryNotFoundError():
            answer = error.__cause__
            reason = _cause(answer) if isinstance(answer, errors.HfHubHTTPError) else None
            return f"it is not in the cache, and {reason or 'the Hub cannot be reached'}"
    return f"the Hub cannot be reached, or the transfer broke off ({type(error).__name__})"
