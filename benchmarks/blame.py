"""From raw samples to every sample table, blame and the verdict, at three sizes.

python benchmarks/blame.py [--before PYTHON]    beside an installed rocnb 0.1.0
"""

import argparse
import importlib.util
import time
from collections.abc import Callable
from subprocess import check_output

import numpy as np
import pandas as pd
from harness import Row, report

from rocnb.capture import Capture, Metadata

# A loop with a guarded load, a guarded store that nothing waits for, and partial waits.
LOOP = [
    "s_load_dwordx2 s[4:5], s[0:1], {n:#x}",
    "global_load_dword v1, v0, s[2:3] offset:{n}",
    "s_cbranch_execz 1",
    "global_load_dword v2, v0, s[2:3] offset:{n}",
    "ds_read_b32 v3, v0 offset:{n}",
    "s_waitcnt vmcnt(1)",
    *(f"v_add_f32_e32 v{4 + k}, {{n}}, v1" for k in range(8)),
    "s_waitcnt vmcnt(0) lgkmcnt(0)",
    "v_mul_f32_e32 v1, {n}, v2",
    "s_cbranch_execz 1",
    "global_store_dword v0, v1, s[4:5] offset:{n}",
    "s_cmp_lt_i32 s6, {n}",
    "s_cbranch_scc1 65516",
]


def synthetic(size: int, samples: int) -> Capture:
    """A row for every sample, as a file gives them. The loops lie in one outer loop."""
    texts = [text.format(n=n) for n in range(size // len(LOOP)) for text in LOOP]
    texts[-1] = f"s_cbranch_scc1 {-min(size, 32768) % 65536}"
    rng, places = np.random.default_rng(1), np.arange(size)
    is_wait = np.char.startswith(texts, "s_waitcnt")
    at = rng.choice(size, samples, p=(1 + 9 * is_wait) / (1 + 9 * is_wait).sum())
    issued = ~is_wait[at] & (rng.random(samples) < 0.5)
    starts = np.arange(100) * 1_000_000
    return Capture.build(
        Metadata("cell", vendor="amd", sampling_method="stochastic"),
        processes={"process": [1]},
        symbols={"process": [1], "symbol_id": 0, "name": "kernel"},
        dispatches={"process": 1, "dispatch_id": range(100), "symbol_id": 0}
        | {"start_ns": starts, "end_ns": starts + 900_000, "gpu": 0}
        | {"grid_x": 1 << 20, "workgroup_x": 256}
        | dict.fromkeys(("grid_y", "grid_z", "workgroup_y", "workgroup_z"), 1),
        gpus={"process": [1], "gpu": 0, "arch": "gfx942", "wave_size": 64},
        listing={"process": 1, "instruction_id": places, "symbol_id": 0, "code_object_id": 1}
        | {"offset": 4 * places, "instruction": texts, "file": "k.hip", "line": places // 8 + 1},
        samples={
            "process": 1,
            "dispatch_id": rng.integers(100, size=samples),
            "symbol_id": 0,
            "instruction_id": at,
            "issued": issued,
            "reason": pd.Categorical.from_codes(
                np.where(issued, -1, is_wait[at]), pd.Index(["ALU_DEPENDENCY", "WAITCNT"])
            ),
            "instruction_type": "VALU",
            "pipes_issuing": rng.integers(1024, size=samples),
            "pipes_stalled": rng.integers(1024, size=samples),
            "count": 1,
        },
    )


def least_seconds(source: Capture, timed, before=lambda _: None) -> float:
    """The least CPU time of three runs, each on a capture that nothing has cached."""
    times = []
    for _ in range(3):
        capture = source.with_metadata()
        before(capture)
        start = time.process_time()
        timed(capture)
        times.append(time.process_time() - start)
    return min(times)


def steps() -> tuple[Callable, list[Callable]]:
    """Blame, and all that makes the sample tables and the verdict. They moved after 0.1.0."""
    if not importlib.util.find_spec("rocnb.analysis.lanes"):
        from rocnb.analysis.samples import instructions

        from rocnb.analysis import blame, listing, mix, samples
        from rocnb.analysis.findings import verdict
    else:
        from rocnb.analysis.lanes.columns import instructions
        from rocnb.analysis.sampling import blame, listing, mix, samples
        from rocnb.views.wording.verdict import verdict
    tables = [instructions, samples.stalls, samples.lines, listing.listing, mix.instruction_mix]
    return blame.blame, [*tables, mix.pipes, verdict]


def seconds(times: float) -> tuple[float, float]:
    """Of everything and of blame alone, for so many times 20,000 instructions."""
    (blame, others), source = steps(), synthetic(int(20_000 * times), int(1e6 * times))

    def everything(capture: Capture) -> None:
        assert blame(capture)["count"].sum() == (capture["samples"]["reason"] == "WAITCNT").sum()
        for table in others:
            table(capture)

    return least_seconds(source, everything), least_seconds(source, blame)


def patterns_seconds() -> float:
    from rocnb.analysis.lanes.launches import analysed

    def patterns(capture: Capture) -> None:
        assert analysed(capture, 0).table["pattern"].notna().any()

    return least_seconds(synthetic(20_000, 1_000_000), patterns, before=steps()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--before", metavar="PYTHON", help="the interpreter of rocnb 0.1.0")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    usual, blame = seconds(1)
    if given.serve:
        return print(usual, blame)
    what = "Analyse 20,000 instructions with a million samples"
    whole, name = Row(what, usual, None, "", "s"), "blame"
    if given.before:
        before, blame = map(float, check_output([given.before, __file__, "--serve"]).split())
        whole, name = Row(what, usual, before, "0.1.0", "s"), "blame in 0.1.0"
    return report(
        whole,
        Row("Of that, their access patterns", patterns_seconds(), blame, name, "s"),
        Row(what, usual, seconds(0.25)[0], "a quarter of both", "s"),
        Row("Analyse four times as much", seconds(4)[0], usual, "the above", "s"),
    )


if __name__ == "__main__":
    main()
