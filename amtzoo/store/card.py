"""A model's card, generated from its config."""

import html
import json
import re
from collections.abc import Iterable, Sequence

from amtzoo.store.config import Component, Config


def render_card(config: Config) -> str:
    """Markdown with the Hub's metadata on top."""
    about = config.about
    sections = {
        "Use": _use(config),
        "Scores": _scores(config),
        "Method": _plain(about.method),
        "Model": _facts(config),
        "Training data": _plain(about.data),
        "Limits": _plain(about.limits),
    }
    blocks = [
        f"---\nlibrary_name: amtzoo\nlicense: {json.dumps(about.license)}\n"
        "tags: [music-transcription, onnx]\n---",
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


def _use(config: Config) -> str:
    return (
        "```python\nimport amtzoo\n\n"
        f"model = amtzoo.load({json.dumps(config.name)})  # or the path of this folder\n"
        'model.transcribe("take.m4a").save("take.mid")\n```'
    )


def _scores(config: Config) -> str:
    if not config.scores:
        return ""
    evaluators = list(dict.fromkeys(name for row in config.scores.values() for name in row))
    rows = (
        [dataset, *(f"{row[name]:.1f}" if name in row else "" for name in evaluators)]
        for dataset, row in config.scores.items()
    )
    return (
        "Mean F1 over pieces in percent (an error is in percent of its full scale), from this "
        "folder's graph. These recordings gave no gradient, but they did choose the thresholds.\n\n"
        + markdown_table(["data", *evaluators], rows)
    )


def _facts(config: Config) -> str:
    facts = {
        "instruments": config.about.instruments,
        "transcriber": _component(config.transcriber),
        "frontend": _component(config.frontend),
        "parameters": f"{config.parameters:,}",
        "graph": f"{config.precision}, {config.sample_rate} Hz, hop {config.hop}",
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
