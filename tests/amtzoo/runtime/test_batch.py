import os
import signal
import socket
import sys

import pytest

from amtzoo import AmtzooError, Batch, Transcription
from amtzoo.formats import WRITERS
from sounds import SCALE, assert_same_notes, tones, write_audio

NAMES = ["a.wav", "b/c.flac", "b/d/e.wav"]


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for count, name in enumerate(NAMES, 1):
        write_audio(tmp_path / "in" / name, tones(SCALE[:count]))
    return tmp_path / "in"


def tree(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def test_a_folder_gives_the_same_tree(archive):
    jobs = Batch(output_dir="out", format="tsv", threads=2).run("in")
    assert tree(archive.with_name("out")) == ["a.tsv", "b/c.tsv", "b/d/e.tsv"]
    for count, job in enumerate(jobs, 1):
        assert job.notes == count
        assert_same_notes(Transcription.read(job.target).notes, SCALE[:count])


def test_several_folders_keep_their_names(archive):
    write_audio(archive.with_name("more") / "a.wav", [0.0])
    Batch(output_dir="out").run("in/b", "more", "in/a.wav")
    assert tree(archive.with_name("out")) == ["a.mid", "b/c.mid", "b/d/e.mid", "more/a.mid"]


def test_a_recording_named_twice_is_done_once(archive):
    assert [job.notes for job in Batch().run("in/a.wav", archive)] == [1, 2, 3]


def test_a_stopped_run_resumes(archive):
    def interrupt(job):
        raise KeyboardInterrupt

    for number in range(6):
        write_audio(archive / f"z{number}.wav", tones(SCALE[:1]))
    with pytest.raises(KeyboardInterrupt):
        Batch(output_dir="out", threads=1).run("in", report=interrupt)
    finished = tree(archive.with_name("out"))
    jobs = Batch(output_dir="out", existing="skip").run("in")
    assert [job.target.relative_to("out").as_posix() for job in jobs if job.skipped] == finished
    assert [len(Transcription.read(job.target).notes) for job in jobs] == [1, 2, 3] + 6 * [1]


def test_failures_are_named_and_stop_nothing(archive):
    (archive / "bad.mp3").write_text("not audio")
    archive.with_name("empty").mkdir()
    jobs = Batch().run("in", "empty", "missing.wav")
    assert [job.source.name for job in jobs if job.error] == ["bad.mp3", "empty", "missing.wav"]
    assert all(job.source.name in job.error for job in jobs if job.error)
    assert [job.notes for job in jobs if not job.error] == [1, 2, 3]


def test_a_fault_in_a_writer_stops_nothing(archive, monkeypatch):
    monkeypatch.setitem(WRITERS, "third", lambda result, file, options: result.notes[2])
    jobs = Batch(format="third").run("in")
    assert ["IndexError" in (job.error or "") for job in jobs] == [True, True, False]


def test_no_output_replaces_a_recording(archive):
    before = (archive / "a.wav").read_bytes()
    write_audio(archive / "a.flac", [0.0] * 99)
    jobs = Batch(format="wav", existing="replace").run("in/a.flac", "in/a.wav")
    assert all("would replace the recording" in job.error for job in jobs)
    assert (archive / "a.wav").read_bytes() == before


def test_earlier_outputs_are_not_taken_for_recordings(archive):
    write_audio(archive / "out" / "a.wav", [0.0])
    assert len(Batch(output_dir="in/out").run("in")) == len(NAMES)


def test_a_cluster_survives_a_lost_worker(archive, model):
    def lose_a_worker(job):
        if workers:
            os.kill(workers.pop(), signal.SIGTERM)

    distributed = pytest.importorskip("distributed")
    for number in range(12):
        write_audio(archive / f"z{number}.wav", tones(SCALE[:1]))
    (archive / "bad.wav").write_text("not audio")
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster:
        workers = [cluster.workers[0].pid]
        batch = Batch(output_dir="out", format="json", scheduler=cluster.scheduler_address)
        jobs = batch.run("in", report=lose_a_worker)
    assert not workers
    assert [job.source.name for job in jobs if job.error] == ["bad.wav"]
    for job in (job for job in jobs if not job.error):
        assert Transcription.read(job.target) == model.transcribe(job.source)


def test_a_scheduler_that_does_not_answer_is_named(archive):
    dask = pytest.importorskip("dask")
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": 0.1}):
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(AmtzooError, match="cannot reach the scheduler"):
            Batch(scheduler="tcp://{}:{}".format(*unused.getsockname())).run("in")


def test_a_cluster_needs_its_extra(archive, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(AmtzooError, match=r"\[cluster\]"):
        Batch(scheduler="unused").run("in")
