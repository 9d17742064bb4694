"""The subcommands that give a profile, a comparison or a report."""

import argparse
import contextlib
import faulthandler
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rocnb import api
from rocnb.errors import OptionError, RegressionError
from rocnb.job import Job, with_kernels
from rocnb.options import Mode, Options, flag_of, help_text, parse_words
from rocnb.options.declared import DECLARED, GUARDED
from rocnb.outputs import json_of, write_text

_SELF_TEST_SECONDS = 300
_HELP = ("-h", "--help")


def profile(words: Sequence[str]) -> int:
    # A -h after the command is the command's.
    first_help = next((at for at, word in enumerate(words) if word in _HELP), 0)
    own = words[: first_help + 1] if parse_words(words[:first_help])[1] == first_help else ()
    if _wants_help(own, "profile [options] -- COMMAND...", "launch", "attach"):
        return 0
    keywords, taken = parse_words(words)
    is_separated = words[taken : taken + 1] == ["--"]
    command = words[taken + is_separated :]
    if not is_separated:
        _warn_of_options_in(command)
    if "attach_pid" in keywords:
        if command:
            raise OptionError("--attach-pid starts nothing.", "Leave out either it or the command.")
        return _show("attach", keywords, Job.attach)
    if keywords.get("attachable"):
        _become(command, Options.from_keywords("launch", keywords))
    return _show("launch", keywords, lambda job: job.launch(command, relay=False))


def analyze(words: Sequence[str]) -> int:
    if _wants_help(words, "analyze PATH... [options]", "open"):
        return 0
    named, rest = [], list(words)
    while rest:
        taken = parse_words(rest)[1]
        named += rest[:taken] or ["--path", rest[0]]
        del rest[: taken or 1]
    keywords = parse_words(named)[0]
    if not keywords.keys() & {"path", "list_metrics", "list_counters"}:
        raise OptionError("There is nothing to analyze.", "Give a file or a folder.")
    return 0 if _show_sweep(keywords) else _show("open", keywords, Job.open)


def compare(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="rocnb compare", description="Say what changed.")
    parser.add_argument("before")
    parser.add_argument("after")
    parser.add_argument("-k", "--kernel", help="compare only kernels that match")
    parser.add_argument(
        "--pair", action="append", default=[], metavar="OLD=NEW", help="match a renamed kernel"
    )
    parser.add_argument("--check", action="store_true", help="fail beyond the default limits")
    for limit in GUARDED:
        flag = f"--fail-{limit.replace('_', '-')}"
        parser.add_argument(flag, dest=limit, metavar="LIMIT", help="exit with 1 past this rise")
    parser.add_argument("--output-format", choices=("txt", "json"), default="txt")
    parser.add_argument("--output-name", metavar="NAME", help="also write the result to this file")
    given = parser.parse_args(words)
    if unpaired := [pair for pair in given.pair if "=" not in pair]:
        raise OptionError(f"--pair {unpaired[0]} names one kernel.", "Write OLD=NEW.")
    before, after = api.open(given.before), api.open(given.after)
    if given.kernel:
        words = Options.from_keywords("filter", {"kernel": given.kernel}).kernel
        # A position means the kernel that has it in the first run.
        patterns = [
            name
            for word in words
            for name in (
                before.filter(kernel=[word]).kernels["kernel"] if word.isdecimal() else [word]
            )
        ]
        before, after = (with_kernels(profile, patterns) for profile in (before, after))
    comparison = api.compare(before, after, dict(pair.split("=", 1) for pair in given.pair))
    limits = {limit: getattr(given, limit) for limit in GUARDED}
    is_checked = given.check or any(value is not None for value in limits.values())
    failure = None
    try:
        if is_checked:
            comparison.check(**limits)
    except RegressionError as error:
        failure = error
    if given.output_format == "json":
        check = {"passed": not failure, "reasons": failure.reasons if failure else []}
        text = json_of(comparison.to_dict() | ({"check": check} if is_checked else {}))
    else:
        text = repr(comparison)
    _print(text, given.output_format, given.output_name)
    if failure:
        raise failure
    return 0


