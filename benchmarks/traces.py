"""The CPU time from a thread trace's folder to its displayed result, beside only parsing it."""

import json
import sys
import tempfile
import time
from pathlib import Path

from harness import Row, report

import rocnb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.captures.traced import MFMA, write_trace

WAVES = 32
TILE = [
    "global_load_dwordx4 v[30:33], v[40:41], off",
    "ds_read_b128 v[20:23], v42",
    "s_waitcnt lgkmcnt(0)",
    MFMA,
    *["v_add_f32_e32 v50, v51, v52"] * 5,
    "s_waitcnt vmcnt(0)",
]
BODY = TILE * 94


def written(folder: Path, iterations: int) -> Path:
    code = [*BODY, f"s_cbranch_scc1 {65536 - 2 * len(BODY) - 1}", "s_endpgm"]
    body = [(at, 40 * text.startswith(("s_wait", "v_mfma"))) for at, text in enumerate(code[:-1])]
    starts = range(0, len(BODY), len(TILE))
    awaited = [pair for at in starts for pair in ((at + 2, [at + 1]), (at + 9, [at]))] * iterations
    ran = [*body * iterations, len(code) - 1]
    return write_trace(folder, code, ran, waves=WAVES, awaited=awaited)


def displayed(folder: Path) -> float:
    start = time.process_time()
    rocnb.open(folder)._repr_mimebundle_()
    return time.process_time() - start


def parsed(folder: Path) -> float:
    start = time.process_time()
    for path in folder.iterdir():
        json.loads(path.read_bytes())
    return time.process_time() - start


with tempfile.TemporaryDirectory() as scratch:
    first, small, large = (written(Path(scratch, str(n)), n) for n in (2, 10, 100))
    displayed(first)  # imports
    short, long = min(displayed(small) for _ in range(2)), displayed(large)
    report(
        Row("Display a thread trace of 300,000 rows", short, parsed(small), "json.loads", "s"),
        Row("The same, of 3,000,000 rows", long, 10 * short, "ten times the first", "s"),
    )
