"""The public functions. They import pandas and the views only when they are first called."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocnb.devices.arming import current_device
from rocnb.devices.diagnosis import Report, diagnose
from rocnb.errors import OptionError
from rocnb.job import Job, Profiling, as_profile
from rocnb.options import Options, StrPath

if TYPE_CHECKING:
    import pandas as pd

    from rocnb.comparison import Comparison
    from rocnb.inspection import Inspection
    from rocnb.result import Profile
    from rocnb.tuning.sweep import Sweep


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
    return Profiling(Options.from_keywords("cell", options)).announced()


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
    return Job(Options.from_keywords("launch", options)).announced().launch(words)


def attach(pid: int, **options: Any) -> "Profile":
    """Record a running process for `attach_duration_msec`, or until an interrupt.

    Args:
        pid: A process of yours, started with `rocnb profile --attachable` or for rocprofv3.
        **options: The options of `%rocprof` as keywords, such as `attach_duration_msec`.

    Example:
        >>> p = rocnb.attach(4711, attach_duration_msec=2000)
    """
    checked = Options.from_keywords("attach", {**options, "attach_pid": str(pid)})
    return Job(checked).announced().attach()


def open(
    paths: StrPath | Iterable[StrPath], *, client: Any = None, **options: Any
) -> "Profile | Any":
    """Open a saved profile or another tool's capture: a file, a folder or a list of them.

    A saved sweep opens as a `Sweep`.

    Args:
        paths: What to open. Several files, such as one for each rank, make one profile.
        client: A Dask client. Its workers then read the files, and only summaries come back.
        **options: Filters, such as `kernel="gemm"`, `source_root` and the options for output.

    Example:
        >>> p = rocnb.open("trace.pt.trace.json.gz", source_root="~/model")
    """
    from rocnb.formats.archive.sweeps import is_sweep

    checked = Options.from_keywords("open", {**options, "path": paths})
    if len(checked.path) == 1 and not options and is_sweep(path := Path(checked.path[0])):
        from rocnb.tuning.sweep import Sweep

        return Sweep.read(path)
    return Job(checked).open(client)


def sweep(
    function: Callable[..., Any],
    configurations: Iterable[Mapping[str, Any]] | None = None,
    /,
    *,
    sizes: str | Iterable[str] | None = None,
    reference: Any = None,
    tolerance: float | None = None,
    flush_cache: bool | None = None,
    time_limit: float | None = None,
    profile: Mapping[str, Any] | None = None,
    **axes: Any,
) -> "Sweep":
    """Time a function for every combination of the axes, and rank them.

    The configurations take turns in random order until their differences are clear. One that
    fails is a row with its error, and an interrupt keeps what is done.

    Args:
        function: Launches the kernels to time. It gets each axis as a keyword.
        configurations: Dicts of keywords, or `triton.Config`s, to combine with the axes.
        sizes: The axes that are problem sizes. Configurations are ranked within each size.
        reference: What the function should return, or a function of some axes that gives it.
        tolerance: The relative error that an output may have. By default its type decides.
        flush_cache: Empty the GPU's caches before each call.
        time_limit: Seconds of timing after the warm-up. By default 0.06 for each configuration,
            and at least 1 second and 12 rounds.
        profile: Options for a profile of each configuration, such as `{"block": 21}`.
        **axes: Each one's values, as a list or as a dict by label.

    Example:
        >>> s = rocnb.sweep(matmul, n=[1024, 4096], BLOCK=[64, 128], sizes="n")
        >>> s.table
    """
    from rocnb.tuning.run import run_sweep

    own = {"sizes": sizes, "reference": reference, "tolerance": tolerance, "profile": profile}
    own |= {"flush_cache": flush_cache, "time_limit": time_limit}
    return run_sweep(function, configurations, axes, own)


def inspect(
    kernel: Any, /, *arguments: Any, arch: str | None = None, **keywords: Any
) -> "Inspection":
    """A kernel's registers, LDS, spills, occupancy and instructions, with no launch and no GPU.

    Args:
        kernel: A `%%hip` module or one of its kernels, a `@triton.jit` function, or what Triton
            compiled from one.
        *arguments: For a Triton function, those of a launch. A text such as "*fp16" can stand for
            an array. With none, it shows each variant that has been compiled.
        arch: For a Triton function, the target, such as "gfx950". The default is the GPU's.
        **keywords: For a Triton function, its constants and options. For HIP, the `threads` of a
            workgroup and its dynamic `lds_bytes`.

    Example:
        >>> rocnb.inspect(matmul, "*fp16", "*fp16", "*fp16", 4096, BLOCK=128, arch="gfx950")
    """
    from rocnb.hip import Kernel, Module
    from rocnb.inspection import inspect_triton

    if not isinstance(kernel, Kernel | Module):
        return inspect_triton(kernel, arguments, arch, keywords)
    if arguments or arch or keywords.keys() - {"threads", "lds_bytes"}:
        raise OptionError(
            "HIP kernels are compiled already, and take only threads= and lds_bytes=.",
            "For another target, compile them with --offload-arch.",
        )
    return kernel._inspected(**keywords)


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
    from rocnb.analysis.counters.metrics import definitions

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
