"""Run a command to its end, show its output as it comes, and leave none of its processes."""

import codecs
import contextlib
import os
import pty
import selectors
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
import tty
from collections.abc import Mapping, Sequence
from typing import TextIO

import psutil

from rocnb.errors import OptionError, ProgramError
from rocnb.progress import Progress

_TAIL_CHARACTERS = 2000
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
    """With `relay`, its output goes through Python's streams; else it shares this terminal."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], relay: bool) -> None:
        self.tail = ""
        self._outputs = selectors.DefaultSelector()
        self._family: set[psutil.Process] = set()
        # A new session would take the terminal from it. On one, Ctrl-C reaches it directly.
        self._on_terminal = not relay and os.isatty(0)
        with contextlib.ExitStack() as theirs:
            # On a terminal, programs write each line at once.
            output = self._relay(theirs, pty.openpty(), sys.stdout) if relay else None
            errors = self._relay(theirs, os.pipe(), sys.stderr) if relay else None
            try:
                self.started_ns = time.perf_counter_ns()
                self._process = subprocess.Popen(
                    command,
                    env=environment,
                    stdin=subprocess.DEVNULL if relay else None,
                    stdout=output,
                    stderr=errors,
                    start_new_session=not self._on_terminal,
                )
            except OSError as error:
                self._close()
                raise did_not_start(command, error) from None
        self.pid = self._process.pid
        self.status = self.elapsed_ns = self.left_running = 0

    def wait(self, timeout: float, interrupted: threading.Event, progress: Progress) -> None:
        """Processes that outlive a program that went well get `timeout` seconds to end."""
        try:
            self._wait_for_exit(interrupted)
            deadline = time.monotonic() + (timeout if self._process.returncode == 0 else 0)
            while (left := self._living()) and time.monotonic() < deadline:
                if interrupted.is_set():
                    break
                progress(f"Waiting for {len(left)} processes that the program left running")
                self._pump(_POLL_SECONDS)
            self.left_running = len(left)
        finally:
            self._end_all()
            self._close()
            self.status = self._process.returncode

    def failure(self, command: Sequence[str]) -> str | None:
        if self.status == 0:
            return None
        ending = (
            f"was killed by signal {-self.status} ({signal.strsignal(-self.status)})"
            if self.status < 0
            else f"failed with exit status {self.status}"
        )
        last = f" Its last output:\n{self.tail.strip()}\n" if self.tail.strip() else ""
        return f"{shlex.quote(command[0])} {ending}.{last}"

    def _wait_for_exit(self, interrupted: threading.Event) -> None:
        def note_exit() -> None:
            self._process.wait()
            self.elapsed_ns = time.perf_counter_ns() - self.started_ns

        waiter = threading.Thread(target=note_exit, name="rocnb", daemon=True)
        waiter.start()
        next_look = 0.0
        while waiter.is_alive() and not interrupted.is_set():
            self._pump(_POLL_SECONDS)
            if time.monotonic() > next_look:
                # Children in sessions of their own, as torchrun's are, can be found only now.
                self._living()
                next_look = time.monotonic() + 1

    def _living(self) -> list[psutil.Process]:
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getsid(pid) == self.pid:
                    self._family.add(psutil.Process(pid))
        if self._process.returncode is None:
            with contextlib.suppress(psutil.Error):
                self._family.update(psutil.Process(self.pid).children(recursive=True))
        self._family = set(filter(_is_running, self._family))
        return list(self._family)

    def _end_all(self) -> None:
        for ending, seconds in _ENDINGS:
            already_sent = ending == signal.SIGINT and self._on_terminal
            for process in () if already_sent else self._living():
                with contextlib.suppress(psutil.Error):
                    process.send_signal(ending)
            deadline = time.monotonic() + seconds
            while self._living() and time.monotonic() < deadline:
                self._pump(_POLL_SECONDS)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        deadline = time.monotonic() + 1
        while self._pump(0) and time.monotonic() < deadline:
            pass

    def _relay(self, theirs: contextlib.ExitStack, ends: tuple[int, int], to: TextIO) -> int:
        reading, writing = ends
        theirs.callback(os.close, writing)
        if os.isatty(writing):
            tty.setraw(writing)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._outputs.register(reading, selectors.EVENT_READ, (to, decoder))
        return writing

    def _pump(self, seconds: float) -> bool:
        ready = self._outputs.select(seconds)
        for key, _ in ready:
            to, decoder = key.data
            try:
                data = os.read(key.fd, 1 << 16)
            except OSError:  # how a terminal says that its last writer has gone
                data = b""
            text = decoder.decode(data, not data)
            self.tail = (self.tail + text)[-_TAIL_CHARACTERS:]
            print(text, end="", file=to, flush=True)
            if not data:
                os.close(self._outputs.unregister(key.fd).fd)
        return bool(ready)

    def _close(self) -> None:
        for key in self._outputs.get_map().values():
            os.close(key.fd)
        self._outputs.close()


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
