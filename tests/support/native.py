"""The C++ program of app.cpp, built for a device."""

import contextlib
import functools
import io
import subprocess
import tempfile
from pathlib import Path

from support.programs import steps

import rocnb
from rocnb.devices.arming import current_device


@functools.cache
def _folder():
    return Path(tempfile.mkdtemp(dir=Path.cwd()))


@functools.cache
def build(name, *flags):
    stack = current_device().stack
    libraries = [stack.library(name) for name in ("libamdhip64.so", "librocprofiler-sdk-roctx.so")]
    source, output = Path(__file__).with_name("app.cpp"), _folder() / name
    search = f"-Wl,-rpath,{libraries[0].parent},--no-as-needed"
    subprocess.run(
        ["c++", "-std=c++17", source, search, *flags, *libraries, "-o", output], check=True
    )
    return output


def app(gpu, program, executable=None):
    """The command that takes these steps."""
    code_object = _folder() / "kernels.co"
    if not code_object.exists():
        code_object.write_bytes(gpu.module.image)
    return [executable or build("app"), code_object, *steps(program)]


@contextlib.contextmanager
def captured():
    """All that is printed, to either stream."""
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        yield output


def launch(command, **options):
    with captured():
        return rocnb.launch(command, **options)
