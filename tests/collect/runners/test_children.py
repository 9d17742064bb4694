"""A profile of this process also records the processes that it starts."""

import multiprocessing
import os
import signal
import subprocess
import sys

import pytest
from support.backends import SIMULATED
from support.gpu import MILLISECOND, launched
from support.native import app

import rocnb

pytestmark = pytest.mark.device(only=(*SIMULATED, "amd"))


class Server:
    """A child that launches each kernel that it is sent, and then answers."""

    def __init__(self, gpu):
        self.process = subprocess.Popen(
            app(gpu, "serve"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __call__(self, step):
        print(step, file=self.process.stdin, flush=True)
        self.process.stdout.readline()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
        assert self.process.returncode == 0


def test_children_are_recorded_with_their_samples_and_the_environment_is_restored(gpu):
    first, second = app(gpu, f"groups={20 * MILLISECOND} R1{{B}}"), app(gpu, "C")
    copied, start = dict(os.environ), subprocess.Popen.__init__
    with rocnb.profile(block=21) as p:
        gpu.launch("A")
        subprocess.run(["sh", "-c", '"$@"', "sh", *first], check=True)
        subprocess.run(second, env=copied, check=True)
    assert (launched(p), len(p.processes)) == ("ABC", 3)
    assert p.regions[["name", "launches"]].to_numpy().tolist() == [["R1", 1]]
    assert "B" in set(p.lines["kernel"])
    assert (dict(os.environ), subprocess.Popen.__init__) == (copied, start)


def test_a_child_that_lives_on_records_only_during_profiles(gpu):
    app(gpu, "")
    with rocnb.profile() as first:
        server = Server(gpu)
        server("A")
    with server:
        server("B")
        with rocnb.profile() as second:
            server("C")
    assert (launched(first), launched(second)) == ("A", "C")
    assert first.completeness.notes + second.completeness.notes == ()


@pytest.mark.device(only=("sim", "amd"))
def test_an_earlier_child_is_named(gpu):
    with Server(gpu) as server:
        server("A")
        with rocnb.profile() as p:
            server("B")
    assert f"app ({server.process.pid}). Call rocnb.follow_children()" in p.completeness.notes[0]


@pytest.mark.device(only=(*SIMULATED, "amd"), fresh=True)
def test_earlier_children_are_recorded_after_one_call_also_forked_ones(gpu):
    def work(pipe):
        while kernel := pipe.recv():
            gpu.launch(kernel)
            pipe.send(None)

    rocnb.follow_children()
    ours, theirs = multiprocessing.Pipe()
    forked = multiprocessing.get_context("fork").Process(target=work, args=[theirs])
    forked.start()
    ours.send("A"), ours.recv()
    with Server(gpu) as server:
        server("A")
        with rocnb.profile() as p:
            server("B")
            ours.send("C"), ours.recv()
            ours.send(None), forked.join()
    assert (launched(p), p.completeness.notes) == ("BC", ())


def test_a_child_that_is_killed_keeps_its_launches_and_spares_the_others(gpu):
    commands = app(gpu, f"A sync signal={int(signal.SIGKILL)}"), app(gpu, "B")
    with rocnb.profile() as p:
        [subprocess.run(command) for command in commands]
    assert launched(p) == "AB"


@pytest.mark.device(only=("sim",))
@pytest.mark.slow
def test_a_child_may_make_a_profile_of_its_own(gpu):
    code = (
        "import rocnb, support.gpu\n"
        "with rocnb.profile() as p: support.gpu.Gpu().launch('A')\n"
        "assert len(p.dispatches) == 1"
    )
    with rocnb.profile() as p:
        subprocess.run([sys.executable, "-c", code], check=True)
    assert any("in a profile of their own" in note for note in p.completeness.notes)
