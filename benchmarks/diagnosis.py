"""Scores the findings on programs whose fault is known. cases/__init__.py says how to add one.

    python benchmarks/diagnosis.py                  score the profiles kept in recorded/
    python benchmarks/diagnosis.py --record [SET]   first run the cases on this machine's GPU

A fault's saving is measured with no profiler, as the time of its program less that of its twin.
"""

import argparse
import gc
import importlib
import json
import re
import statistics
import subprocess
import sys
import time
import traceback
from dataclasses import dataclass
from pathlib import Path

from cases import Case
from harness import Row, report

HERE = Path(__file__).resolve().parent
RECORDED = HERE / "recorded"
ROUNDS = 3
CLOSE_ESTIMATE, CLOSE_TIME, FALSE_ALARM = 1.5, 0.1, 0.1


def finish():
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.synchronize()


def timed(run):
    began = time.perf_counter_ns()
    run()
    finish()
    return time.perf_counter_ns() - began


def marked_lines(folder, name):
    mark = re.compile(rf"cause: (?:\w+, )*{name}\b")
    return [
        [file.name, number]
        for file in sorted(folder.iterdir())
        if file.is_file()
        for number, text in enumerate(file.read_text().split("\n"), 1)
        if mark.search(text)
    ]


def save(profile, path):
    """Leaves out this machine's folders, and all source text but that of the cases."""
    import pandas as pd

    from rocnb.formats.archive import save

    def portable(table, column):
        text = pd.Series(table[column], dtype="string").str.replace(f"{HERE}/", "", regex=False)
        return text.str.replace(r"\S*(?=/lib/python3)", "", regex=True)

    capture = profile.capture.map_columns("file", portable).map_columns("frames", portable)
    sources = capture["sources"]
    save(capture.replace(sources=sources[sources["file"].str.startswith("cases/")]), path)


def record_case(case, source, folder, twins):
    import rocnb

    runs = [case.build(False), case.build(True)] if case.kind else [case.build()]
    for run in runs:
        timed(run)
    gc.collect()
    rounds = [[timed(run) for run in runs] for _ in range(ROUNDS)]
    for run, suffix in zip(runs[: 1 + twins], ("", "-fixed"), strict=False):
        with rocnb.profile(**case.options) as profile:
            run()
            finish()
        save(profile, folder / f"{case.name}{suffix}.rocnb")
    plain_ns, *fixed_ns = (statistics.median(times) for times in zip(*rounds, strict=True))
    truth = {"kind": case.kind, "lines": marked_lines(source, case.name), "plain_ns": plain_ns}
    truth |= {"fixed_ns": next(iter(fixed_ns), None), "judged": case.judged, "rounds": rounds}
    (folder / f"{case.name}.json").write_text(json.dumps(truth) + "\n")


def serve(file, arguments):
    """Records the cases of one file, when its turn comes."""
    importlib.import_module("rocnb").arm()  # on AMD's GPUs, before a framework starts the runtime
    module = importlib.import_module(f"cases.{file.parent.name}.{file.stem}")
    importlib.import_module("rocnb.result")
    folder = arguments.folder / file.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    print("ready", flush=True)
    sys.stdin.readline()
    failed = False
    for case in list(vars(module).values()):
        if isinstance(case, Case) and re.search(arguments.k, case.name):
            began = time.perf_counter()
            try:
                record_case(case, file.parent, folder, arguments.twins)
            except Exception:
                traceback.print_exc()
                failed = True
            print(f"{case.name}: {time.perf_counter() - began:.1f} s", file=sys.stderr)
    return failed


