"""How the time of each feature grows when one dimension of a made-up run is ten times as large.

    python benchmarks/growth.py [DIMENSION...]

It prints the CPU time of each feature at the larger size, and how many times that at the smaller it
is. Features run in a user's order, so a table has only what the display has not worked out before.
"""

import contextlib
import io
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Row, report
from made_up import Size, run

import rocnb
from rocnb import cli
from rocnb.capture import merge
from rocnb.options import Options
from rocnb.views.catalog import TABLES
from rocnb.views.render.payload import pieces

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.captures.traced import MFMA, write_trace

Features = Iterator[tuple[str, Callable[[], object]]]
NOTABLE_S = 0.3  # the growth of anything quicker is noise


def of_profile(p: rocnb.Profile, other: rocnb.Profile, folder: Path) -> Features:
    def command(*words: object) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            cli.main([str(word) for word in words])

    def each_kind_of_piece() -> None:
        """The first of each kind, since a viewer asks for one at a time."""
        names = {name.rstrip("/0123456789"): name for name in reversed(list(pieces(p.view)))}
        for name in names.values():
            p.view.piece(name)

    saved = folder / "run.rocnb"
    yield "display", p._repr_mimebundle_
    yield "text", lambda: p.view.text()
    yield "the viewer's pieces", each_kind_of_piece
    yield "to_dict", p.to_dict
    for name in TABLES:
        yield f"p.{name}", lambda name=name: getattr(p, name)
    yield "save", lambda: p.save(saved)
    yield "open", lambda: rocnb.open(saved)
    yield "filter", lambda: p.filter(kernel=[0, 1]).kernels
    yield "merge", lambda: merge([p.capture, other.capture])
    yield "compare", lambda: rocnb.compare(p, other)._repr_mimebundle_()
    for format in ("perfetto", "rocpd", "db", "csv", "html"):
        if format != "db" or len(p.capture["dispatches"]):
            yield f"export {format}", lambda format=format: p.export(folder / format, format)
    yield "open rocpd", lambda: rocnb.open(folder / "rocpd")
    yield "rocnb analyze", lambda: command("analyze", saved)


def made_up(size: Callable[[int], Size]) -> Callable[[int, Path], Features]:
    def features(count: int, folder: Path) -> Features:
        p, other = (rocnb.Profile(run(size(count), seed), Options()) for seed in (0, 1))
        return of_profile(p, other, folder)

    return features


def thread_traces(count: int, folder: Path) -> Features:
    code = ["ds_read_b128 v[20:23], v42", "s_waitcnt lgkmcnt(0)", MFMA, "s_cbranch_scc1 65529"]
    ran = [*[0, (1, 40), 2, 3] * 100, 4]
    for number in range(1, count + 1):
        where = folder / "traces"
        write_trace(where, [*code, "s_endpgm"], ran, name=f"k{number}", dispatch=number, waves=8)
    opened: list[rocnb.Profile] = []
    yield "read", lambda: opened.append(rocnb.open(folder / "traces"))
    yield from of_profile(opened[0], rocnb.Profile(opened[0].capture.replace(), Options()), folder)


def sweeps(count: int, folder: Path) -> Features:
    rocnb.arm(device="sim")
    kernel = rocnb.hip.compile('extern "C" __global__ void k(int* p) { *p = 1; }').k
    memory, made = rocnb.hip.empty(1, "int32"), []

    def launch(groups: int) -> None:
        kernel[groups, 64](memory)

    yield (
        "read",
        lambda: made.append(rocnb.sweep(launch, groups=range(1, count + 1), time_limit=0.01)),
    )
    yield "display", made[0]._repr_mimebundle_
    yield "to_dict", made[0].to_dict
    yield "save", lambda: made[0].save(folder / "sweep.rocnb")
    yield "open", lambda: rocnb.open(folder / "sweep.rocnb")


# The larger count of each, and its features.
DIMENSIONS = {
    "launches": (100_000, made_up(lambda n: Size(launches=n))),
    "kernels": (10_000, made_up(lambda n: Size(kernels=n))),
    "processes": (200, made_up(lambda n: Size(processes=n, launches=100))),
    "threads": (5000, made_up(lambda n: Size(threads=n, frames=n))),
    "streams": (2000, made_up(lambda n: Size(streams=n))),
    "regions": (10_000, made_up(lambda n: Size(regions=n))),
    "modules": (5000, made_up(lambda n: Size(modules=n))),
    "lines": (5000, made_up(lambda n: Size(lines=n))),
    "frames": (20_000, made_up(lambda n: Size(frames=n))),
    "samples": (1_000_000, made_up(lambda n: Size(samples=n))),
    "sampled-kernels": (500, made_up(lambda n: Size(kernels=n, sampled=n, samples=200 * n))),
    "counted-kernels": (1000, made_up(lambda n: Size(kernels=n, counted=True))),
    "thread-traces": (100, thread_traces),
    "configurations": (200, sweeps),
}


def seconds(dimension: str, count: int) -> dict[str, float]:
    found = {}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # what an export cannot hold
        for name, work in DIMENSIONS[dimension][1](count, Path(folder)):
            began = time.process_time()
            work()
            found[name] = time.process_time() - began
    return found


def main() -> None:
    cells: dict[str, dict[str, str]] = {}
    rows, dimensions = [], sys.argv[1:] or DIMENSIONS
    seconds("samples", 100)  # imports
    for dimension in dimensions:
        count = DIMENSIONS[dimension][0]
        small, large = (seconds(dimension, size) for size in (count // 10, count))
        growth = {name: large[name] / small[name] for name in large if large[name] > NOTABLE_S}
        for name, times in growth.items():
            cells.setdefault(name, {})[dimension] = f"{large[name]:.1f} s, ×{times:.0f}"
        worst = max(growth or large, key=lambda name: growth.get(name, 0))
        what = f"{count:,} {dimension.replace('-', ' ')}: {worst}, which grows most"
        rows.append(Row(what, large[worst], small[worst], "a tenth", "s"))
    lines = [["", *(f"{DIMENSIONS[one][0]:,} {one}" for one in dimensions)]]
    lines += [[name, *(own.get(one, "") for one in dimensions)] for name, own in cells.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print(f"The rest take less than {NOTABLE_S} s.\n")
    report(*rows)


if __name__ == "__main__":
    main()
