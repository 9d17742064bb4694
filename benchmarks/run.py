"""Run every benchmark that this machine can, and print the table of docs/performance.md."""

import subprocess
import sys
from pathlib import Path

from harness import HEADER

from rocnb.devices.cuda import has_nvidia_gpu

BENCHMARKS = [
    "loading",
    "launches",
    "tables",
    "blame",
    "libraries",
    "open",
    "host",
    "ranks",
    "diagnosis",
    "frames",
]
BENCHMARKS += ["traces", "cells", "waits", "operators", "growth"]
BENCHMARKS += ["nvidia", "models", "tuning"] * has_nvidia_gpu()

failed = []
print(HEADER, flush=True)
for name in sys.argv[1:] or BENCHMARKS:
    script = Path(__file__).with_name(f"{name}.py")
    done = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True)
    rows = [row for row in done.stdout.splitlines() if row.startswith("|") and row not in HEADER]
    print(*rows, sep="\n", end="\n" * bool(rows), flush=True)
    failed += [name] * (done.returncode != 0 or not rows)
if failed:
    print(f"\nNot measured: {', '.join(failed)}. Their messages are above.")
