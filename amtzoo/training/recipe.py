"""The schema of a TOML recipe. docs/training.md describes each key."""

import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct, field

from amtzoo import registry
from amtzoo.datasets import find_pieces, matching, named, usual_split
from amtzoo.errors import DataError, TrainingError
from amtzoo.registry.protocols import Piece
from amtzoo.store.config import About, Amount, Component, Count, Positive, Share, Training
from amtzoo.training.fitting import is_fitter

COMPONENTS = {"frontend", "transcriber", "trainer"}
BUDGETS = {"steps", "minutes"}


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Rendered(_Table, frozen=True):
    """Audio from the sampler."""

    notes: list[Path] = []
    soundfonts: list[Path] = []
    synthesised: Count = 0
    only: list[str] = field(default_factory=lambda: ["*"])
    exclude: list[str] = []
    families: dict[str, Amount] = {}
    mixing: Share = 0.25
    scores: Path | None = None
    improvised: Share = 0.35
    weight: Amount = 1.0


class Recorded(_Table, frozen=True):
    """Audio from a dataset on disk. `only` holds patterns for the names of its pieces."""

    path: Path
    layout: str | None = None
    split: str | None = None
    only: list[str] = field(default_factory=lambda: ["*"])
    weight: Amount = 1.0
    transpose: Annotated[int, Meta(ge=0, le=12)] = 0

    def pieces(self) -> list[Piece]:
        if not (pieces := matching(find_pieces(self.path, self.layout, self.split), self.only)):
            raise DataError(f"no piece in {self.path} matches {', '.join(self.only)}")
        return pieces

    def for_training(self) -> Self:
        """With no split named, a published dataset keeps its test pieces out."""
        split = self.split or usual_split(self.path, self.layout, "train")
        return msgspec.structs.replace(self, split=split)


class Data(_Table, frozen=True):
    rendered: list[Rendered] = []
    labelled: list[Recorded] = []
    unlabelled: list[Recorded] = []
    validation: list[Recorded] = []
    seconds: Amount = 4.0
    batch: Positive = 8
    unlabelled_batch: Positive = 8
    effects: Share = 0.9
    reuse: Positive = 1

    def __post_init__(self) -> None:
        if any(source.transpose for source in self.validation):
            raise ValueError("validation recordings are never transposed")

    def insist_apart(self) -> None:
        """Refuse to validate on a recording that is trained on."""
        held = {piece.audio.resolve() for source in self.validation for piece in source.pieces()}
        sources = [each.for_training() for each in (*self.labelled, *self.unlabelled) if held]
        heard = {piece.audio.resolve() for source in sources for piece in source.pieces()}
        if both := sorted(map(str, held & heard)):
            raise TrainingError(f"data.validation shares {named(both)} with the training data")


class Optimiser(_Table, frozen=True):
    name: Literal["muon", "adam"] = "muon"
    learning_rate: Amount = 2e-3
    muon_rate: Amount = 0.01
    weight_decay: Share = 0.01
    clip: Amount = 3.0
    warmup: Count = 50
    cooldown: Share = 0.7
    decay: Share = 1.0
    decay_steps: Positive = 1000


class Schedule(_Table, frozen=True):
    """The run ends at `steps` or after `minutes`, whichever comes first."""

    steps: Positive | None = None
    minutes: Amount | None = None
    checkpoint_minutes: Amount = 2.0
    validation_minutes: Amount = 10.0
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    workers: Count | None = None


class Recipe(_Table, frozen=True, kw_only=True):
    name: str
    frontend: Component | None = None
    transcriber: Component
    data: Data = Data()
    schedule: Schedule = Schedule()
    trainer: Component = Component("supervised")
    optimiser: Optimiser = Optimiser()
    start_from: str | None = None
    fresh: list[str] = []
    """Patterns for the names of the weights that `start_from` does not supply."""
    frozen: list[str] = []
    """Patterns for the names of the weights that take no gradient."""
    muted: list[str] = []
    """Patterns for the names of the loss terms that count for nothing."""
    seed: Count = 0
    graph: Literal["float32", "int8"] = "float32"
    about: About = About()

    def __post_init__(self) -> None:
        needs = {
            "it needs a frontend": self.frontend,
            "the schedule needs steps or minutes": self.schedule.steps or self.schedule.minutes,
            "it needs data.rendered or data.labelled": self.data.rendered or self.data.labelled,
        }
        unmet = [need for need, met in needs.items() if not met]
        if unmet and not is_fitter(self.trainer.name):
            raise ValueError(unmet[0])


