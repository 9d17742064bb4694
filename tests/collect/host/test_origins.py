"""Each launch knows its Python line and its PyTorch operator."""

import concurrent.futures
import importlib.util
import inspect
import json
import os
import sys
import threading

import pytest

import rocnb

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


def here():
    return inspect.currentframe().f_back.f_lineno


def origins(profile):
    launches = profile.dispatches.sort_values("launch_ns")
    return list(zip(launches["python_file"], launches["python_line"], strict=True))


def operators(profile):
    return profile.dispatches.sort_values("launch_ns")["operator"].fillna("").tolist()


def test_a_launch_and_its_call_name_the_innermost_line_of_the_users(gpu):
    launch = gpu.module["A"][1, 256]

    def inner():
        launch(gpu.memory)

    with rocnb.profile() as profile:
        first = here()
        launch(gpu.memory)
        inner()
        launch(gpu.memory)
    lines = [first + 1, inner.__code__.co_firstlineno + 1, first + 3]
    assert origins(profile) == [(__file__, line) for line in lines]
    calls = profile.api_calls.query("name == 'hipModuleLaunchKernel'")
    assert calls["python_line"].tolist() == lines
    assert operators(profile) == [""] * 3


def test_each_thread_has_its_own_line(gpu):
    launch = gpu.module["A"][1, 256]
    with rocnb.profile() as profile, concurrent.futures.ThreadPoolExecutor(2) as pool:
        first = here()
        tasks = [pool.submit(lambda: launch(gpu.memory)) for _ in range(50)]
        tasks += [pool.submit(lambda: launch(gpu.memory)) for _ in range(30)]
        concurrent.futures.wait(tasks)
    counts = profile.dispatches["python_line"].value_counts().to_dict()
    assert counts == {first + 1: 50, first + 2: 30}


def test_code_that_reuses_an_address_gets_its_own_file_and_line(gpu):
    names = {"launch": gpu.module["A"][1, 256], "memory": gpu.memory}
    places = [(f"/home/{'aéω😀'[number % 4]}{number % 10}.py", number + 1) for number in range(300)]
    with rocnb.profile() as profile:
        for file, line in places:
            exec(compile("\n" * (line - 1) + "launch(memory)", file, "exec"), names)
    assert origins(profile) == places


def test_with_none_of_the_users_frames_a_librarys_line_stands_in(gpu):
    names = {"launch": gpu.module["A"][1, 256], "memory": gpu.memory}
    file = "/env/lib/python3.12/site-packages/server/loop.py"
    exec(compile("def serve():\n    launch(memory)", file, "exec"), names)
    with rocnb.profile() as profile:
        thread = threading.Thread(target=names["serve"])
        thread.start()
        thread.join()
        line = here() + 1
        names["serve"]()
    assert origins(profile) == [(file, 2), (__file__, line)]


@pytest.mark.slow
@needs_torch
@pytest.mark.device(only=("sim",), fresh=True)
def test_operators_forward_and_backward_with_torch_imported_in_the_profile(gpu):
    rocnb.arm()
    gpu.warm_up()
    assert "torch" not in sys.modules
    with rocnb.profile() as profile:
        import torch

        library = torch.library.Library("demo", "DEF")
        library.define("scale(Tensor x) -> Tensor")
        library.impl("scale", lambda x: gpu.launch("A") or x * 2, "CPU")
        torch.library.register_autograd("demo::scale", lambda _, grad: gpu.launch("B") or grad * 2)
        with torch.profiler.record_function("a range is no operator"):
            torch.ops.demo.scale(torch.ones(2))
            gpu.launch("C")
        torch.ops.demo.scale(torch.ones(2, requires_grad=True)).sum().backward()
        gpu.launch("D")
    forward, outside, _, backward, after = operators(profile)
    assert (forward, outside, after) == ("demo::scale", "", "")
    assert "demo_scale" in backward
    assert backward.endswith("Backward")

    os.environ["KINETO_LOG_LEVEL"] = "9"
    with rocnb.profile() as again, torch.autograd.profiler.profile() as theirs:
        torch.ops.demo.scale(torch.ones(2))
    assert operators(again) == ["demo::scale"]
    assert "demo::scale" in [event.name for event in theirs.function_events]


NESTED_BACKWARD = """
class Nested(torch.autograd.Function):
    forward = staticmethod(lambda context, x, depth: setattr(context, "depth", depth) or x.clone())

    @staticmethod
    def backward(context, grad):
        if not context.depth:
            launch(memory)
        else:
            with torch.enable_grad():
                Nested.apply(torch.ones((), requires_grad=True), context.depth - 1).backward()
        return grad, None
"""


@pytest.mark.slow
@needs_torch
@pytest.mark.device(only=("sim",), fresh=True)
def test_a_launch_on_autograds_thread_gets_the_line_of_its_backward_call(gpu):
    import torch

    rocnb.arm()
    gpu.warm_up()
    # With no GPU, only passes that nest over 60 deep go to one of autograd's own threads.
    names = {"torch": torch, "launch": gpu.module["A"][1, 256], "memory": gpu.memory}
    exec(compile(NESTED_BACKWARD, "/env/site-packages/layers.py", "exec"), names)
    losses = [names["Nested"].apply(torch.ones((), requires_grad=True), 65) for _ in range(2)]
    with rocnb.profile() as profile:
        first = here()
        losses[0].backward()
        losses[1].backward()
    assert threading.get_native_id() not in profile.dispatches["thread"].tolist()
    assert origins(profile) == [(__file__, first + 1), (__file__, first + 2)]
    assert operators(profile) == ["NestedBackward"] * 2


UNKNOWN_TORCH = """
import ctypes, json, sys, rocnb
ctypes.CDLL(sys.argv[1])
rocnb.arm()
kernel = rocnb.hip.compile('extern "C" __global__ void A() {}').A
with rocnb.profile() as profile:
    kernel[1, 1]()
launch = profile.dispatches.iloc[0]
print(json.dumps([str(launch.operator), int(launch.python_line), profile.capture.metadata.notes]))
"""


@pytest.mark.device(only=("sim",))
def test_an_unknown_pytorch_is_left_alone_with_a_note(backend, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "include/ATen").mkdir(parents=True)
    (tmp_path / "include/ATen/record_function.h").write_text("class RecordFunctionCallback {};")
    (tmp_path / "torch.cpp").write_text("""
        #include <cstdlib>
        namespace at {
        struct RecordFunctionCallback {};
        struct RecordFunction { const char* name() const; bool isAsync() const; };
        const char* RecordFunction::name() const { abort(); }
        bool RecordFunction::isAsync() const { abort(); }
        void addGlobalCallback(RecordFunctionCallback) { abort(); }
        void removeCallback(unsigned long) { abort(); }
        }
        namespace torch::autograd { int get_current_graph_task_id() { abort(); } }
    """)
    library = tmp_path / "lib/libtorch_cpu.so"
    backend.run("c++", "-shared", "-fPIC", "-o", library, tmp_path / "torch.cpp")
    printed = backend.run(sys.executable, "-c", UNKNOWN_TORCH, library).stdout
    operator, line, notes = json.loads(printed)
    assert (operator, line) == ("<NA>", 7)
    assert any("PyTorch operators are missing" in note for note in notes)
