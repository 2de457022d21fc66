import re
import shlex
from pathlib import Path
from string import Template
from typing import Annotated

import typer
from typer import Argument, Option

from amtzoo import registry
from amtzoo.errors import PluginError
from amtzoo.files import atomically
from amtzoo.store.config import About, Component, Config, Window
from amtzoo.store.folder import ModelFolder

TEMPLATE = Path(__file__).with_name("plugin_template")
NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
LONGEST_NAME = 40


def new_plugin(
    name: Annotated[str, Argument(help="Letters, digits and hyphens.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A new or empty folder. [default: NAME]")
    ] = None,
) -> None:
    """Write a plugin package with a working model and its tests."""
    output = output or Path(name)
    name = name.lower().replace("_", "-").removeprefix("amtzoo-")
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise PluginError(
            f"{name!r} cannot name a plugin: use up to {LONGEST_NAME} letters from a to z, "
            "digits and hyphens, with a letter first"
        )
    package, config = f"amtzoo_{name.replace('-', '_')}", _tracker(name)
    taken = [plugin.name for plugin in registry.plugins()] + registry.transcribers.names()
    if name in taken or config.name in registry.models.names():
        raise PluginError(f"an installed plugin already uses the name {name!r}: choose another")
    if output.is_file() or any(entry.name != ".git" for entry in output.glob("*")):
        raise PluginError(f"{output} is in use: name a new or empty folder with --output")

    fields = {"name": name, "package": package, "model": config.name}
    for source in TEMPLATE.rglob("*.template"):
        target = source.relative_to(TEMPLATE).with_suffix("").as_posix().replace("package", package)
        with atomically(output / target) as draft:
            draft.write_text(Template(source.read_text("utf-8")).substitute(fields), "utf-8")
    ModelFolder.write(output / package / "models" / config.name, config, {})
    typer.echo(
        f"wrote {output}; to try it:\n\n"
        f"  cd {shlex.quote(str(output))}\n"
        '  pip install -e ".[test]" && pytest\n'
        f"  amtzoo transcribe take.wav --model {config.name}"
    )


def _tracker(name: str) -> Config:
    return Config(
        name=f"{name}-melody",
        transcriber=Component(name, {"harmonics": 5}),
        sample_rate=16000,
        hop=160,
        window=Window(size=500, before=8, after=8),
        thresholds={"frame": 0.3},
        parameters=0,
        about=About(
            summary="A pitch tracker that learns nothing.",
            instruments="one voice",
            method="Each frame takes the key whose comb of harmonics best fits its spectrum.",
            limits="It hears one note at a time and no dynamics, and joins repeated notes.",
        ),
        plugins={"transcriber": f"{name} (amtzoo-{name})"},
    )
