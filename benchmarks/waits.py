"""What a user waits for: the displayed result, of large runs.

    python benchmarks/waits.py [--before PYTHON] [CASE...]

PYTHON is the interpreter of an earlier rocnb, to compare with. Each case runs in a fresh process on
the simulated device.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter as clock

from harness import Row, report

Figures = Iterator[tuple[str, float]]
_KERNELS = "".join(
    f'extern "C" __global__ void {name}(int* p) {{ p[p[threadIdx.x]] = {number}; }}\n'
    for number, name in enumerate("AB")
)


def timed(work: Callable[[], object]) -> float:
    began = clock()
    work()
    return clock() - began


def launcher(groups: int) -> Callable[[], None]:
    import rocnb

    kernel, memory = rocnb.hip.compile(_KERNELS).A[groups, 64], rocnb.hip.empty(256, "int32")
    return lambda: kernel(memory)


def cell(body: Callable[[], object]) -> float:
    """Seconds from the end of the code to the result."""
    import rocnb

    with rocnb.profile() as p:
        body()
        rocnb.hip.synchronize()
        ended = clock()
    p._repr_mimebundle_()
    return clock() - ended


def threads() -> Figures:
    import rocnb

    launch = launcher(1)
    cell(launch)

    def request() -> None:
        with rocnb.region("request"):
            launch()

    def serve() -> None:
        for _ in range(5000):
            (thread := threading.Thread(target=request)).start()
            thread.join()

    yield "5,000 threads with a region each, to the result", cell(serve)


def write_trace(path: Path, names: list[str], rank: int = 0) -> Path:
    kernels = [
        {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": 1e6 + 100 * number}
        | {"dur": 5 + rank / 1000, "args": {"device": 0, "stream": 7, "correlation": number}}
        for number, name in enumerate(names)
    ]
    about = {"schemaVersion": 1, "distributedInfo": {"rank": rank}}
    path.write_text(json.dumps(about | {"traceEvents": kernels}))
    return path


def kernels() -> Figures:
    import rocnb

    def long_name(number: int) -> str:
        parts = (f"ck::Sequence<{64 << (number >> bit & 1)}, 1, 8>, ck::Pass" for bit in range(15))
        return f"void ck::gemm<ck::Gridwise<{', '.join(parts)}> >(ck::Argument)"

    cell(launcher(1))
    path = write_trace(Path("kernels.json"), [long_name(number) for number in range(20_000)] * 4)
    yield "20,000 kernels with long names: display", timed(rocnb.open(path)._repr_mimebundle_)
    before, after = rocnb.open(path), rocnb.open(path)
    yield "Compare two such runs", timed(lambda: rocnb.compare(before, after)._repr_mimebundle_())


def processes() -> Figures:
    import rocnb

    cell(launcher(1))
    names = [*(f"layer_{number}" for number in range(19)), "ncclDevKernel_AllReduce"] * 10
    (folder := Path("ranks")).mkdir()
    for rank in range(640):
        write_trace(folder / f"{rank}.json", names, rank)
    began = clock()
    p = rocnb.open(folder)
    yield "640 processes: open", clock() - began
    yield "Display them", timed(p._repr_mimebundle_)
    yield "Export them to Perfetto", timed(lambda: p.export("ranks.pftrace"))
    yield "Export them to rocpd", timed(lambda: p.export("ranks.db", "rocpd"))


CASES = {case.__name__: case for case in (threads, kernels, processes)}


def measure(python: str, case: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [python, Path(__file__).resolve(), "--serve", case]
        environment = os.environ | {"ROCNB_DEVICE": "sim"}
        return json.loads(subprocess.check_output(command, cwd=folder, env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--before", metavar="PYTHON", help="an earlier rocnb's interpreter")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.serve:
        print(json.dumps(dict(CASES[given.cases[0]]())))
        return
    rows = []
    for case in given.cases:
        before = measure(given.before, case) if given.before else {}
        figures = measure(sys.executable, case).items()
        rows += [Row(what, ours, before.get(what), "0.1.0", "s") for what, ours in figures]
    report(*rows)


if __name__ == "__main__":
    main()