def record(arguments):
    """The files import their frameworks side by side, and then have the GPU in turn."""
    files = [
        file
        for file in sorted(HERE.glob("cases/*/[!_]*.py"))
        if not arguments.sets or file.parent.name in arguments.sets
        if any(re.search(arguments.k, name) for name in re.findall(r"def (\w+)", file.read_text()))
    ]
    command = [sys.executable, __file__, *sys.argv[1:], "--serve"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    servers = [subprocess.Popen([*command, file], **pipes) for file in files]
    for server in servers:
        server.stdout.readline()
    for file, server in zip(files, servers, strict=True):
        server.communicate("go\n")
        if server.returncode:
            print(f"Not every case of {file.name} was recorded.", file=sys.stderr)


@dataclass(frozen=True)
class Score:
    """What does not apply to a case is None."""

    name: str
    named: bool | None  # the first finding has the right kind and line
    estimated: bool | None  # and its estimate is close to the measured saving
    quiet: bool | None  # a healthy program has no large finding
    timed: bool  # the estimate of the time with no profiler is close
    details: str
    bounded: bool | None = None  # the first finding's gain_ns is at least the measured saving


def score_case(path):
    import rocnb

    truth, profile = json.loads(path.read_text()), rocnb.open(path.with_suffix(".rocnb"))
    plain_ns, found = truth["plain_ns"], profile.findings
    found = found.fillna({"estimate_ns": 0, "gain_ns": 0, "line": 0})
    first = next(iter(found.to_dict("records")), {"kind": None, "estimate_ns": 0, "line": 0})
    place = [Path(str(first.get("file"))).name, first["line"]]
    own_ns = profile.elapsed.unprofiled_ns or 0
    details = f"{own_ns / 1e6:.1f} of {plain_ns / 1e6:.1f} ms; {first['kind']} at line {place[1]}"
    details += f" saves {first['estimate_ns'] / 1e6:.1f} ms"
    close = abs(own_ns - plain_ns) <= CLOSE_TIME * plain_ns
    if truth["kind"] is None:
        quiet = bool((found["estimate_ns"] <= FALSE_ALARM * plain_ns).all())
        return Score(
            path.stem, None, None, quiet if truth.get("judged", True) else None, close, details
        )
    saved_ns, right_kind = plain_ns - truth["fixed_ns"], first["kind"] == truth["kind"]
    near = saved_ns / CLOSE_ESTIMATE <= first["estimate_ns"] <= saved_ns * CLOSE_ESTIMATE
    lines = "/".join(str(line) for _, line in truth["lines"])
    details += f"; truly {truth['kind']} at line {lines} saves {saved_ns / 1e6:.1f} ms"
    named = right_kind and (place in truth["lines"] or not truth["lines"])
    bounded = bool(saved_ns <= first.get("gain_ns", 0))
    return Score(path.stem, named, right_kind and near, None, close, details, bounded)


MEASURES = {
    "named": "the first finding has the right kind and line",
    "estimated": "its estimate is within 1.5 times the saving",
    "quiet": "a healthy program has no finding over 10%",
    "timed": "the time with no profiler is within 10%",
    "bounded": "the saving is no more than gain_ns",
}


def score_set(folder, pattern=""):
    paths = sorted(folder.glob("*.json"))
    return [score_case(path) for path in paths if re.search(pattern, path.stem)]


def rows(name, scores):
    for measure, what in MEASURES.items():
        if known := [one for score in scores if (one := getattr(score, measure)) is not None]:
            title = f"Diagnosis, {name}: {what} ({sum(known)} of {len(known)})"
            yield Row(title, 100 * sum(known) / len(known), None, "", "%")


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("sets", nargs="*", help="folders of cases/; all by default")
    parser.add_argument("--record", action="store_true", help="run the cases on the GPU first")
    parser.add_argument("--twins", action="store_true", help="also keep the twins' profiles")
    parser.add_argument("--folder", type=Path, default=RECORDED, help="where profiles are kept")
    parser.add_argument("-k", default="", help="only the cases whose names match this pattern")
    parser.add_argument("--serve", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        sys.exit(serve(arguments.serve, arguments))
    if arguments.record:
        record(arguments)
    table = []
    for folder in sorted(arguments.folder.glob("*/")):
        if not arguments.sets or folder.name in arguments.sets:
            scores = score_set(folder, arguments.k)
            for score in scores:
                missed = [name for name in MEASURES if getattr(score, name) is False]
                note = f"  MISSED: {', '.join(missed)}" if missed else ""
                print(f"{score.name}: {score.details}{note}", file=sys.stderr)
            table += rows(folder.name, scores)
    report(*table)


if __name__ == "__main__":
    main()
