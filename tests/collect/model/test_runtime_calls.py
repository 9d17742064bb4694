"""Graphs and allocations, as the runtime's own calls tell of them."""

import ctypes
import inspect

import pytest

import rocnb

pytestmark = pytest.mark.device(only=("sim", "nullgpu", "amd"))


def here():
    return inspect.currentframe().f_back.f_lineno


def captured(gpu, groups):
    """Returns a graph's replay, and the lines of its two launches."""
    stream, graph = ctypes.c_void_p(gpu.stream()), ctypes.c_void_p()
    launch = {name: gpu.module[name][groups, 256, 0, stream.value] for name in "AB"}
    gpu.hip.call("hipStreamBeginCapture", stream, 0)
    first = here() + 1
    launch["A"](gpu.memory)
    launch["B"](gpu.memory)
    gpu.hip.call("hipStreamEndCapture", stream, ctypes.byref(graph))
    runnable = gpu.hip.create("hipGraphInstantiate", graph, None, None, ctypes.c_size_t(0))
    return lambda: gpu.hip.call("hipGraphLaunch", runnable, stream), [first, first + 1]


def test_a_replayed_kernel_has_the_line_of_its_capture_in_later_profiles_too(gpu):
    unseen, _ = captured(gpu, 2)
    with rocnb.profile() as p:
        replay, lines = captured(gpu, 2)
        replay()
        replay()
        gpu.synchronize()
        gpu.launch("C")
    assert p.dispatches["graph"].tolist() == [True] * 4 + [False]
    assert p.dispatches["python_line"].tolist()[:4] == lines * 2

    with rocnb.profile() as later:
        replay()
        gpu.synchronize()
        unseen()
    assert later.dispatches["graph"].all()
    assert later.dispatches["python_line"].tolist() == [*lines, *[lines[1] + 3] * 2]


def test_the_runtime_s_allocations_at_the_peak(gpu):
    def allocate(size):
        return gpu.hip.create("hipMalloc", ctypes.c_size_t(size))

    earlier = allocate(1 << 16)
    with rocnb.profile(memory=True) as p:
        gpu.hip.call("hipFree", earlier)
        blocks = [allocate(size) for size in (1 << 20, 2 << 20)]
        gpu.hip.call("hipFree", blocks.pop())
        blocks.append(allocate(1 << 10))
    for block in blocks:
        gpu.hip.call("hipFree", block)
    assert p.memory["allocated_bytes"].tolist() == [1 << 20, 3 << 20, 1 << 20, 1025 << 10]
    assert p.allocations[["bytes", "count", "allocator"]].to_numpy().tolist() == [
        [3 << 20, 2, "runtime"]
    ]
    assert "3 MiB" in repr(p)
    with rocnb.profile() as plain:
        gpu.hip.call("hipFree", allocate(1 << 10))
    assert plain.memory.empty
    assert plain.allocations.empty


@pytest.mark.device(only=("nullgpu", "amd"))
def test_copies_say_whether_their_host_memory_was_pinned(gpu):
    size = ctypes.c_size_t(8 << 20)
    device, pageable = gpu.hip.create("hipMalloc", size), ctypes.create_string_buffer(size.value)
    pinned = gpu.hip.create("hipHostMalloc", size, 0)
    for host, expected in ((pageable, True), (pinned, False), (pageable, True)):
        with rocnb.profile() as p:
            gpu.hip.call("hipMemcpy", device, host, size, 1)
        assert set(p.copies["pageable"]) == {expected}
        assert (p.copies["bytes_per_s"] > 0).all()
