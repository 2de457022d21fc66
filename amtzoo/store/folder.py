"""Reading and writing a model folder. Nothing in one is ever executed or unpickled."""

import hashlib
import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec

from amtzoo import registry
from amtzoo.errors import ModelError, PluginError
from amtzoo.files import atomically
from amtzoo.store import hub
from amtzoo.store.card import render_card
from amtzoo.store.config import FORMAT, Config

CONFIG = "config.json"
GRAPH = "model.onnx"
WEIGHTS = "model.safetensors"
CARD = "README.md"


class _Header(msgspec.Struct):
    format: object = None


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    config: Config
    origin: hub.Address | None = None
    """The commit on the Hub from which each file is fetched when it is first read."""

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read and validate the config. Other files are checked as they are read."""
        try:
            return cls(path, _parse(read_inside(path, CONFIG), path))
        except OSError as error:
            raise ModelError(f"{path} is not a model folder: it has no {CONFIG}") from error

    @classmethod
    def fetch(cls, address: hub.Address) -> Self:
        """Fetch only the config, and with it settle on one commit."""
        file, commit = hub.fetch(address, CONFIG)
        return cls(file.parent, _parse(file.read_bytes(), address), commit)

    @classmethod
    def write(cls, path: Path, config: Config, files: Mapping[str, bytes]) -> Self:
        """Write `files`, the card, and last the config that vouches for them."""
        config = msgspec.structs.replace(
            config,
            files={name: _sha256(content) for name, content in files.items()},
            written_thresholds=config.thresholds,
            plugins=config.plugins | _installed_plugins(config),
        )
        for name, content in {**files, **describe(config)}.items():
            with atomically(path / name) as draft:
                draft.write_bytes(content)
        return cls(path, config)

    def amend(self, **changes: Any) -> Self:
        """Change keys of the config that the other files do not depend on, and with it the card."""
        files = {name: self.read(name) for name in self.config.files}
        return self.write(self.path, msgspec.structs.replace(self.config, **changes), files)

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def address(self) -> str:
        """What finds this very model again, from any working directory."""
        return str(self.origin or self.path.resolve())

    @property
    def size(self) -> int:
        """Bytes in the files that the config lists."""
        files = (self.path / name for name in self.config.files)
        return sum(file.stat().st_size for file in files if file.exists())

    def read(self, name: str) -> bytes:
        """The bytes of one file, checked against its hash."""

        def is_intact(content: bytes) -> bool:
            return _sha256(content) == self.config.files[name]

        if name not in self.config.files:
            raise ModelError(f"{self.name} has no {name}")
        if self.origin:
            hub.fetch(self.origin, name, is_intact)
        try:
            content = read_inside(self.path, name)
        except OSError as error:
            raise ModelError(f"cannot read {self.path / name}: {error.strerror}") from error
        if not is_intact(content):
            raise ModelError(f"{self.path / name} is damaged: its hash is not the one in {CONFIG}")
        return content

    def require(self, *parts: str) -> None:
        """Name the plugin to install, if that of the "transcriber" or the "frontend" is missing."""
        missing = self.config.plugins.keys() - _installed_plugins(self.config).keys()
        if part := next((part for part in parts if part in missing), None):
            raise PluginError(
                f"{self.name} needs the {part} {getattr(self.config, part).name!r} from the plugin "
                f"{self.config.plugins[part]!r}, which is not installed or does not load"
            )


def describe(config: Config, address: str | None = None) -> dict[str, bytes]:
    """The card and the config, as files. The card tells readers to load `address`."""
    return {
        CARD: render_card(config, address).encode(),
        CONFIG: msgspec.json.format(msgspec.json.encode(config)) + b"\n",
    }


def read_inside(folder: Path, name: str) -> bytes:
    """A plain file, which no link may bring in from outside, but for those of the Hub's cache."""
    home, file = Path(os.path.realpath(folder)), Path(os.path.realpath(folder / name))
    in_cache = home.parent.name == "snapshots"
    blobs = [parent / "blobs" for parent in home.parents[1:3] if in_cache]
    if not any(map(file.is_relative_to, [home, *blobs])):
        raise ModelError(f"{folder / name} was refused: it is a link that leads out of the folder")
    if not stat.S_ISREG(file.stat().st_mode):
        raise ModelError(f"{folder / name} was refused: it is not a plain file")
    return file.read_bytes()


def _parse(content: bytes, source: Path | hub.Address) -> Config:
    try:
        found = msgspec.json.decode(content, type=_Header).format
        if not isinstance(found, int):
            raise ModelError(f"{source} is not an amtzoo model: its {CONFIG} is of another kind")
        if found > FORMAT:
            raise ModelError(
                f"{source} has format {found} and this amtzoo reads {FORMAT}: upgrade amtzoo"
            )
        config = msgspec.json.decode(content, type=Config)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{source}/{CONFIG} is damaged: {error}") from error
    if not config.has_edited_thresholds:
        return config
    if unknown := config.thresholds.keys() - config.written_thresholds.keys():
        known = ", ".join(config.written_thresholds)
        raise ModelError(f"{source} has no threshold {min(unknown)!r}, only {known}")
    return msgspec.structs.replace(config, scores={})  # They are no longer true.


def _installed_plugins(config: Config) -> dict[str, str]:
    parts = {"transcriber": config.transcriber, "frontend": config.frontend}
    return {
        part: str(plugin)
        for part, component in parts.items()
        for plugin in registry.plugins()
        if component and component.name in plugin.offers.get(f"{part}s", ())
    }


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