def ceilings(words: Sequence[str]) -> int:
    summary = "Measure this GPU's bandwidths and arithmetic peaks, and remember them."
    argparse.ArgumentParser(prog="rocnb ceilings", description=summary).parse_args(words)
    print(api.measure_ceilings().to_string(index=False, na_rep="", float_format="{:,.1f}".format))
    return 0


def doctor(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="rocnb doctor", description="Check the GPU and ROCm.")
    parser.add_argument("--self-test", action="store_true", help="also profile a known kernel")
    self_test = parser.parse_args(words).self_test
    # Should ROCm crash or hang, the report still shows where.
    faulthandler.enable()
    faulthandler.dump_traceback_later(_SELF_TEST_SECONDS, exit=True)
    report = api.doctor(self_test)
    faulthandler.cancel_dump_traceback_later()
    print(report)
    return 0 if report.ok else 1


def _warn_of_options_in(command: Sequence[str]) -> None:
    """Otherwise `rocnb profile ./app --save run.rocnb` would run to its end, and save nothing."""
    own = {flag_of(name) for name in DECLARED}
    if flag := next((word for word in command if word.partition("=")[0] in own), None):
        warnings.warn(
            f"{flag} comes after {command[0]}, so it goes to that program and not to rocnb. "
            "Put rocnb's options first, then `--`, then the command.",
            stacklevel=1,
        )


def _wants_help(words: Sequence[str], usage: str, *modes: Mode) -> bool:
    if wanted := any(word in _HELP for word in words):
        print(f"usage: rocnb {usage}\n\n{help_text(modes)}")
    return wanted


def _show(mode: Mode, keywords: dict[str, Any], run: Callable[[Job], object]) -> int:
    if keywords.get("list_metrics"):
        from rocnb.views.sections.counters.metrics import metric_list_page

        print(metric_list_page(Options.from_keywords(mode, {"block": keywords.get("block")}).block))
        return 0
    if keywords.get("list_counters"):
        from rocnb.views.sections.counters.raw import counter_list_page

        print(counter_list_page(api.list_counters()))
        return 0
    job = Job(Options.from_keywords(mode, keywords))
    try:
        run(job)
    finally:
        if job.profile.finished and not job.options.quiet:
            with contextlib.suppress(KeyboardInterrupt):  # a terminal cannot ask for the rest later
                job.profile.fill(job.profile._whole)
            if job.options.output_format == "json":
                print(json_of(job.profile.to_dict()))
            else:
                print(*filter(None, (job.profile, job.profile.comparison)), sep="\n\n")
    return 0


def _show_sweep(keywords: dict[str, Any]) -> bool:
    """False for anything but one saved sweep, as text or as JSON."""
    from rocnb.formats.archive.sweeps import is_sweep

    if keywords.keys() - {"output_format", "output_name"} != {"path"}:
        return False
    options = Options.from_keywords("open", keywords)
    format = options.output_format or "txt"
    if not (
        format in ("txt", "json") and len(options.path) == 1 and is_sweep(Path(options.path[0]))
    ):
        return False
    sweep = api.open(options.path)
    _print(
        json_of(sweep.to_dict()) if format == "json" else repr(sweep), format, options.output_name
    )
    return True


def _print(text: str, format: str, name: str | None) -> None:
    print(text)
    if name:
        write_text(Path(name.removesuffix(f".{format}") + f".{format}"), text)


def _become(command: Sequence[str], options: Options) -> None:
    """The program takes over this process, so that the shell's `$!` is the id to attach to."""
    from rocnb.collect.runners.attached import attachable_environment
    from rocnb.collect.supervised.program import did_not_start

    environment = attachable_environment(command, options)
    if not options.quiet:
        print(f"rocnb: attach with --attach-pid {os.getpid()}", file=sys.stderr, flush=True)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], list(command), environment)
    except OSError as error:
        raise did_not_start(command, error) from None
