"""NVTX's ranges, from NVIDIA's own headers. They need no GPU."""

import threading

import pytest
from support.cuda.nvidia import NVTX_FORMS, Nvtx, include_folders

import rocnb
from rocnb import _native

pytestmark = [
    pytest.mark.skipif(not include_folders("nvtx3/nvToolsExt.h"), reason="needs nvidia-nvtx"),
    pytest.mark.device(only=("sim",), fresh=True),
]


def test_each_form_of_each_call(gpu):
    rocnb.arm(device="host")
    _native.cuda_listen_to_nvtx()
    for form in NVTX_FORMS:
        nvtx = Nvtx(form)
        nvtx.push("before the profile")
        with rocnb.profile(regions="job") as p:
            nvtx.pop()
            nvtx.mark("outside")
            started = nvtx.start("job")
            nvtx.name_thread("loader")
            nvtx.push("inner \N{SNOWMAN}")
            nvtx.mark("here")
            nvtx.pop()
            nvtx.mark("there")
            stopper = threading.Thread(target=nvtx.stop, args=[started])
            stopper.start()
            stopper.join()
            nvtx.mark("outside")
        assert p.markers[["name", "kind", "depth"]].to_numpy().tolist() == [
            ["job", "start_stop", 0],
            ["inner \N{SNOWMAN}", "push_pop", 1],
            ["here", "mark", 2],
            ["there", "mark", 1],
        ], form
        assert set(p.markers["thread_name"]) == {"loader"}
