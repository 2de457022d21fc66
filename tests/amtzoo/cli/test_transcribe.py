import json
import subprocess
import sys

import pytest

from amtzoo import Options, Transcription
from sounds import SCALE, tones, write_audio


def test_a_pipe_prints_notes_while_it_is_still_open(model, tmp_path):
    path = write_audio(tmp_path / "a.wav", tones(SCALE))
    content = path.read_bytes()
    command = [sys.executable, "-m", "amtzoo", "transcribe", "-", "--starts"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(content[:-20000])
        process.stdin.flush()
        first = process.stdout.readline()
        process.stdin.write(content[-20000:])
        process.stdin.close()
        events = [json.loads(line) for line in (first, *process.stdout)]
    assert process.returncode == 0
    assert (events[0]["event"], events[0]["pitch"]) == ("start", 60)
    spans = [(e["onset"], e["offset"]) for e in events if e["event"] == "note"]
    assert spans == [(note.onset, note.offset) for note in model.transcribe(path).notes]


def test_the_options_are_those_of_the_library(cli, model, tmp_path):
    path = write_audio(tmp_path / "a.wav", tones(SCALE))
    values = {"lowest": 64, "highest": 70, "shortest": 0.1, "sensitivity": 0.6}
    values |= {"start": 0.7, "end": 3.1, "tuning": 434}
    flags = [f"--{name}={value}" for name, value in values.items()]
    assert cli("transcribe", path, "-f", "json", "--one-voice", "--bends", *flags).returncode == 0
    expected = model.transcribe(path, options=Options(**values, one_voice=True, bends=True))
    assert len(expected.notes) == 4
    assert Transcription.read(tmp_path / "a.json") == expected


def test_a_resumed_run_sums_up_at_the_end(cli, tmp_path):
    for name in ("a.wav", "b/c.wav"):
        write_audio(tmp_path / name, tones(SCALE[:1]))
    (tmp_path / "a.mid").write_text("from before")
    (tmp_path / "bad.wav").write_text("not audio")
    result = cli("transcribe", tmp_path, "--resume")
    assert result.returncode == 1
    failure, summary = result.stderr.splitlines()
    assert "bad.wav" in failure
    assert summary == "amtzoo: 1 written, 1 kept from before, 1 failed"
    assert (tmp_path / "a.mid").read_text() == "from before"


@pytest.mark.parametrize(
    "arguments",
    [
        ["-", "a.wav"],
        ["-", "-f", "tsv"],
        ["a.wav", "--resume", "--overwrite"],
        ["a.wav", "--end=0"],
        ["a.wav", "--starts"],
        ["a.wav", "-o", "a.mid"],
        ["a.wav", "-o", __file__],
    ],
)
def test_options_that_contradict_each_other_get_one_line(cli, arguments):
    result = cli("transcribe", *arguments)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot read" not in result.stderr
