"""Reading and writing a model folder. Nothing in one is ever executed or unpickled."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from amtzoo.errors import ModelError
from amtzoo.files import atomically
from amtzoo.store.card import render_card
from amtzoo.store.config import FORMAT, Config

CONFIG = "config.json"
GRAPH = "model.onnx"
WEIGHTS = "model.safetensors"
CARD = "README.md"


class _Header(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    config: Config

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read and validate the config. Other files are checked as they are read."""
        try:
            content = (path / CONFIG).read_bytes()
            if (found := msgspec.json.decode(content, type=_Header).format) > FORMAT:
                raise ModelError(
                    f"{path} has format {found} and this amtzoo reads {FORMAT}: upgrade amtzoo"
                )
            return cls(path, msgspec.json.decode(content, type=Config))
        except OSError as error:
            raise ModelError(f"{path} is not a model folder: it has no {CONFIG}") from error
        except msgspec.DecodeError as error:
            raise ModelError(f"{path / CONFIG} is damaged: {error}") from error

    @classmethod
    def write(cls, path: Path, config: Config, files: Mapping[str, bytes]) -> Self:
        """Write `files`, the card, and last the config that vouches for them."""
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        config = msgspec.structs.replace(config, files=hashes)
        described = {
            CARD: render_card(config).encode(),
            CONFIG: msgspec.json.format(msgspec.json.encode(config)) + b"\n",
        }
        for name, content in {**files, **described}.items():
            with atomically(path / name) as draft:
                draft.write_bytes(content)
        return cls(path, config)

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def size(self) -> int:
        """Bytes in the files that the config lists."""
        files = (self.path / name for name in self.config.files)
        return sum(file.stat().st_size for file in files if file.exists())

    def read(self, name: str) -> bytes:
        """The bytes of one file, checked against its hash."""
        try:
            content = (self.path / name).read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {self.path / name}: {error.strerror}") from error
        if hashlib.sha256(content).hexdigest() != self.config.files.get(name):
            raise ModelError(f"{self.path / name} is damaged: its hash is not the one in {CONFIG}")
        return content
