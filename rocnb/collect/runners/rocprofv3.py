"""Launch or attach through AMD's own command, and read what it writes."""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocnb import formats
from rocnb.capture import Capture, Metadata
from rocnb.capture.filter import filter_by_settings
from rocnb.capture.sources import with_more_sources
from rocnb.collect.decode.assemble import settings_of
from rocnb.collect.decode.explain import run_notes
from rocnb.collect.decode.sources import read_sources
from rocnb.collect.runners.passes import Pass, one_pass
from rocnb.collect.supervised.program import Program
from rocnb.devices.device import Device
from rocnb.devices.rocm.counters import COUNTER_DEFINITIONS
from rocnb.devices.rocm.device import RocmDevice
from rocnb.errors import DeviceError, OptionError, ProgramError
from rocnb.options import Options, flag_of
from rocnb.progress import Progress

_BEYOND_IT = (
    *("regions", "memory_budget", "attachable", "threads", "functions"),
    *("sample", "sample_hz", "sample_clock", "sample_threads"),
)
_TRACES = {
    "kernel_dispatch": "--kernel-trace",
    "hip_runtime_api": "--hip-runtime-trace",
    "memory_copy": "--memory-copy-trace",
    "marker_api": "--marker-trace",
}
_SAMPLING = {"stochastic": ("cycles", 1 << 20), "host_trap": ("time", 512)}
_START_ATTACHABLE = "Start it with `rocnb profile --attachable -- COMMAND`"


class Rocprofv3Run:
    """The `Backend` that runs a program under rocprofv3."""

    def __init__(self, command: Sequence[str], run: Pass, device: Device, folder: Path) -> None:
        self._options, self._folder = run.options, folder / "output"
        if beyond := [
            name
            for name in _BEYOND_IT
            if name in run.options.given() and getattr(run.options, name)
        ]:
            raise OptionError(
                f"rocprofv3 cannot honour {flag_of(beyond[0])}.",
                "Leave it out, or use rocnb's own collector (--backend sdk).",
            )
        if ("marker_api" in run.options.domains) != (
            "marker_core_range_api" in run.options.domains
        ):
            raise OptionError(
                "rocprofv3 has one switch for markers and ranges.",
                "Give --domains both marker_api and marker_core_range_api, or neither.",
            )
        if not isinstance(device, RocmDevice) or not (tool := _find(device)):
            raise DeviceError(
                f"{run.options.rocprofv3_flag} needs an AMD GPU and the rocprofv3 command, in "
                "ROCM_PATH/bin or on PATH.",
                "Leave the option out to use rocnb's own collector.",
            )
        self.variables = {"ROCPROF_TMPDIR": str(folder), "ROCNB_LAUNCH": ""}
        self.command = [
            tool,
            *(flag for domain, flag in _TRACES.items() if domain in run.options.domains),
            *_sampling_flags(run.options, device),
            *_counter_flags(run),
            *trace_flags(run.options),
            *("--output-format", "json", "--output-directory", str(self._folder)),
            *("--output-file", "%hostname%_%pid%", "--log-level", "fatal"),
            *(("--", *command) if command else ()),
        ]

    def started(self) -> None:
        """rocprofv3 needs nothing of us while it runs."""

    def ended(self, status: int) -> int:
        return status

    def write_error(self) -> str | None:
        return (
            "No space left on device" if not shutil.disk_usage(self._folder.parent).free else None
        )

    def read(self, progress: Progress) -> Capture:
        files = sorted(self._folder.rglob("*.json"))
        if not files or self.write_error():
            note = "rocprofv3 wrote nothing: the program used no GPU, or did not end normally."
            return Capture.build(Metadata("rocprofv3", notes=(note,)))
        capture = formats.read([self._folder] if self._options.att else files, progress=progress)
        # We started it here, so the files that it names are the user's own.
        named_files = capture["listing"]["file"].dropna().unique()
        capture = with_more_sources(capture, read_sources(named_files))
        named = capture.with_metadata(
            name=self._options.name,
            blocks=self._options.block,
            formulas=self._options.metric,
            settings=settings_of(self._options),
        )
        launched = capture["symbols"]["name"].dropna().unique().tolist()
        kept = _with_traces_kept(named) if self._options.att else filter_by_settings(named)
        return kept.with_notes(*run_notes(kept, (), launched, self._options, "No kernel ran."))


