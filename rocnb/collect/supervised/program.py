"""Run a command to its end, show its output as it comes, and leave none of its processes."""

import contextlib
import errno
import functools
import marshal
import os
import pty
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from typing_extensions import Self

from rocnb.collect.supervised import supervisor
from rocnb.collect.supervised.output import Output
from rocnb.errors import OptionError, ProgramError
from rocnb.processes import process_name, unprofiled_environment
from rocnb.progress import Progress

_POLL_SECONDS = 0.02
# Each signal, and how long processes get to act on it.
_ENDINGS = ((signal.SIGINT, 3), (signal.SIGTERM, 3), (signal.SIGKILL, 10))


def check_command(command: Sequence[str]) -> None:
    if not command:
        raise OptionError("There is no command to run.", "Give one, as in `-- ./app args`.")
    if any("\0" in word for word in command):
        raise OptionError(
            "An argument holds a NUL character, which no program can take.", "Remove it."
        )
    if shutil.which(name := command[0]):
        return
    if not os.path.isfile(name):
        remedy = "Check its name and PATH; no shell reads the command."
        raise ProgramError(f"{name} was not found.", remedy)
    if os.access(name, os.X_OK):
        raise ProgramError(f"{name} is not on PATH.", f"Write ./{name}.")
    remedy = "Run chmod +x on it, or name its interpreter first."
    raise ProgramError(f"{name} is not executable.", remedy)


def did_not_start(command: Sequence[str], error: OSError) -> ProgramError:
    return ProgramError(
        f"{command[0]} did not start: {error.strerror}.", "If it is a script, check its first line."
    )


class Program:
    """With `relay`, its output goes through Python's streams; else it shares this terminal.

    Its processes and its `folder` do not outlive this process. Leave the `with` block only once
    the folder has been read.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        relay: bool,
        folder: Path | None = None,
        in_background: bool = False,
    ) -> None:
        self.status = self.elapsed_ns = 0
        self.left_running: list[str] = []
        self._output = Output()
        # A new session would take the terminal from it. On one, Ctrl-C reaches it directly.
        self._on_terminal = not relay and not in_background and os.isatty(0)
        self._channel, theirs = socket.socketpair()
        with contextlib.ExitStack() as closing:
            closing.enter_context(theirs)
            ends = []
            if relay:  # on a terminal, programs write each line at once
                ends += [self._output.add(pty.openpty(), sys.stdout)]
                ends += [self._output.add(os.pipe(), sys.stderr)]
            for end in ends:
                closing.callback(os.close, end)
            arguments = map(str, (supervisor.__file__, os.getpid(), theirs.fileno()))
            self._supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", *arguments],
                env=unprofiled_environment(),
                stdin=subprocess.DEVNULL if relay or in_background else None,
                stdout=ends[0] if ends else None,
                stderr=ends[1] if ends else None,
                pass_fds=[theirs.fileno()],
                start_new_session=not self._on_terminal,
            )
        words = list(map(os.fsencode, command))
        variables = {os.fsencode(name): os.fsencode(value) for name, value in environment.items()}
        request = words, variables, self._on_terminal, os.fsencode(folder or "")
        with contextlib.suppress(ConnectionError):
            self._channel.sendall(marshal.dumps(request))
        [self.pid] = self._answer() or [-errno.EINTR]
        if self.pid < 0:
            self._output.close()
            self.__exit__()
            raise did_not_start(command, OSError(-self.pid, os.strerror(-self.pid)))
        if in_background:
            self._output.close()
            threading.Thread(target=self._outlast, name="rocnb", daemon=True).start()

    @property
    def tail(self) -> str:
        """The end of its output."""
        return self._output.tail

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError), self._channel:
            self._channel.sendall(b".")
        self._supervisor.wait()

    def wait(self, timeout: float, interrupted: threading.Event, progress: Progress) -> None:
        """Processes that outlive a program that went well get `timeout` seconds to end."""
        try:
            while not self._has_ended(0) and not interrupted.is_set():
                self._output.pump(_POLL_SECONDS)
            deadline = time.monotonic() + (timeout if self.elapsed_ns and not self.status else 0)
            while (left := self._living()) and time.monotonic() < deadline:
                if interrupted.is_set():
                    break
                progress(f"Waiting for {len(left)} processes that the program left running")
                self._output.pump(_POLL_SECONDS)
            self.left_running = list(map(process_name, left))
        finally:
            try:
                self._end_all()
            finally:
                self._output.close()

    def failure(self, command: Sequence[str]) -> str | None:
        if self.status == 0:
            return None
        last = f" Its last output:\n{self.tail.strip()}\n" if self.tail.strip() else ""
        return f"{shlex.quote(command[0])} {self.ending}.{last}"

    @property
    def ending(self) -> str:
        if self.status < 0:
            return f"was killed by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"failed with exit status {self.status}"

    def _answer(self) -> list[int]:
        """The supervisor's next line. Empty if it has gone."""
        line = b""
        with contextlib.suppress(ConnectionError):
            while (byte := self._channel.recv(1)) not in (b"", b"\n"):
                line += byte
        return list(map(int, line.split()))

    def _has_ended(self, seconds: float) -> bool:
        waiting = select.poll()
        waiting.register(self._channel, select.POLLIN)
        if not self.elapsed_ns and waiting.poll(1000 * seconds):
            self.status, self.elapsed_ns = self._answer() or (-signal.SIGKILL, 1)
        return self.elapsed_ns > 0

    def _outlast(self) -> None:
        self._supervisor.wait()
        self._channel.close()

    def _living(self) -> list[int]:
        # A process that loses its parent during one search is found by the next.
        search = functools.partial(supervisor.descendants, self._supervisor.pid)
        return search() or search()

    def _end_all(self) -> None:
        for ending, seconds in _ENDINGS:
            already_sent = ending == signal.SIGINT and self._on_terminal
            for pid in () if already_sent else self._living():
                with contextlib.suppress(OSError):
                    os.kill(pid, ending)
            deadline = time.monotonic() + seconds
            while self._living() and time.monotonic() < deadline:
                self._output.pump(_POLL_SECONDS)
        self._has_ended(5)
        deadline = time.monotonic() + 1
        while self._output.pump(0) and time.monotonic() < deadline:
            pass
