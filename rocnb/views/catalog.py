"""Every public table of a profile, by name."""

import functools
from collections.abc import Callable

import pandas as pd

from rocnb.analysis.counters.tables import counters, metrics
from rocnb.analysis.elapsed.overhead import overhead
from rocnb.analysis.host import calls, idle, lines, readings, stacks
from rocnb.analysis.kernels import activity, regions, summary
from rocnb.analysis.kernels.regions import declared
from rocnb.analysis.kernels.tables import dispatches
from rocnb.analysis.lanes import columns
from rocnb.analysis.model import communication, compiled, library_lines, memory, modules, operators
from rocnb.analysis.ranks.tables import collectives, ranks, steps
from rocnb.analysis.sampling import blame, mix, samples
from rocnb.analysis.sampling.tally import unit
from rocnb.analysis.traces.iterations import iterations
from rocnb.analysis.traces.waves import waves
from rocnb.capture import Capture
from rocnb.views.wording.findings import findings


@functools.wraps(samples.stalls)
def _stalls(capture: Capture) -> pd.DataFrame:
    """A thread trace has cycles."""
    names = {"percent_of_samples": f"percent_of_{unit(capture)}s"}
    return samples.stalls(capture).rename(columns=names)


TABLES: dict[str, Callable[[Capture], pd.DataFrame]] = {
    "dispatches": dispatches,
    "kernels": summary.kernel_summary,
    "kernel_sizes": summary.kernel_sizes,
    "operators": operators.operators,
    "modules": modules.modules,
    "markers": regions.markers,
    "regions": declared.regions_with_rates,
    "copies": activity.copies,
    "api_calls": activity.api_calls,
    "instructions": columns.instructions,
    "stalls": _stalls,
    "lines": samples.lines,
    "blame": blame.blame,
    "instruction_mix": mix.instruction_mix,
    "pipes": mix.pipes,
    "waves": waves,
    "iterations": iterations,
    "findings": findings,
    "counters": counters,
    "metrics": metrics,
    "idle": idle.idle,
    "idle_lines": idle.idle_lines,
    "gaps": idle.gaps,
    "python_lines": lines.python_lines,
    "library_lines": library_lines.library_lines,
    "generated_kernels": compiled.generated_kernels,
    "stacks": stacks.stacks,
    "sampled_functions": stacks.sampled_functions,
    "calls": calls.calls,
    "functions": calls.functions,
    "locks": calls.locks,
    "gpu_metrics": readings.gpu_metrics,
    "overhead": overhead,
    "processes": activity.processes,
    "ranks": ranks,
    "steps": steps,
    "collectives": collectives,
    "communication": communication.communication,
    "memory": memory.memory,
    "allocations": memory.allocations,
}
