import os

import pytest
from support.kernel import start_kernel


@pytest.fixture(scope="module")
def host_kernel(tmp_path_factory):
    """A kernel on a machine with no GPU."""
    environment = os.environ | {"ROCNB_DEVICE": "host"}
    with start_kernel(environment, tmp_path_factory.mktemp("host")) as kernel:
        kernel.run("%load_ext rocnb")
        yield kernel
