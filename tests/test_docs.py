"""Every example in the manual runs as printed, page by page and in order."""

import re
import shutil

import pytest
from msgspec.structs import replace

from amtzoo.training import rendering, runs
from amtzoo.training.recipe import Rendered, Schedule
from manual import FENCED, OUTPUT, ROOT, Reader, commands, furnish

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCKS = {page: FENCED.findall(page.read_text("utf-8")) for page in PAGES}
TUTORIAL = ROOT / "docs/plugins.md"  # tests/plugins/example follows it.

UNRUNNABLE = {
    r"^(apt|pip|npm) |^cd examples/web$": "it installs packages, or is for npm",
    r"^scripts/(demo|check)\b": "it has pip set up an environment",
    r"^pytest ": "it runs tests, with peers or a browser",
    r"^hf auth login$": "it asks for a token; the test's Hub has one",
    r"^tensorboard ": "it serves until it is stopped",
    r"^torchrun ": "it needs GPUs",
    r"^arecord ": "it needs a microphone",
    r" --scheduler ": "it needs a cluster",
    r" (basic-pitch|transkun)\b": "it needs a peer",
    r"^amtzoo import | --model kong$": "it needs other people's checkpoints",
    r"^amtzoo .* MAESTRO ": "it needs a public dataset",
    r"^python -m \w+\.(experiment|scoring) ": "it needs the material of docs/data.md",
    r"^python scripts/": "it measures for minutes, or writes to the clone",
}
"""Why a command is not run. If it is ours, it is still parsed, and its names are looked up."""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    furnish(folder := tmp_path_factory.mktemp("reader"))
    return folder


@pytest.fixture
def small_budgets(monkeypatch):
    """A run takes one step on one short clip, and a sampler has only an invented instrument."""
    train, render = runs.train, rendering.render_pieces

    def small(data):
        rendered = [Rendered(synthesised=1) for _ in data.rendered]
        return replace(data, rendered=rendered, seconds=1, batch=1, unlabelled_batch=1)

    def train_briefly(recipe, *arguments):
        schedule = Schedule(steps=1, precision="float32")
        return train(replace(recipe, data=small(recipe.data), schedule=schedule), *arguments)

    def render_one(data, rate, pieces, seconds, seed):
        return render(small(data), rate, 1, 2, seed)

    monkeypatch.setattr(runs, "train", train_briefly)
    monkeypatch.setattr(runs, "CALIBRATION_CLIPS", 1)
    monkeypatch.setattr(runs, "export_graph", lambda _: None)  # The trial one, before training.
    monkeypatch.setattr(rendering, "render_pieces", render_one)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCKS[page] and page != TUTORIAL], ids=lambda p: p.name
)
def test_the_examples_run_as_printed(
    page, furnished, small_budgets, hub, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(furnished, tmp_path / "reader", symlinks=True))
    reader = Reader(cli, UNRUNNABLE)
    for language, block in BLOCKS[page]:
        if language not in OUTPUT:
            getattr(reader, language)(block)


def test_every_excuse_is_needed():
    shell = (block for blocks in BLOCKS.values() for language, block in blocks if language == "sh")
    typed = "\n".join(command for block in shell for command in commands(block))
    assert [pattern for pattern in UNRUNNABLE if not re.search(pattern, typed, re.M)] == []


@each_page
def test_every_block_is_fenced_and_names_its_language(page):
    assert {language for language, _ in BLOCKS[page]} <= {"sh", "python", "toml", *OUTPUT}
    prose = FENCED.sub("", page.read_text("utf-8"))
    assert re.findall(r"\n\n(?: {4}|\t).*|.*```.*", prose) == []


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
