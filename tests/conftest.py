"""A test that takes `gpu` runs on every device that this machine has, in a worker process.

`@pytest.mark.device(...)` takes the fields of `support.backends.Setup`.
"""

import signal

import hypothesis
import pytest
from support import backends
from support.worker import Workers

# A shell starts background jobs with interrupts ignored, and every child would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The same examples on every run, however slow the machine is.
hypothesis.settings.register_profile(
    "steady",
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("steady")


def pytest_generate_tests(metafunc):
    if {"gpu", "backend"} & set(metafunc.fixturenames):
        marker = metafunc.definition.get_closest_marker("device")
        setup = backends.Setup(**(marker.kwargs if marker else {}))
        absent = pytest.mark.skip(reason=f"needs one of the devices {setup.only}")
        names = backends.available(setup) or [pytest.param("none", marks=absent)]
        metafunc.parametrize("backend_name", names)


@pytest.fixture
def backend(backend_name, request, tmp_path_factory):
    """How to start a process on the device."""
    marker = request.node.get_closest_marker("device")
    setup = backends.Setup(**(marker.kwargs if marker else {}))
    return backends.Backend(backend_name, setup, tmp_path_factory.mktemp("device"))


@pytest.fixture(scope="session")
def workers():
    running = Workers()
    yield running
    running.close()


@pytest.fixture
def gpu(backend, workers):
    """In the worker, this is a `support.gpu.Gpu`."""
    return backend, workers


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "gpu" not in pyfuncitem.funcargs:
        return None
    backend, workers = pyfuncitem.funcargs["gpu"]
    workers.run(backend, pyfuncitem)
    return True
