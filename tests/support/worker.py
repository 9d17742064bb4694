"""Runs test functions in processes that have a device. Tests with equal setups share one."""

import ast
import faulthandler
import inspect
import multiprocessing.connection
import socket
import subprocess
import sys
import traceback
from pathlib import Path

import pytest
from _pytest.assertion.rewrite import rewrite_asserts


class _Worker:
    def __init__(self, backend):
        ours, theirs = socket.socketpair()
        self.output = backend.folder / "output.txt"
        with self.output.open("w") as output, theirs:
            self.process = subprocess.Popen(
                [sys.executable, __file__, str(theirs.fileno())],
                env=backend.environment,
                pass_fds=[theirs.fileno()],
                stdout=output,
                stderr=output,
                cwd=backend.folder,
            )
        self.connection = multiprocessing.connection.Connection(ours.detach())
        self.connection.send(backend)

    def close(self):
        """Every worker must also end by itself, cleanly and in silence."""
        self.connection.close()
        try:
            status = self.process.wait(60)
        finally:
            self.process.kill()
        said = self.output.read_text()
        assert (status, said) == (0, ""), f"The worker ended with status {status}. {said}"


class Workers:
    def __init__(self):
        self._shared = {}

    def run(self, backend, item):
        key = backend.name, backend.setup
        worker = self._shared.pop(key, None) or _Worker(backend)
        # An idle one on nullgpu still polls, so only the most recent stay.
        for idle in list(self._shared)[:-1]:
            self._shared.pop(idle).close()
        names = inspect.signature(item.function).parameters
        arguments = {name: item.funcargs[name] for name in names if name != "gpu"}
        try:
            worker.connection.send((str(item.path), item.originalname, arguments))
            outcome, report = worker.connection.recv()
        except EOFError:
            outcome, report = "fail", f"The process ended with status {worker.process.wait()}."
        except BaseException:
            worker.process.kill()
            raise
        if outcome == "fail":
            worker.process.kill()
            worker.process.wait()
            pytest.fail(report + worker.output.read_text(), pytrace=False)
        if backend.setup.fresh:
            worker.close()
        else:
            self._shared[key] = worker
        if outcome == "skip":
            pytest.skip(report)

    def close(self):
        for worker in self._shared.values():
            worker.close()


def _load(path):
    source = Path(path).read_bytes()
    tree = ast.parse(source, path)
    rewrite_asserts(tree, source, path)
    module = {"__name__": Path(path).stem, "__file__": path}
    exec(compile(tree, path, "exec"), module)
    return module


def _serve(connection):
    from support.gpu import open_gpu

    gpu = open_gpu(connection.recv())
    while True:
        try:
            path, name, arguments = connection.recv()
        except EOFError:
            return
        try:
            _load(path)[name](gpu=gpu, **arguments)
            connection.send(("pass", ""))
        except pytest.skip.Exception as skipped:
            connection.send(("skip", skipped.msg))
        except (Exception, pytest.fail.Exception):
            connection.send(("fail", traceback.format_exc()))


if __name__ == "__main__":
    sys.path.pop(0)
    faulthandler.enable()
    _serve(multiprocessing.connection.Connection(int(sys.argv[1])))