def _with_traces_kept(capture: Capture) -> Capture:
    """rocprofv3 counts each variant's launches apart, so `-d` could drop what it traced."""
    if capture["traced"].empty and not capture["dispatches"].empty:
        capture = capture.with_notes("rocprofv3 decoded no thread trace of the chosen launches.")
    settings = capture.metadata.settings
    by_name = filter_by_settings(capture.with_metadata(settings=replace(settings, dispatch=())))
    kept = filter_by_settings(capture)
    return kept if len(kept["traced"]) == len(by_name["traced"]) else by_name


def attach_with_rocprofv3(
    options: Options, device: Device, folder: Path, interrupted: threading.Event, progress: Progress
) -> Capture:
    pid = options.attach_pid
    tool = _find(device) if isinstance(device, RocmDevice) else None
    usage = subprocess.run([tool, "--help"], capture_output=True).stdout if tool else b""
    if b"--attach-duration-msec" not in usage:
        raise ProgramError(
            f"Process {pid} was not started for attaching, and no rocprofv3 that can attach (ROCm "
            "7.1 or later) is installed.",
            f"{_START_ATTACHABLE}.",
        )
    if not options.attach_duration_msec:
        raise OptionError("rocprofv3 attaches for a set time.", "Add --attach-duration-msec.")
    passes = one_pass(options, device)
    if len(passes.counter_sets) + options.pc_sampling > 1:
        raise OptionError(
            "These blocks take several passes; rocprofv3 attaches for one.", f"{_START_ATTACHABLE}."
        )
    run = Rocprofv3Run((), passes, device, folder)
    command = [
        *run.command,
        *("--attach", str(pid), "--attach-duration-msec", str(options.attach_duration_msec)),
        *(["--attach-sync-output"] if b"--attach-sync-output" in usage else []),
    ]
    with Program(command, {**os.environ, **run.variables}, relay=True, folder=folder) as program:
        program.wait(options.wait_seconds, interrupted, progress)
        if not interrupted.is_set() and (failure := program.failure(command)):
            raise ProgramError(
                failure,
                "It needs ptrace rights, and a process that began with ROCP_TOOL_ATTACH=1. "
                f"{_START_ATTACHABLE} to need neither.",
                program.status,
                program.tail,
            )
        return run.read(progress)


def _find(device: RocmDevice) -> str | None:
    if (root := device.stack.root) is None:
        return None
    return shutil.which("rocprofv3", path=root / "bin") or shutil.which("rocprofv3")


def _sampling_flags(options: Options, device: RocmDevice) -> Iterator[str]:
    if not options.pc_sampling:
        return
    offers = {offer.method: offer for offer in device.sampling_offers()}
    method = options.pc_sampling_method or ("stochastic" if "stochastic" in offers else "host_trap")
    unit, default = _SAMPLING[method]
    offer = offers[method]
    interval = options.pc_sampling_interval or min(
        max(default, offer.min_interval), offer.max_interval
    )
    yield from ("--pc-sampling-beta-enabled", "--pc-sampling-method", method)
    yield from ("--pc-sampling-unit", unit, "--pc-sampling-interval", str(interval))


def trace_flags(options: Options) -> Iterator[str]:
    if not options.att:
        return
    yield "--att"
    if options.kernel:
        # It searches the demangled name, with an ECMAScript pattern.
        plain = (re.sub(r"[\\^$.|+()\[\]{}]|^-", r"\\\g<0>", word) for word in options.kernel)
        yield "--kernel-include-regex"
        yield "|".join(word.replace("*", ".*").replace("?", ".") for word in plain)
    if options.dispatch:
        yield "--kernel-iteration-range"
        yield from (f"[{first}-{last}]" for first, last in options.dispatch)


def _counter_flags(run: Pass) -> Iterator[str]:
    for names in run.counter_sets:
        yield from ("--extra-counters", str(COUNTER_DEFINITIONS), "--pmc", *names)
