"""The public functions. They import pandas and the views only when they are first called."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from rocnb.devices.arming import current_device
from rocnb.devices.diagnosis import Report, diagnose
from rocnb.errors import OptionError
from rocnb.job import Job, Profiling, as_profile
from rocnb.options import Options, StrPath

if TYPE_CHECKING:
    import pandas as pd

    from rocnb.comparison import Comparison
    from rocnb.result import Profile


def profile(**options: Any) -> Profiling:
    """Profile a `with` block. It gives a Profile, which is filled when the block ends.

    Args:
        **options: The options of `%%rocprof` as keywords, such as `block=21`, `kernel="gemm"` or
            `save="run.rocnb"`. `%%rocprof?` lists them.

    Example:
        >>> with rocnb.profile(block=21) as p:
        ...     model(batch)
        >>> p.kernels
    """
    return Profiling(Options.from_keywords("cell", options))


def follow_children() -> None:
    """Let profiles record the processes that start from now on, such as an inference engine's.

    A child that starts during a profile needs no such call. Between profiles it records nothing.

    Example:
        >>> rocnb.follow_children()
        >>> llm = vllm.LLM(model)
    """
    from rocnb.collect.runners import children

    children.follow_children(current_device())


def launch(command: Iterable[StrPath], **options: Any) -> "Profile":
    """Run a program, given as a list of words, under the collector. No shell reads them.

    Args:
        command: The program and its arguments.
        **options: The options of `%rocprof` as keywords, such as `block=[2, 21]`.

    Raises:
        ProgramError: The program failed. Its `profile` has what was recorded until then.

    Example:
        >>> p = rocnb.launch(["./app", "input.txt"], block=21)
    """
    if isinstance(command, str | os.PathLike):
        raise OptionError('Give the command as a list of words, such as ["./app", "input.txt"].')
    words = [str(word) for word in command]
    return Job(Options.from_keywords("launch", options)).launch(words)


def attach(pid: int, **options: Any) -> "Profile":
    """Record a running process for `attach_duration_msec`, or until an interrupt.

    Args:
        pid: A process of yours, started with `rocnb profile --attachable` or for rocprofv3.
        **options: The options of `%rocprof` as keywords, such as `attach_duration_msec`.

    Example:
        >>> p = rocnb.attach(4711, attach_duration_msec=2000)
    """
    return Job(Options.from_keywords("attach", {**options, "attach_pid": str(pid)})).attach()


def open(paths: StrPath | Iterable[StrPath], *, client: Any = None, **options: Any) -> "Profile":
    """Open a saved profile or another tool's capture: a file, a folder or a list of them.

    Args:
        paths: What to open. Several files, such as one for each rank, make one profile.
        client: A Dask client. Its workers then read the files, and only summaries come back.
        **options: Filters, such as `kernel="gemm"`, `source_root` and the options for output.

    Example:
        >>> p = rocnb.open("trace.pt.trace.json.gz", source_root="~/model")
    """
    return Job(Options.from_keywords("open", {**options, "path": paths})).open(client)


def compare(
    before: "Profile | StrPath", after: "Profile | StrPath", pairs: Mapping[Any, Any] | None = None
) -> "Comparison":
    """What changed between two profiles or files. `pairs` matches kernels that were renamed.

    Args:
        before: A profile, or the path of anything that `rocnb.open` reads.
        after: The same, for the newer run.
        pairs: The new name of each renamed kernel, by its old name.

    Example:
        >>> rocnb.compare("baseline.rocnb", p, pairs={"naive": "tiled"}).verdict
    """
    from rocnb.comparison import Comparison

    return Comparison(as_profile(before), as_profile(after), pairs)


def list_metrics(block: Any = None, arch: str | None = None) -> "pd.DataFrame":
    """The metrics of all blocks, or of these, with their formulas and meanings.

    Args:
        block: A block's number or alias, or a list of them.
        arch: The GPU architecture whose formulas to give.

    Example:
        >>> rocnb.list_metrics(block=2)
    """
    from rocnb.analysis.counters import definitions

    return definitions.list_metrics(Options.from_keywords("open", {"block": block}).block, arch)


def list_counters() -> "pd.DataFrame":
    """This GPU's counters, for `pmc=` and `metric=`: each `counter`, its `block` and `meaning`.

    A counter that is derived from others has no block.

    Example:
        >>> rocnb.list_counters().query("block == 'SQ'")
    """
    import pandas as pd

    from rocnb.devices.arming import current_device

    device = current_device()
    arch = device.counter_architecture()
    rows = [(name, one.block, one.meaning) for name, one in sorted(device.counters().items())]
    table = pd.DataFrame(rows, columns=["counter", "block", "meaning"], dtype="string")
    table.attrs = {"arch": arch, "simulated": device.kind == "sim"}
    return table


def measure_ceilings() -> "pd.DataFrame":
    """Measure the current GPU's bandwidths and arithmetic peaks, in a few seconds.

    They are remembered, and replace the data sheet's on the roofline and in `peak_percent`.
    Each row has a `kind` of unit, what it is `of`, its `rate` and the `data_sheet`'s in `unit`,
    and the `percent` of that.

    Example:
        >>> rocnb.measure_ceilings().query("kind == 'matrix'")
    """
    from rocnb.analysis.counters.ceilings import beside_the_data_sheet
    from rocnb.formats.ceilings import remember
    from rocnb.hip.ceilings import measure
    from rocnb.progress import working

    with working("Measuring") as progress:
        measured = measure(progress)
    remember(measured)
    return beside_the_data_sheet(*measured)


def doctor(self_test: bool = False) -> Report:
    """Check the driver, permissions, SDK, sampling methods and rival profilers.

    Args:
        self_test: Also profile a known kernel, and check what comes back.

    Example:
        >>> rocnb.doctor(self_test=True).ok
    """
    if not self_test:
        return diagnose()
    from rocnb.selftest import tested

    return tested(diagnose())
