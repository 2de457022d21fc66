"""Putting a model on the Hub, and nothing else with it."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass

from amtzoo.errors import HubError
from amtzoo.store import hub
from amtzoo.store.catalogue import ModelName, find_model
from amtzoo.store.folder import CARD, CONFIG, GRAPH, ModelFolder, describe, read_inside

_TOKEN = rb"hf_[A-Za-z0-9_]{30}"
# A graph's nodes have names like /network/stem/Conv, so only familiar roots count in one.
_FAMILIAR_PATH = rb"/(?:home|Users|root|tmp|mnt)/\w|site-packages[/\\]|[A-Z]:\\+Users\\"
_ANY_PATH = rb"""(?:[\s"'(=]|\\n|file://)(?:(?:~|/[\w.-]+)/|[A-Z]:[/\\]+)\w"""


@dataclass(frozen=True)
class Publication:
    address: str
    """What `load` takes. It is pinned to the new commit, unless this was a dry run."""
    files: Mapping[str, int]
    """Bytes by file name."""


def publish(
    model: ModelName | ModelFolder, repo: str, *, public: bool = False, dry_run: bool = False
) -> Publication:
    """Upload a model's weights, graph, config and card to "owner/repo", in one commit.

    A new repository is private unless `public`, without which a public one is refused. A dry run
    makes the same checks of the model, and needs neither a token nor the network.
    """
    address = hub.Address.parse(repo)
    if address.revision:
        raise HubError(f"a model is published to the main branch: name {address.repo} alone")
    folder = model if isinstance(model, ModelFolder) else find_model(model)
    files = {name: folder.read(name) for name in folder.config.files}
    files |= describe(folder.config, str(address))
    _refuse_secrets(files)
    if folder.config.has_edited_thresholds and GRAPH in files:
        raise HubError(
            f"nothing was published: the graph lacks the thresholds of {CONFIG}, "
            f"until you run amtzoo export {folder.path}"
        )
    _warn_of_an_edited_card(folder)
    if not dry_run:
        address = hub.upload(address.repo, files, f"Publish {folder.name}", public=public)
    return Publication(str(address), {name: len(content) for name, content in files.items()})


def _refuse_secrets(files: Mapping[str, bytes]) -> None:
    # The card only repeats the config, and a fault is mended there.
    for name in sorted(files.keys() - {CARD}):
        patterns = {"token": _TOKEN, "local path": _ANY_PATH if name == CONFIG else _FAMILIAR_PATH}
        for secret, pattern in patterns.items():
            if found := re.search(pattern, files[name]):
                line = files[name].count(b"\n", 0, found.end()) + 1
                place = f"line {line} of {name}" if name == CONFIG else name
                raise HubError(f"nothing was published: {place} holds a {secret}")


def _warn_of_an_edited_card(folder: ModelFolder) -> None:
    if folder.origin or not (folder.path / CARD).exists():
        return
    if read_inside(folder.path, CARD) != describe(folder.config)[CARD]:
        logging.getLogger("amtzoo").warning(
            'the card is generated afresh, and differs from %s: its text is "about" in %s',
            CARD,
            CONFIG,
        )
