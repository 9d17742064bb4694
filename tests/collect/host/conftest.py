import functools
import subprocess
from pathlib import Path

import pytest

import rocnb
from rocnb.devices import arming

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles programs/NAME.cpp."""

    @functools.cache
    def compiled(name, *flags):
        target = tmp_path_factory.mktemp(name) / (f"lib{name}.so" if "-shared" in flags else name)
        source = PROGRAMS / f"{name}.cpp"
        subprocess.run(["c++", "-O2", "-g", "-pthread", *flags, source, "-o", target], check=True)
        return str(target)

    return compiled


@pytest.fixture
def host(monkeypatch):
    """This very process is profiled, with no GPU."""
    for choice in ("_current", "_wanted"):
        monkeypatch.setattr(arming, choice, None)
    rocnb.arm(device="host")
