"""A model's card, generated from its config."""

import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from amtzoo.store.config import Component, Config


def render_card(config: Config, address: str | None = None) -> str:
    """Markdown with the Hub's metadata on top. It tells readers to load `address`, if given."""
    about = config.about
    sections = {
        "Use": _use(config, address),
        "Scores": _scores(config),
        "Speed": _speed(config.speed),
        "Method": _plain(about.method),
        "Model": _facts(config),
        "Training data": _plain(about.data),
        "Limits": _plain(about.limits),
        "Credits": _plain(about.credits),
        "Recipe": _recipe(config),
    }
    blocks = [
        _metadata(config),
        f"# {_plain(config.name)}",
        _plain(about.summary),
        *(f"## {title}\n\n{body}" for title, body in sections.items() if body),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose cells are plain text."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(_plain(cell).split()) for cell in line) + " |" for line in lines
    )


def _plain(text: str) -> str:
    """`text`, with nothing left that Markdown would take for a tag, a link, code or a cell."""
    return re.sub(r"([\\`|\[\]])", r"\\\1", html.escape(text.strip(), quote=False))


def _metadata(config: Config) -> str:
    """YAML in which every value is JSON, so that no text can break out of its place."""
    task = "music-transcription" if config.task == "notes" else "audio-classification"
    lines = [
        "library_name: amtzoo",
        f"license: {json.dumps(config.about.license)}",
        f"tags: {json.dumps(['audio', task, *['onnx'] * ('model.onnx' in config.files)])}",
    ]
    if config.scores:
        lines += ["model-index:", f"- name: {json.dumps(config.name)}", "  results:"]
    for dataset, row in config.scores.items():
        lines += [
            f"  - task: {json.dumps({'type': task})}",
            f"    dataset: {json.dumps({'type': dataset, 'name': dataset, 'split': 'validation'})}",
            "    metrics:",
            *(f"    - {json.dumps({'type': name, 'value': float(row[name])})}" for name in row),
        ]
    return "\n".join(["---", *lines, "---"])


def _use(config: Config, address: str | None) -> str:
    hint = "" if address else "  # or the path of this folder"
    call = {
        "notes": 'model.transcribe("take.m4a").save("take.mid")',
        "instrument": 'print(model.identify("take.m4a")[0].name)',
    }
    return (
        "```python\nimport amtzoo\n\n"
        f"model = amtzoo.load({json.dumps(address or config.name)}){hint}\n"
        f"{call[config.task]}\n```"
    )


def _scores(config: Config) -> str:
    if not config.scores:
        return ""
    evaluators = list(dict.fromkeys(name for row in config.scores.values() for name in row))
    rows = (
        [dataset, *(f"{row[name]:.1f}" if name in row else "" for name in evaluators)]
        for dataset, row in config.scores.items()
    )
    if config.task == "instrument":
        return (
            "Recordings of one instrument that were named rightly, in percent, from this folder's "
            "graph. They were not fitted to, but they did guide the choice of settings.\n\n"
            + markdown_table(["data", *evaluators], rows)
        )
    source = "graph" if "model.onnx" in config.files else "weights"
    return (
        "Mean F1 over pieces in percent (an error is in percent of its full scale), from this "
        f"folder's {source}. These recordings gave no gradient, but they did choose the "
        "thresholds.\n\n" + markdown_table(["data", *evaluators], rows)
    )


def _speed(speed: Mapping[str, float]) -> str:
    rivals = {"real_time": "real time", "basic_pitch": "basic-pitch"}
    ratios = [
        f"{speed[key]:,.{0 if speed[key] >= 100 else 1}f} times as fast as {rival}"
        for key, rival in rivals.items()
        if key in speed
    ]
    method = "docs/benchmarks.md in the amtzoo repository gives the method and the machine"
    return f"On a CPU, {', and '.join(ratios)}. The page {method}." if ratios else ""


def _recipe(config: Config) -> str:
    if not (config.training and config.training.recipe):
        return ""
    parts = {
        "frontend": config.frontend,
        "transcriber": config.transcriber,
        "trainer": config.training.trainer,
    }
    tables = {key: {"name": part.name, **part.settings} for key, part in parts.items() if part}
    toml = "\n".join(_toml_table(tables | config.training.recipe)).strip()
    return f'Each "..." stands for a local path.\n\n```toml\n{toml}\n```'


def _toml_table(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Lines of TOML, without the keys that are empty."""
    below: list[str] = []
    for key, value in table.items():
        name = key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key)
        if isinstance(value, dict) and value:
            below += ["", f"[{prefix}{name}]", *_toml_table(value, f"{prefix}{name}.")]
        elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
            for each in value:
                below += ["", f"[[{prefix}{name}]]", *_toml_table(each, f"{prefix}{name}.")]
        elif value not in (None, {}):
            yield f"{name} = {json.dumps(value)}"
    yield from below


def _facts(config: Config) -> str:
    has_graph = "model.onnx" in config.files
    audio = f"{config.sample_rate} Hz, hop {config.hop}"
    facts = {
        "instruments": config.about.instruments,
        "transcriber": _component(config.transcriber),
        "frontend": _component(config.frontend) if config.frontend else "",
        "parameters": f"{config.parameters:,}",
        "graph": f"{config.precision}, {audio}" if has_graph else "",
        "audio": "" if has_graph else audio,
        "thresholds": ", ".join(f"{name} {value}" for name, value in config.thresholds.items()),
        "licence of the weights": config.about.license,
    }
    if run := config.training:
        facts["trainer"] = _component(run.trainer)
        facts["training"] = (
            f"{run.steps:,} steps, {run.audio_hours:,.1f} hours of audio, "
            f"{run.minutes:.1f} minutes on {run.device}"
        )
    return markdown_table(["", ""], (fact for fact in facts.items() if fact[1]))


def _component(component: Component) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in component.settings.items())
    return f"{component.name} ({settings})" if settings else component.name
