"""The page in headless Chromium on localhost: `npm install` here, then `pytest examples/web`."""

import json
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import amtzoo
from agreement import DEMO, HEADS, assert_agree, graph_models, random_rolls
from amtzoo import Note, Pedal, Transcription
from amtzoo.audio import read_audio
from sounds import SCALE, tones, write_audio

HERE = Path(__file__).parent
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def site():
    subprocess.run(["node", HERE / "build.js"], check=True)
    handler = partial(SimpleHTTPRequestHandler, directory=HERE / "dist")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    only_localhost = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=chromium, args=[only_localhost])


@pytest.fixture
def page(browser, site):
    """Whatever a test does, the page throws nothing and sends nothing."""
    page, requests, errors = browser.new_page(), [], []
    page.context.on("request", lambda request: requests.append(request))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(site)
    yield page
    files = (HERE / "dist").rglob("*")
    own = {site, *(site + file.relative_to(HERE / "dist").as_posix() for file in files)}
    assert {(each.method, each.url) for each in requests} <= {("GET", url) for url in own}
    assert not errors
    page.close()


def drop(page, path):
    files = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.fromHex(bytes)], name));
            return transfer;
        }""",
        [path.name, path.read_bytes().hex()],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": files})


def saved(page, tmp_path):
    page.wait_for_selector("body:not([data-state=working])", timeout=120_000)
    assert page.get_attribute("body", "data-state") == "ready", page.inner_text("#status")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    return Transcription.read(path)


@pytest.mark.parametrize("folder", graph_models(), ids=lambda folder: folder.name)
def test_the_saved_midi_holds_the_librarys_notes(page, tmp_path, folder):
    page.route("**/model.onnx", lambda route: route.fulfill(body=folder.read("model.onnx")))
    page.click("#demo")
    assert_agree(saved(page, tmp_path), amtzoo.load(folder.path).transcribe(DEMO))


@pytest.mark.parametrize(("name", "right"), [("take.mp3", 0.5), ("opposed.wav", -1)])
def test_a_dropped_stereo_file_of_several_windows(page, tmp_path, name, right):
    audio = np.tile(read_audio(DEMO, 44100), 3)
    take = write_audio(tmp_path / name, np.stack([audio, right * audio], 1), 44100)
    drop(page, take)
    assert_agree(saved(page, tmp_path), amtzoo.transcribe(take))
    assert take.with_suffix(".mid").exists()


@pytest.mark.parametrize("heads", HEADS, ids="+".join)
def test_the_decoder_follows_every_rule(page, heads):
    rolls, thresholds, expected = random_rolls(heads)
    rolls = {name: {"keys": x.shape[1], "values": x.ravel().tolist()} for name, x in rolls.items()}
    found = page.evaluate(
        "async (given) => (await import('./decoding.js')).decode(...JSON.parse(given))",
        json.dumps([rolls, {"sample_rate": 32, "hop": 1, "thresholds": thresholds}, 1e9]),
    )
    notes, pedals = [Note(**x) for x in found["notes"]], [Pedal(**x) for x in found["pedals"]]
    for table in (Transcription.note_table, Transcription.pedal_table):
        a, b = (
            sorted(table(x).tolist(), key=lambda row: (row[2:3], row[0]))
            for x in (Transcription(notes, pedals), expected)
        )
        np.testing.assert_allclose(a, b, atol=1e-3)


def test_the_notes_are_drawn_and_heard(page, tmp_path):
    page.add_init_script(
        """const connect = AudioNode.prototype.connect;
        AudioNode.prototype.connect = function (target) {
            if (target instanceof AudioDestinationNode) {
                connect.call(this, (window.ear ??= new AnalyserNode(this.context)));
            }
            return connect.call(this, target);
        };"""
    )
    page.reload()
    blank = page.evaluate("roll.toDataURL()")
    page.set_input_files("#file", write_audio(tmp_path / "a.wav", tones([Note(0.2, 4, 69, 100)])))
    saved(page, tmp_path)
    assert page.evaluate("roll.toDataURL()") != blank
    page.fill("#balance", "1")
    page.click("#play")
    page.wait_for_function(
        """() => {
            const levels = new Float32Array(ear.frequencyBinCount);
            ear.getFloatFrequencyData(levels);
            const loudest = Math.max(...levels);
            const hertz = (levels.indexOf(loudest) * ear.context.sampleRate) / ear.fftSize;
            return loudest > -60 && Math.abs(hertz - 440) < 25;
        }"""
    )
    expect(page.locator("#time")).to_have_text("0:04 / 0:04")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")


def test_a_bad_file_is_named_and_loses_nothing(page, tmp_path):
    drop(page, write_audio(tmp_path / "scale.wav", tones(SCALE)))
    saved(page, tmp_path)
    (bad := tmp_path / "<img src=x>.wav").write_text("not audio")
    drop(page, bad)
    expect(page.locator("#status")).to_contain_text("<img src=x>.wav: This browser cannot read")
    expect(page.locator("#save")).to_be_enabled()


def test_silence_gives_no_notes(page, tmp_path):
    drop(page, write_audio(tmp_path / "silence.wav", np.zeros(8000)))
    assert not saved(page, tmp_path).notes