def read_recipe(
    recipe: str | Path, data: Path | None = None, changes: Mapping[str, Any] | None = None
) -> Recipe:
    """Read a TOML file, or the installed recipe of that name.

    Relative paths in it start from `data`, or else from the file's folder. `changes` replaces
    values by dotted key: {"schedule.minutes": 5, "data.labelled.0.path": "takes"}.
    """
    is_file = Path(recipe).suffix.lower() == ".toml" or Path(recipe).is_file()
    path = Path(recipe) if is_file else registry.recipes.get(str(recipe))
    try:
        document = _document(path)
        for key, value in (changes or {}).items():
            _change(document, key, value)
        for kind in document.keys() & COMPONENTS:
            document[kind] = _component(document[kind])
        root = data or (path.parent if is_file else Path())
        if isinstance(start := document.get("start_from"), str):
            document["start_from"] = _model_from(root, start)
        return msgspec.convert(
            {"name": path.stem, **document}, Recipe, dec_hook=partial(_path_from, root)
        )
    except OSError as error:
        raise TrainingError(f"cannot read {error.filename}: {error.strerror}") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise TrainingError(f"the recipe {path} is wrong: {error}") from error


def recipe_to_json(recipe: Recipe) -> str:
    """For a run's own records: it holds local paths."""
    return msgspec.json.encode(recipe, enc_hook=str).decode()


def shareable(recipe: Recipe) -> dict[str, Any]:
    """For a config, which may be published: of local names, only the soundfonts' are left."""
    document: dict[str, Any] = msgspec.json.decode(
        msgspec.json.encode(
            recipe, enc_hook=lambda path: path.name if path.suffix in (".sf2", ".sf3") else "..."
        )
    )
    for role in ("labelled", "unlabelled", "validation"):
        for source in document["data"][role]:
            del source["only"]
    if recipe.start_from and not recipe.start_from.startswith("hf:"):
        document["start_from"] = Path(recipe.start_from).name
    elsewhere = {"name", "about", *COMPONENTS}
    if not recipe.frontend:  # There is no network, and most keys speak of one.
        data = document["data"]
        sources = {role: each for role, each in data.items() if isinstance(each, list)}
        document = {"data": sources, "seed": recipe.seed}
    return {key: value for key, value in document.items() if key not in elsewhere}


def record_of(
    recipe: Recipe, steps: int, audio_seconds: float, seconds: float, device: str = "cpu"
) -> Training:
    """What a config says of a run. `recipe.trainer` should have every setting."""
    hours, minutes = round(audio_seconds / 3600, 2), round(seconds / 60, 1)
    return Training(recipe.trainer, steps, hours, minutes, device, shareable(recipe))


def recipe_from_json(text: str) -> Recipe:
    return msgspec.json.decode(text, type=Recipe, dec_hook=partial(_path_from, Path()))


def _document(path: Path, below: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A recipe's tables, laid over those of the recipe that it `extends`."""
    if path.resolve() in below:
        raise ValueError("it extends itself")
    own = tomllib.loads(path.read_text("utf-8-sig"))
    own |= {kind: _as_table(own[kind]) for kind in own.keys() & COMPONENTS}
    if not (name := str(own.pop("extends", ""))):
        return own
    found = path.parent / name if name.lower().endswith(".toml") else registry.recipes.get(name)
    base = _document(found, (*below, path.resolve()))
    # What names and describes another model would be untrue of this one.
    inherited = {key: value for key, value in base.items() if key not in ("name", "about")}
    return dict(_overlaid(inherited, own))


def _overlaid(base: Any, own: Any) -> Any:
    """Tables merge key by key, unless they name different things. All else is replaced."""
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    if "name" in base and own.get("name", base["name"]) != base["name"]:
        return own
    if own.keys() & BUDGETS:  # The one left over would end the run early.
        base = {key: value for key, value in base.items() if key not in BUDGETS}
    return base | {key: _overlaid(base.get(key), value) for key, value in own.items()}


def _path_from(root: Path, _: type, value: Any) -> Path:
    return (root / Path(value).expanduser()).absolute()


def _model_from(root: Path, model: str) -> str:
    """A folder that is not under `root` may be in the working directory, where runs are written."""
    folder = _path_from(root, Path, model)
    return str(folder) if model not in registry.models.names() and folder.is_dir() else model


def _as_table(component: Any) -> dict[str, Any]:
    """A recipe gives a bare name, or a table in which the settings stand beside the name."""
    return dict(component) if isinstance(component, dict) else {"name": component}


def _component(component: Any) -> dict[str, Any]:
    settings = _as_table(component)
    return {"name": settings.pop("name", None), "settings": settings}


def _change(document: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = (int(part) if part.isdigit() else part for part in key.split("."))
    if parents and isinstance(kind := parents[0], str) and kind in document.keys() & COMPONENTS:
        document[kind] = _as_table(document[kind])
    table: Any = document
    try:
        for part in parents:
            table = table[part] if isinstance(part, int) else table.setdefault(part, {})
        table[last] = value
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it has no {key} to set") from error
