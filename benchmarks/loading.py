"""What rocnb costs a process before it profiles: idle CPU, and the start of a large program."""

import ctypes
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import on_rocm
from harness import Row, report

IDLE_SECONDS = 3
LIBRARIES, LIBRARY_BYTES = 8, 256 << 20
STAGES = ("after loading", "with three streams", "after a sampled cell")


def cpu_seconds() -> float:
    """Without nullgpu's own thread, which polls as no GPU does."""
    threads = Path("/proc/self/task").iterdir()
    own = (thread for thread in threads if (thread / "comm").read_text() != "nullgpu\n")
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in own) / 1e9


def idle_percent() -> float:
    time.sleep(1)  # the runtime's threads poll for a while after each call
    before = cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return 100 * (cpu_seconds() - before) / IDLE_SECONDS


def idle(with_rocnb: bool) -> dict[str, float]:
    if with_rocnb:
        import rocnb

        rocnb.arm()
    percents = [idle_percent()]
    launch, hip = on_rocm.Launcher(), ctypes.CDLL(str(on_rocm.BUILD / "loop.so"))
    for _ in range(3):
        assert not hip.hipStreamCreate(ctypes.byref(ctypes.c_void_p()))
    launch(10)
    percents.append(idle_percent())
    if with_rocnb:
        with rocnb.profile(block=21) as p:
            launch(10, 100_000)
        assert p.completeness.samples
    else:
        launch(10, 100_000)
    return dict(zip(STAGES, [*percents, idle_percent()], strict=True))


def large_libraries() -> list[str]:
    paths = [on_rocm.BUILD / f"large{number}.so" for number in range(LIBRARIES)]
    if not paths[-1].exists():
        source, built = f"extern const char bulk[{LIBRARY_BYTES}] = {{1}};", on_rocm.BUILD / "large"
        command = ["c++", "-shared", "-xc++", "-", "-o", built]
        subprocess.run(command, input=source, text=True, check=True)
        for path in paths:
            subprocess.run(["cp", "--sparse=always", built, path], check=True)
        built.unlink()
    return list(map(str, paths))


def first_launch(*libraries: str) -> dict[str, float]:
    for path in libraries:
        ctypes.CDLL(path)
    on_rocm.Launcher()(1)
    return {"at": time.time()}


def seconds_to_start(*under: str) -> float:
    libraries, began = large_libraries(), time.time()
    return on_rocm.run(__file__, "start", *libraries, under=under)["at"] - began


def main() -> None:
    ours, plain = (on_rocm.run(__file__, mode) for mode in ("armed", "plain"))
    tools = (
        (sys.executable, "-m", "rocnb", "profile", "--"),
        on_rocm.rocprofv3("started", *on_rocm.ALL_TRACES),
    )
    turns = [[seconds_to_start(*tool) for tool in tools] for _ in range(3)]
    start = (statistics.median(side) for side in zip(*turns, strict=True))
    report(
        *(Row(f"Idle CPU {s}", ours[s], plain[s], "no rocnb", "%") for s in STAGES),
        Row("A program with 2 GB of libraries, to its first launch", *start, "rocprofv3", "s"),
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            main()
        case ["start", *libraries]:
            print(json.dumps(first_launch(*libraries)))
        case [mode]:
            print(json.dumps(idle(mode == "armed")))
