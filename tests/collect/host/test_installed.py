"""A package is not the user's code, wherever it was installed."""

import functools
import shutil

import pytest

import rocnb
from rocnb.analysis.kernels.authors import is_library_kernel
from rocnb.capture import Capture, Metadata, merge
from rocnb.collect.decode.installed import local_user_frame

WORK = "import time\ndef work(launch):\n    launch()\n    time.sleep(0.01)"
RECORDS = {
    "torch-2.13.0.dist-info/RECORD": "torch/__init__.py,sha256=,1\r\n",
    "Other_Name-1.dist-info/RECORD": "../../bin/tool,,\nlayers/a/b.py,,\nalone.py,,\n",
    "project-1.dist-info/RECORD": "__editable__.project-1.pth,,\nproject-1.dist-info/RECORD,,\n",
    "develop.egg-info/SOURCES.txt": "develop/train.py\n",
}


@pytest.fixture
def folder(tmp_path):
    """As after `pip install --target .` in the user's own project."""
    folder = tmp_path / "my work"
    for name, text in RECORDS.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    return folder


def work_in(file):
    names = {}
    exec(compile(WORK, str(file), "exec"), names)
    return names["work"]


def test_a_launch_has_the_users_line_and_the_packages(gpu, folder):
    own = ["project/train.py", "develop/train.py", "layers_of_mine.py", "lay/ers.py"]
    files = [folder / name for name in (*own, "layers/a/b.py", "alone.py", "torch/nn/linear.py")]
    names = {"work": [*map(work_in, files), work_in("/opt/rocm-7.2/lib/migraphx.py")]}
    names["launch"] = functools.partial(gpu.module["A"][1, 256], gpu.memory)
    with rocnb.profile() as profile:
        exec(compile("for one in work: one(launch)", "/home/main.py", "exec"), names)
    launches = profile.capture["dispatches"].sort_values("dispatch_id")
    assert launches["python_file"].tolist() == [*map(str, files[:4]), *["/home/main.py"] * 4]
    libraries = launches["library_file"].astype(object).fillna("").tolist()
    assert libraries[4:] == [*map(str, files[4:6]), "", "/opt/rocm-7.2/lib/migraphx.py"]


def test_a_path_that_only_passes_through_their_folder_is_the_users(folder):
    own = f"{folder}/../src/kernel.h"
    assert local_user_frame(f"{own}:3 -> /home/main.hip:9") == (own, 3)


def test_a_saved_profile_knows_its_packages_where_they_are_not(gpu, folder, tmp_path):
    work, launch = work_in(folder / "layers/a/b.py"), gpu.module["A"][1, 256]
    sampled = set()
    while str(folder / "layers/a/b.py") not in sampled:
        with rocnb.profile(sample_hz=1000) as profile:
            work(lambda: launch(gpu.memory))
        sampled = set(profile.capture["host_frames"]["file"])
    profile.save(tmp_path / "run.rocnb")
    shutil.rmtree(folder)
    own = set(rocnb.open(tmp_path / "run.rocnb").python_lines["python_file"])
    assert __file__ in own
    assert str(folder / "layers/a/b.py") not in own


def test_an_inlined_header_of_a_package_is_charged_to_its_caller(folder):
    chain = f"{folder}/torch/include/c10/util/Half.h:40 -> {folder}/project/scale.hip:7"
    assert local_user_frame(chain) == (f"{folder}/project/scale.hip", 7)


@pytest.mark.device(only=("sim",))
def test_a_packages_kernel_is_a_librarys(gpu, folder):
    line = f'#line 1 "{folder}/layers/scale.hip"\n'
    module = rocnb.hip.compile(line + "__global__ void scale(float* x) { x[threadIdx.x] *= 2; }")
    with rocnb.profile(block=21) as profile:
        module.scale[1_000_000, 64](rocnb.hip.empty(64, "float32"))
    assert is_library_kernel(profile.capture, 0)


def test_merged_processes_keep_each_ones_packages():
    parts = [Capture.build(Metadata("launch", installed=(path,))) for path in ("/a/x/", "/b/y/")]
    assert merge(parts).metadata.installed == ("/a/x/", "/b/y/")
