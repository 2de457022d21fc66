import os
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import toy_run
from amtzoo import Transcription
from amtzoo.errors import TrainingError
from amtzoo.training import loop
from amtzoo.training.checkpoint import Checkpoint
from sounds import SCALE, tones, write_audio


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_audio(folder / "scale.wav", tones(SCALE))
    Transcription(SCALE).save(folder / "scale.tsv")
    return folder


def train(data, output, **schedule):
    toy_run.run(*toy_run.prepare(data, output, **schedule), output)
    return Checkpoint.read(output)


def start(*arguments, **environment):
    command = [sys.executable, toy_run.__file__, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1", **environment})


def logged_steps(output, tag):
    events = EventAccumulator(str(output / "training" / "tensorboard")).Reload()
    return [event.step for event in events.Scalars(tag)]


@pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")
def test_two_machines_resume_together_on_different_data_and_one_writes(data, tmp_path):
    first, second = outputs = tmp_path / "first", tmp_path / "second"
    train(data, first, steps=2)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    world = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    world |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "1", "LOCAL_RANK": "0"}
    processes = [start(data, out, 5, RANK=str(rank), **world) for rank, out in enumerate(outputs)]
    try:
        assert [process.wait(180) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()

    ours, theirs = (torch.load(f"{output}.pt") for output in outputs)
    assert len(ours["heard"]) == len(theirs["heard"]) == 3
    assert not any(map(torch.equal, ours["heard"], theirs["heard"]))
    state = Checkpoint.read(first)
    torch.testing.assert_close(theirs["weights"], state.trainer, rtol=0, atol=0)
    assert (state.step, state.device[:3]) == (5, "2 x")
    assert not second.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_run_killed_while_writing_resumes_as_if_nothing_had_happened(data, tmp_path):
    killed = tmp_path / "killed"
    assert start(data, killed, 5, 3).wait(180) == -signal.SIGKILL
    assert Checkpoint.read(killed).step == 2
    (events,) = killed.rglob("events.*")
    events.rename(events.with_name("events.out.tfevents.0"))  # Names tell only whole seconds.

    resumed, unbroken = train(data, killed, steps=5), train(data, tmp_path / "unbroken", steps=5)
    torch.testing.assert_close(resumed.trainer, unbroken.trainer, rtol=0, atol=1e-5)
    assert list(killed.rglob("*.pt")) == [Checkpoint.path_in(killed)]
    assert logged_steps(killed, "loss/onset") == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("poison", "message"),
    [
        (lambda loss: loss * torch.nan, "the onset loss is not finite by step 3"),
        (lambda loss: (loss - loss.detach()).sqrt(), r"system\..* is not finite by step 3"),
    ],
    ids=["loss", "gradient"],
)
def test_what_is_not_finite_stops_the_run_and_spares_the_checkpoint(
    data, tmp_path, poison, message
):
    train(data, tmp_path, steps=2)
    whole = Checkpoint.path_in(tmp_path).read_bytes()
    trainer, state = toy_run.prepare(data, tmp_path, steps=5)
    trainer.register_forward_hook(lambda _, __, terms: {"onset": poison(terms["onset"])})
    with pytest.raises(TrainingError, match=message):
        toy_run.run(trainer, state, tmp_path)
    assert Checkpoint.path_in(tmp_path).read_bytes() == whole
    assert train(data, tmp_path, steps=3).step == 3


def test_scores_reach_tensorboard_and_take_no_time_from_training(data, tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(loop, "time", clock)

    def tick(*_):
        clock.now += 10

    def validate():
        clock.now += 1000
        return {"note F1/data": 50.0}

    trainer, state = toy_run.prepare(data, tmp_path, minutes=1, validation_minutes=0.25)
    trainer.register_forward_hook(tick)
    toy_run.run(trainer, state, tmp_path, validate)
    assert state.step == 6
    assert logged_steps(tmp_path, "note F1/data") == [2, 4]


def test_a_loss_term_may_be_absent_from_some_steps(data, tmp_path):
    trainer, state = toy_run.prepare(data, tmp_path, steps=2, checkpoint_minutes=60)
    trainer.register_forward_hook(lambda _, __, terms: {f"term{state.step}": terms["onset"]})
    toy_run.run(trainer, state, tmp_path)
    assert logged_steps(tmp_path, "loss/term0") == logged_steps(tmp_path, "loss/term1") == [2]


@pytest.mark.parametrize("keep", [0, 1, 5000])
def test_a_damaged_checkpoint_is_named(data, tmp_path, keep):
    train(data, tmp_path, steps=1)
    path = Checkpoint.path_in(tmp_path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(TrainingError, match=r"checkpoint\.pt is not a whole checkpoint"):
        Checkpoint.read(tmp_path)
