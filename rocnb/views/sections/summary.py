"""The top of a result: what ran where, and how complete the record is."""

from rocnb.analysis.common import cached
from rocnb.analysis.completeness import completeness
from rocnb.analysis.elapsed.summary import elapsed
from rocnb.analysis.gaps import is_reduced
from rocnb.analysis.kernels.distortion import distortion
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.traces.cycles import is_traced
from rocnb.capture import Capture
from rocnb.views.model.clocks import extent
from rocnb.views.model.formats import MISSING, duration, percent, plural, short_duration
from rocnb.views.model.names import kernel_names
from rocnb.views.wording.traced import trace_headline
from rocnb.views.wording.verdict import host_verdict, unprofiled_time, verdict


def headline(capture: Capture) -> str:
    if sentence := verdict(capture):
        return sentence
    if is_traced(capture):
        return trace_headline(capture)
    if samples := completeness(capture).samples:
        return f"{plural(samples, 'PC sample')}, with no record of kernel times."
    if sentence := host_verdict(capture):
        return sentence
    if launches := completeness(capture).recorded:
        return f"{plural(launches, 'launch', 'launches')}, with no record of kernel times."
    span = extent(capture)
    return f"No kernels were recorded{f' in {duration(span[1] - span[0])}' if span else ''}."


@cached
def brief(capture: Capture) -> dict[str, object]:
    """For a list of runs."""
    times, top = elapsed(capture), kernels(capture).head(1)
    recorded = MISSING if times.recorded_ns is None else short_duration(times.recorded_ns)
    partial = ", partial" if capture.metadata.partial else ""
    shares = zip(top["percent"], kernel_names(capture).labels(top), strict=True)
    return {
        "simulated": capture.metadata.simulated,
        "time": (recorded if times.unprofiled_ns is None else unprofiled_time(capture)) + partial,
        "topKernel": next((f"{percent(share)} {label}" for share, label in shares), None),
    }


def facts(capture: Capture) -> list[str]:
    metadata, counts = capture.metadata, completeness(capture)
    found = [metadata.partial and "PARTIAL", metadata.name, metadata.device or "Unknown device"]
    launches = plural(counts.launched, "launch", "launches")
    if is_reduced(capture):
        found.append(f"{launches}, reduced to totals")
    elif counts.totalled == counts.launched > 0 and not metadata.is_live:
        found.append(f"the totals of {launches}")
    elif counts.launched:
        found.append(f"{counts.recorded:,} of {launches} recorded")
    if counts.skipped:
        found.append(f"{counts.skipped:,} outside the selection")
    if is_traced(capture):
        waves = plural(len(capture["waves"]), "wave") if len(capture["waves"]) else "totals"
        found.append(f"{waves} of a thread trace")
    if counts.samples:
        method = (metadata.sampling_method or "PC").replace("_", "-")
        found.append(plural(counts.samples, f"{method} sample"))
    if counts.samples_left_out:
        found.append(f"{counts.samples_left_out:,} left out for lack of an instruction")
    if no_kernel := counts.unattributed_samples - counts.samples_left_out:
        found.append(f"{no_kernel:,} with no kernel")
    if counts.invalid_samples:
        found.append(f"{counts.invalid_samples:,} rejected by the hardware")
    if (processes := len(capture["processes"])) > 1:
        found.append(f"{processes:,} processes")
    return [fact for fact in found if fact]


def losses(capture: Capture) -> list[str]:
    counts, is_live = completeness(capture), capture.metadata.is_live
    found = list(distortion(capture))
    if counts.dropped:
        launches = plural(counts.dropped, "launch", "launches")
        why = "that never reported an end" if is_live else "with no usable record"
        found.append(f"No table holds the {launches} {why}.")
    if counts.totalled and not is_reduced(capture):
        launches = plural(counts.totalled, "launch", "launches")
        why = "past the memory budget" if is_live else "that a file of statistics sums up"
        found.append(f"Only the kernel totals hold the {launches} {why}.")
    if counts.repaired:
        found.append(f"Repaired: {plural(counts.repaired, 'record')} that could not be true.")
    if counts.dropped_records:
        found.append(f"Lost: {counts.dropped_records:,} of the samples, calls, copies and markers.")
    return found
