"""From a file to the kernel table, beside plain gzip and json.loads.

    python benchmarks/open.py [TRAINING.json.gz RANKS.json.gz]

TRAINING is TraceLens's tests/rocprof/908_results.json.gz, and RANKS is merged_all_events.json.gz
from AMD's HPCTrainingExamples. Without them only the PC samples, which are made here, are timed.
Each figure is the median of fresh processes, and time starts after their imports.
"""

import gzip
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import msgspec
from harness import Row, report

from rocnb.capture.schema import PIPES

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.backends import CAPTURES

DEFAULTS = (
    CAPTURES / "rocprofv3-json/mi350x-training/908_results.json.gz",
    CAPTURES / "kineto/amd-four-ranks-merged/merged_all_events.json.gz",
)
ROUNDS = 3
SAMPLES = 1_000_000
IMPORTS = "import rocnb, rocnb.formats.export, rocnb.formats, rocnb.cluster.reduction, rocnb.result"
OURS = IMPORTS, "assert len(rocnb.open(path).kernels)"
SAMPLED = IMPORTS, f"assert rocnb.open(path).instructions['count'].sum() == {SAMPLES}"
PLAIN = "import gzip, json", "document = json.loads(gzip.open(path).read())"
PROGRAM = """
import re, sys, time
{}
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1.024e-3
path, before, start = sys.argv[1], peak(), time.perf_counter()
{}
print(time.perf_counter() - start, peak(), peak() - before)
"""


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    added_mb: float  # to the peak, after the imports
    heap_mb: float  # without the pages of mapped files, which the system can take back


