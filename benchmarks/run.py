"""Runs every benchmark that it can, and prints the rows of docs/performance.md."""

import argparse
import subprocess
import sys
from pathlib import Path

from harness import HEADER

from rocnb.devices.cuda import has_nvidia_gpu

BENCHMARKS = ["cells", "tables", "waits", "operators", "libraries", "blame", "traces", "frames"]
BENCHMARKS += ["loading", "launches", "host", "open", "ranks", "growth", "diagnosis"]
BENCHMARKS += ["nvidia", "models", "tuning"] * has_nvidia_gpu()
_BESIDE_AN_EARLIER_ROCNB = ("cells", "waits", "blame")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=BENCHMARKS)
parser.add_argument("--before", metavar="PYTHON", help="an earlier rocnb's interpreter")
given, failed = parser.parse_args(), []
print(HEADER, flush=True)
for name in given.names:
    command = [sys.executable, Path(__file__).with_name(f"{name}.py")]
    if given.before and name in _BESIDE_AN_EARLIER_ROCNB:
        command += ["--before", given.before]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    rows = [row for row in done.stdout.splitlines() if row.startswith("|") and row not in HEADER]
    print(*rows, sep="\n", end="\n" * bool(rows), flush=True)
    failed += [name] * (done.returncode != 0 or not rows)
if failed:
    print(f"\nNot measured: {', '.join(failed)}. Their messages are above.")
