"""Sentences that say why something is missing. No table is ever empty without one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rocnb.arch.lookup import capture_archs
from rocnb.capture import Capture
from rocnb.capture.names import matches
from rocnb.collect.decode.recording import Recording
from rocnb.devices.rocm import sampling
from rocnb.options import Options
from rocnb.processes import process_name

_MOST_NAMES = 12
# By the causes of native/launch/hooks/exec.cpp.
_UNFOLLOWED = {
    "environment": "started without the LD_PRELOAD and ROCNB_LAUNCH that rocnb had set: {}. Pass "
    "both on.",
    "setuid": "setuid: {}.",
    "container": "in a container: {}. Run `rocnb profile` inside it.",
    "host": "on another host or in another job: {}. Run `rocnb profile` there.",
    "profile": "in a profile of their own: {}.",
}


def recording_notes(capture: Capture, recording: Recording, options: Options) -> Iterator[str]:
    """What went wrong in one process."""
    yield from (note["text"] for note in recording.rows("notes"))
    status = recording.rows("status")[-1]
    for gpu in recording.rows("gpus") if options.pc_sampling else ():
        setting = gpu["sampling_method"], gpu["sampling_interval"]
        if note := sampling.note(gpu["gpu"], gpu["sampling_problem"], *setting):
            yield note
        if (options.pc_sampling_interval or gpu["sampling_interval"]) < gpu["sampling_interval"]:
            yield (
                f"GPU {gpu['gpu']} was already set to {sampling.describe(*setting)}, so "
                f"--pc-sampling-interval {options.pc_sampling_interval} could not be had."
            )
    if unfinished := recording.rows("unfinished"):
        names = capture["symbols"].set_index("symbol_id")["name"].to_dict()
        counts = Counter(
            names.get(launch["symbol_id"], "an unnamed kernel") for launch in unfinished
        )
        yield (
            f"{len(unfinished)} launches never reported their end and have no times: "
            f"{listed(f'{name} ({count})' for name, count in counts.items())}. If they were "
            f"still running, allow more than --wait {options.kernel_wait_seconds}, or synchronise "
            "in the cell."
        )
    if not status["finished"]:
        pid = recording.rows("processes")[0]["pid"]
        pending = f" {status['pending_launches']} of its launches had not finished."
        yield (
            f"Process {pid} ended abruptly, so {_lost_in_a_crash(capture)} may be missing."
            + pending * bool(status["pending_launches"])
        )
    if status["over_budget"]:
        yield (
            f"The memory budget of {options.memory_budget} MB was spent. From then on each "
            "kernel's totals are exact, but single launches, samples, calls and markers were not "
            "kept. Profile less, or raise --memory-budget."
        )
    launches = capture["dispatches"]
    if "hip_runtime_api" in options.domains and _lacks_calls(capture, recording):
        yield (
            "There are no runtime calls, and launches have no stream: they were not made through "
            "HIP, or through one that was built without rocprofiler-register, as Debian's is."
        )
    if unnamed := int(launches["symbol_id"].isna().sum()):
        yield (
            f"{unnamed} launches have no name, because their code was loaded before rocnb. "
            "Restart the kernel and run %load_ext rocnb first."
        )


def _lacks_calls(capture: Capture, recording: Recording) -> bool:
    """Whether there are launches, and none of them was made inside a traced call."""
    calls = capture["dispatches"]["correlation_id"]
    return len(calls) > 0 and "api_calls" not in recording and bool(calls.isna().all())


def run_notes(
    capture: Capture,
    opened: Sequence[str],
    launched: Sequence[str],
    options: Options,
    why_no_launches: str,
) -> Iterator[str]:
    """What a whole run, of any number of processes, did not find."""
    if absent := [name for name in options.regions if name not in opened]:
        seen = f"These did: {listed(map(repr, opened))}." if opened else "No region did."
        variable = dict(options.from_environment).get("regions")
        named = f"A region in {variable}" if variable else f"The region {listed(map(repr, absent))}"
        yield f"{named} never opened during the profile. {seen}"
    for pattern in options.kernel if launched else ():
        if not any(matches(name, pattern) for name in launched):
            yield f"No kernel matches --kernel {pattern}. These ran: {listed(launched)}."
    metadata = capture.metadata
    if len(capture["dispatches"]) or len(capture["overflow"]) or metadata.dropped_launches:
        explained = len(capture["counters"]) or len(capture["overflow"])
        if options.pc_sampling and capture["samples"].empty and not explained:
            yield (
                "No PC samples: the kernels ended between the sampler's ticks. Launch them more "
                "often, or use a smaller --pc-sampling-interval."
            )
    elif "kernel_dispatch" not in options.domains:
        yield "No kernels were traced, because --domains leaves out kernel_dispatch."
    elif metadata.skipped_launches:
        skipped = metadata.skipped_launches
        yield f"All {skipped} launches were left out by regions, a pause or a filter."
    else:
        yield why_no_launches


def unfollowed_notes(reports: bytes) -> Iterator[str]:
    """From the lines in which processes named the programs that rocnb could not enter."""
    lines = [line.partition(" ") for line in reports.decode(errors="replace").splitlines()]
    for cause, sentence in _UNFOLLOWED.items():
        if names := dict.fromkeys(name for own, _, name in lines if own == cause):
            yield f"rocnb cannot see any GPU work of the processes {sentence.format(listed(names))}"


def unrecorded_note(pids: Sequence[int]) -> str:
    return (
        f"These child processes hold the GPU, and were not recorded: "
        f"{listed(map(process_name, pids))}. Call rocnb.follow_children() before you start them, "
        "and profiles record them too."
    )


def _lost_in_a_crash(capture: Capture) -> str:
    return capture_archs(capture)[0].lost_in_a_crash


def listed(names: Iterable[str]) -> str:
    every = [name if len(name) <= 80 else name[:79] + "…" for name in names]
    more = f" and {len(every) - _MOST_NAMES} more" * (len(every) > _MOST_NAMES)
    return ", ".join(every[:_MOST_NAMES]) + more