def run(program: tuple[str, str], path: Path) -> Cost:
    command = [sys.executable, "-c", PROGRAM.format(*program), str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        heap = 0
        while child.poll() is None:
            status = Path(f"/proc/{child.pid}/status").read_text()
            heap = max([heap, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
            time.sleep(0.01)
        return Cost(*map(float, child.communicate()[0].split()), heap * 1.024e-3)


def measure(*jobs: tuple[tuple[str, str], Path]) -> list[Cost]:
    """The jobs take turns, so that a slow spell of the machine meets them all."""
    rounds = [[run(*job) for job in jobs] for _ in range(ROUNDS)]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    ]


def items_at(text: bytes, *keys: str | int) -> bytes:
    """An array of a JSON document, without its brackets."""
    inner = text
    for key in keys:
        shape = list[msgspec.Raw] if isinstance(key, int) else dict[str, msgspec.Raw]
        inner = bytes(msgspec.json.decode(inner, type=shape)[key])
    return inner[1:-1]


def tenfold(source: Path, target: Path) -> Path:
    """Ten times the launches and symbols in the one process, or ten times the ranks."""
    rest = text = gzip.decompress(source.read_bytes())
    arrays = {b'"rank": ': ("traceEvents",)}
    if b"rocprofiler-sdk-tool" in text[:100]:
        process = ("rocprofiler-sdk-tool", 0)
        arrays = {
            b'"kernel_id":': (*process, "kernel_symbols"),
            b'"dispatch_id":': (*process, "buffer_records", "kernel_dispatch"),
        }
    with gzip.open(target, "wb", compresslevel=6) as file:
        for renumbered, keys in arrays.items():
            before, items, rest = rest.partition(items_at(text, *keys))
            file.write(before + items)
            for copy in range(1, 10):
                file.write(b"," + items.replace(renumbered, renumbered + b"%d000" % copy))
        file.write(rest)
    return target


def million_samples(target: Path) -> Path:
    """20 kernels of 500 instructions in 2,000 launches, with every field that rocprofv3 writes."""
    draw = random.Random(0)
    prefix = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_"
    places = "chiplet wave_id simd_id pipe_id cu_or_wgp_id shader_array_id shader_engine_id"

    def sample() -> str:
        launch, issued = draw.randrange(2000), draw.random() < 0.3
        index = launch % 20 * 500 + draw.randrange(500)
        reason = (
            "OTHER_WAIT" if issued else draw.choice(["WAITCNT", "ARBITER_NOT_WIN", "BARRIER_WAIT"])
        )
        record = {
            "flags": {"has_mem_cnt": 0},
            "hw_id": dict.fromkeys(
                [*places.split(), "workgroup_id ", "vm_id", "queue_id", "microengine_id"], 1
            ),
            "pc": {"code_object_id": 2, "code_object_offset": 4096 + 4 * index},
            "exec_mask": 2**64 - 1,
            "timestamp": 4063502167282133 + index,
            "dispatch_id": launch,
            "corr_id": {"internal": launch, "external": 94617714857872},
            "wrkgrp_id": {"x": index, "y": 0, "z": 0},
            "wave_in_grp": 1,
            "wave_issued": int(issued),
            "inst_type": f"{prefix}TYPE_{'VALU' if issued else 'NO_INST'}",
            "wave_cnt": 28,
            "snapshot": {
                "stall_reason": f"{prefix}NOT_ISSUED_REASON_{reason}",
                "dual_issue_valu": 0,
                **{
                    f"arb_state_{state}_{pipe}": int(draw.random() < 0.1)
                    for state in ("issue", "stall")
                    for pipe in PIPES
                },
                "lck_err": 0,
            },
        }
        return msgspec.json.encode({"record": record, "inst_index": index}).decode()

    process = {
        "strings": {
            "pc_sample_instructions": [f"v_add_f32 v{n % 250}, v1, v2" for n in range(10_000)],
            "pc_sample_comments": [f"app.hip:{n // 10 + 1}" for n in range(10_000)],
        },
        "kernel_symbols": [{"kernel_id": n + 1, "kernel_name": f"kernel_{n}"} for n in range(20)],
        "buffer_records": {
            "kernel_dispatch": [
                {
                    "start_timestamp": 10 * n,
                    "end_timestamp": 10 * n + 9,
                    "dispatch_info": {"dispatch_id": n, "kernel_id": n % 20 + 1},
                }
                for n in range(2000)
            ],
            "pc_sample_stochastic": ["SAMPLES"],
        },
    }
    before, after = json.dumps({"rocprofiler-sdk-tool": [process]}).split('"SAMPLES"')
    with target.open("w") as file:
        file.write(before + sample())
        file.writelines("," + sample() for _ in range(SAMPLES - 1))
        file.write(after)
    return target


def capture_rows(name: str, path: Path, scratch: Path) -> list[Row]:
    larger = tenfold(path, scratch / "tenfold.json.gz")
    ours, plain, large = measure((OURS, path), (PLAIN, path), (OURS, larger))
    peer, once = "gzip and json.loads", "original size"
    return [
        Row(f"Open {name}", ours.seconds, plain.seconds, peer, "s"),
        Row(f"Peak memory, {name}", ours.peak_mb, plain.peak_mb, peer, "MB"),
        Row(f"Open {name}, tenfold", large.seconds, ours.seconds, once, "s"),
        Row(
            f"Memory added, {name}, tenfold", large.added_mb / 1e3, ours.added_mb / 1e3, once, "GB"
        ),
    ]


def main() -> None:
    training, ranks = map(Path, sys.argv[1:] or DEFAULTS)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if training.exists() and ranks.exists():
            rows += capture_rows("43,915 launches (rocprofv3)", training, scratch)
            rows += capture_rows("four ranks (PyTorch)", ranks, scratch)
        samples = million_samples(scratch / "samples_results.json")
        [cost] = measure((SAMPLED, samples))
        what = f"a million PC samples ({samples.stat().st_size / 1e9:.1f} GB of JSON)"
        rows.append(Row(f"Open {what}", cost.seconds, None, "", "s"))
        rows.append(Row(f"Peak heap, {what}", cost.heap_mb, None, "", "MB"))
    report(*rows)


if __name__ == "__main__":
    main()
