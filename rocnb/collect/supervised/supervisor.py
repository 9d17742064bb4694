"""A program that starts the profiled one, and outlives the notebook. It runs with no packages.

It adopts the processes that the program orphans, so that daemons stay among its descendants. Once
its own parent has gone, however that happened, it ends them all and removes the scratch folder.
"""

import contextlib
import ctypes
import marshal
import os
import select
import signal
import sys
import time

_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.2
_ENDINGS = ((signal.SIGTERM, 3), (signal.SIGKILL, 10))


def descendants(pid: int) -> list[int]:
    """The living ones, parents first."""
    found, children_of = [pid], _listed_children
    if not os.path.exists("/proc/thread-self/children"):  # the kernel was built without
        table: dict[int, list[int]] = {}
        for one in map(int, filter(str.isdecimal, os.listdir("/proc"))):
            table.setdefault(int(_status(one)[1]), []).append(one)
        children_of = lambda pid: table.get(pid, [])  # noqa: E731
    for parent in found:
        found += children_of(parent)
    return [one for one in found[1:] if state_of(one) not in "ZX"]


def state_of(pid: int) -> str:
    """As ps shows it, and X for one that is gone."""
    return _status(pid)[0]


def _status(pid: int) -> list[str]:
    return _read(f"/proc/{pid}/stat").rpartition(b") ")[2].decode().split() or ["X", "0"]


def _listed_children(pid: int) -> list[int]:
    with contextlib.suppress(OSError):  # it has just ended
        lists = (
            _read(f"/proc/{pid}/task/{one}/children") for one in os.listdir(f"/proc/{pid}/task")
        )
        return list(map(int, b" ".join(lists).split()))
    return []


def _read(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


def main(parent: int, channel: int) -> None:
    """The request comes through the socket `channel`. Lines of numbers go back."""
    os.set_inheritable(channel, False)
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        # A handler, since the program would inherit "ignore".
        if number == signal.SIGCHLD or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    with open(channel, "rb", closefd=False) as request:
        command, environment, on_terminal, folder = marshal.load(request)

    def say(*numbers: int) -> None:
        with contextlib.suppress(OSError):
            os.write(channel, " ".join(map(str, numbers)).encode() + b"\n")

    group = os.getpgrp() if on_terminal else 0
    began, ignored_by_python = time.perf_counter_ns(), (signal.SIGPIPE, signal.SIGXFSZ)
    try:
        program = os.posix_spawnp(
            command[0], command, environment, setpgroup=group, setsigdef=ignored_by_python
        )
    except OSError as error:
        say(-(error.errno or 1))
        return
    if on_terminal:  # only the program stays there
        os.setsid()
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    say(program)
    # A forked child of the parent may hold the channel open.
    while os.getppid() == parent:
        if channel in (ready := select.select([channel, woken], [], [], _POLL_SECONDS)[0]):
            folder = "" if _is_dismissed(channel) else folder
            break
        if ready:
            os.read(woken, 4096)
        if (status := _reap().get(program)) is not None:
            say(os.waitstatus_to_exitcode(status), time.perf_counter_ns() - began)
        if not folder and state_of(program) == "X" and not descendants(os.getpid()):
            return
    _end_all()
    if folder:
        import shutil  # slow to import, and the program would wait for that

        shutil.rmtree(folder, ignore_errors=True)


def _is_dismissed(channel: int) -> bool:
    """A parent that lives says so, and removes the folder itself."""
    with contextlib.suppress(OSError):
        return bool(os.read(channel, 1))
    return False


def _reap() -> dict[int, int]:
    ended = {}
    with contextlib.suppress(ChildProcessError):
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            ended[found[0]] = found[1]
    return ended


def _end_all() -> None:
    for ending, seconds in _ENDINGS:
        deadline = time.monotonic() + seconds
        sent: set[int] = set()
        while (living := descendants(os.getpid())) and time.monotonic() < deadline:
            for pid in set(living) - sent:
                with contextlib.suppress(OSError):
                    os.kill(pid, ending)
            sent.update(living)
            time.sleep(0.02)
    _reap()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
