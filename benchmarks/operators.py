"""From a PyTorch trace to its operators, beside TraceLens's report of the same trace.

    python benchmarks/operators.py [--tracelens PYTHON] [TRACE...]

PYTHON, or else $TRACELENS_PYTHON, is an interpreter that has TraceLens. The default traces are from
its own tests. Each figure is the CPU time of a fresh process, after its imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Row, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.backends import CAPTURES

PROGRAM = """
import sys, time
{}
path, began = sys.argv[1], time.process_time()
{}
print("\\n", time.process_time() - began)
"""
IMPORTS = """
import rocnb.formats.combine, rocnb.job, rocnb.result, rocnb.views.render.html, rocnb.views.result
"""
OURS = {
    "to its table of operators": (IMPORTS, "assert len(rocnb.open(path).operators)"),
    "to the whole result": (IMPORTS, "rocnb.open(path)._repr_mimebundle_(pictures=False)"),
}
THEIRS = (
    "from TraceLens.Reporting.generate_perf_report_pytorch import generate_perf_report_pytorch",
    "generate_perf_report_pytorch(path, output_xlsx_path='report.xlsx')",
)


def seconds(python: str, program: tuple[str, str], trace: Path) -> float:
    command = [python, "-c", PROGRAM.format(*program), trace.resolve()]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return float(done.stdout.split()[-1])


def main() -> None:
    answers = sorted(CAPTURES.parent.glob("operators/mi300x-*/answers.json"))
    known = [one.parent / json.loads(one.read_text())["open"] for one in answers]
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("traces", nargs="*", type=Path, default=known)
    parser.add_argument("--tracelens", metavar="PYTHON", default=os.environ.get("TRACELENS_PYTHON"))
    given = parser.parse_args()
    if not given.traces:
        parser.error("name a trace")
    rows = []
    for trace in given.traces:
        theirs = seconds(given.tracelens, THEIRS, trace) if given.tracelens else None
        for what, program in OURS.items():
            ours = seconds(sys.executable, program, trace)
            rows.append(Row(f"From {trace.name} {what}", ours, theirs, "TraceLens's report", "s"))
    report(*rows)


if __name__ == "__main__":
    main()
