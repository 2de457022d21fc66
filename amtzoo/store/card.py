"""A model's card, generated from its config."""

import html
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from amtzoo.store.config import Component, Config, Training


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
        "Recipe": _recipes(config),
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


def score_table(config: Config, corner: str) -> tuple[list[str], list[list[str]]]:
    """A header of evaluators, and a row for each dataset."""
    evaluators = list(dict.fromkeys(name for row in config.scores.values() for name in row))
    rows = [
        [dataset, *(f"{row[name]:.1f}" if name in row else "" for name in evaluators)]
        for dataset, row in config.scores.items()
    ]
    return [corner, *evaluators], rows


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
    table = markdown_table(*score_table(config, "data"))
    if config.task == "instrument":
        return (
            "Recordings of one instrument that were named rightly, in percent, from this folder's "
            "graph. They were not fitted to, but they did guide the choice of settings.\n\n" + table
        )
    source = "graph" if "model.onnx" in config.files else "weights"
    return (
        "Mean F1 over pieces in percent (an error is in percent of its full scale), from this "
        f"folder's {source}. These recordings gave no gradient, but they did choose the "
        "thresholds.\n\n" + table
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


def _stages(config: Config) -> dict[str, Training]:
    """The runs by the words that tell them apart, of which a single one needs none."""
    runs = config.stages
    return {f", stage {n}" if runs[1:] else "": run for n, run in enumerate(runs, 1)}


def _recipes(config: Config) -> str:
    blocks = []
    for stage, run in _stages(config).items():
        if run.recipe:
            # An earlier stage may have had other settings for the parts that it did not pass on.
            parts = {"frontend": config.frontend, "transcriber": config.transcriber}
            parts = (parts if run is config.training else {}) | {"trainer": run.trainer}
            tables = {key: {"name": p.name, **p.settings} for key, p in parts.items() if p}
            toml = msgspec.toml.encode(_stated(tables | run.recipe)).decode()
            blocks += [f"Training{stage}:"] * bool(stage) + [f"```toml\n{toml}```"]
    return "\n\n".join(['Each "..." stands for a local path.', *blocks]) if blocks else ""


def _stated(value: Any) -> Any:
    """Without the keys that are empty, since TOML has no null."""
    if isinstance(value, dict):
        return {key: _stated(each) for key, each in value.items() if each not in (None, {}, [])}
    return list(map(_stated, value)) if isinstance(value, list) else value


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
    for stage, run in _stages(config).items():
        facts[f"trainer{stage}"] = _component(run.trainer)
        facts[f"training{stage}"] = (
            f"{run.steps:,} steps, {run.audio_hours:,.1f} hours of audio, "
            f"{run.minutes:.1f} minutes on {run.device}"
        )
    return markdown_table(["", ""], (fact for fact in facts.items() if fact[1]))


def _component(component: Component) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in component.settings.items())
    return f"{component.name} ({settings})" if settings else component.name
