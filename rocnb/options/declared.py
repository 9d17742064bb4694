"""The options themselves, and which of them go together."""

import dataclasses
import difflib
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from typing_extensions import Self

from rocnb.errors import OptionError
from rocnb.options import values
from rocnb.options.values import PC_SAMPLING

Mode = Literal["cell", "launch", "attach", "open", "filter"]
_MODE_NAMES = {
    "cell": "a cell",
    "launch": "a launched program",
    "attach": "an attached process",
    "open": "an opened capture",
    "filter": "a finished profile",
}
_LIVE = ("cell", "launch", "attach")
_STARTED = ("cell", "launch")
_NEW = (*_LIVE, "open")
_ANY = (*_NEW, "filter")

DOMAINS = (
    "hip_runtime_api",
    "marker_api",
    "marker_core_range_api",
    "kernel_dispatch",
    "memory_copy",
)
# What a comparison's check can limit.
GUARDED = ("elapsed", "slower", "launches", "registers", "spills", "host_copies")
_ENVIRONMENT_DEFAULTS = {
    "regions": "ROCPROFSYS_SELECTED_REGIONS",
    "domains": "ROCPROFSYS_ROCM_DOMAINS",
}


def _option(
    default: Any,
    convert: Callable[[Any], Any],
    value: str | None,
    summary: str,
    modes: Sequence[str] = _ANY,
    short: str | None = None,
) -> Any:
    metadata = {"convert": convert, "value": value, "help": summary, "modes": modes, "short": short}
    return dataclasses.field(default=default, metadata=metadata)


def _flag(summary: str, modes: Sequence[str] = _ANY, short: str | None = None) -> Any:
    return _option(False, values.switch, None, summary, modes, short)


@dataclass(frozen=True)
class Options:
    """Checked options. Build them with `from_keywords`."""

    block: tuple[str, ...] = _option(
        (),
        values.list_of(values.block),
        "BLOCK...",
        "Blocks to collect, by number or alias.",
        _NEW,
        "-b",
    )
    pmc: tuple[str, ...] = _option(
        (), values.counters, "LIST", "Hardware counters to collect, by name.", _LIVE
    )
    metric: tuple[tuple[str, str], ...] = _option(
        (),
        values.formulas,
        "LIST",
        "Metrics of your own, as NAME=FORMULA. Their counters are collected.",
    )
    domains: tuple[str, ...] = _option(
        DOMAINS,
        values.list_of(values.one_of(*DOMAINS)),
        "LIST",
        "What to trace. Default: all.",
        _LIVE,
    )
    pc_sampling_method: str | None = _option(
        None,
        values.one_of("stochastic", "host_trap"),
        "METHOD",
        "stochastic or host_trap. Default: stochastic where the GPU has it.",
        _STARTED,
    )
    pc_sampling_interval: int | None = _option(
        None,
        values.whole(1),
        "N",
        "Cycles (stochastic, default 1048576) or microseconds (host_trap, default 512).",
        _LIVE,
    )
    rerun: bool = _flag("Let a cell run once for each counter pass.", ("cell",))
    sample: bool = _flag("Sample host call stacks. Default with no GPU.", _LIVE)
    sample_hz: int | None = _option(
        None,
        values.whole(0, 10_000),
        "N",
        "Stack samples a second (default 100); 0 takes none.",
        _LIVE,
    )
    sample_clock: str = _option(
        "wall", values.one_of("wall", "cpu"), "CLOCK", "Sample stacks by wall or cpu time.", _LIVE
    )
    sample_threads: tuple[str, ...] = _option(
        (), values.list_of(values.text), "LIST", "Sample only these threads, by name or id.", _LIVE
    )
    memory: bool = _flag("Follow the GPU's allocations, and say what was alive at the peak.", _LIVE)
    threads: bool = _flag("Count and time thread starts, joins, locks and barriers.", _LIVE)
    functions: bool = _flag("Count and time every call of the program's functions.", _STARTED)
    min_function_size: int | None = _option(
        None,
        values.whole(0),
        "BYTES",
        "With --functions, skip smaller native functions.",
        ("launch",),
    )
    overhead: bool = _flag("Report how much the profiler slows the code.", _STARTED)
    wait: int | None = _option(
        None,
        values.whole(0),
        "SECONDS",
        "Give up after this long without progress. Default 30, and 600 for a running kernel.",
        _LIVE,
    )
    memory_budget: int = _option(
        2048, values.whole(1), "MB", "Past this much, keep only each kernel's totals.", _LIVE
    )
    regions: tuple[str, ...] = _option(
        (),
        values.list_of(values.text),
        "LIST",
        "Record only inside ranges with these names.",
        _LIVE,
    )
    kernel: tuple[str, ...] = _option(
        (),
        values.list_of(values.text),
        "LIST",
        "Keep kernels that match; on a finished profile, also positions in the kernel table.",
        short="-k",
    )
    dispatch: tuple[tuple[int, int], ...] = _option(
        (),
        values.list_of(values.span),
        "LIST",
        "Keep these launches of each kernel, from 1; on a finished profile, these dispatch ids.",
        short="-d",
    )
    gpu_id: tuple[int, ...] = _option(
        (), values.list_of(values.whole(0)), "LIST", "Keep these GPUs."
    )
    backend: str = _option(
        "sdk",
        values.one_of("sdk", "rocprofv3"),
        "NAME",
        "Collect with rocnb's own collector (sdk) or through rocprofv3.",
        ("launch", "attach"),
    )
    att: bool = _flag(
        "Take a thread trace through rocprofv3: each kernel's first launch, or those of -k and -d.",
        ("launch",),
    )
    attachable: bool = _flag("Record nothing, and let --attach-pid reach it later.", ("launch",))
    attach_pid: int | None = _option(
        None, values.whole(1, 2**31 - 1), "PID", "Record this running process.", ("attach",)
    )
    attach_duration_msec: int | None = _option(
        None, values.whole(1), "N", "Detach after this long. Default: at an interrupt.", ("attach",)
    )
    cluster: Any = _option(
        None, values.unchanged, "CLIENT", "Record on each worker of this Dask client.", ("cell",)
    )
    path: tuple[str, ...] = _option(
        (),
        values.list_of_paths,
        "PATH",
        "Open this capture; repeat it for several.",
        ("open",),
        "-p",
    )
    source_root: str | None = _option(
        None, values.path, "FOLDER", "Read an opened capture's source from here.", ("open",)
    )
    pc_sampling_sorting_type: str = _option(
        "count",
        values.one_of("count", "offset"),
        "ORDER",
        "Sort shown instructions by count or offset.",
    )
    pc_sampling_rows: int = _option(10, values.whole(0), "N", "Instructions to show; 0 shows all.")
    show: tuple[str, ...] = _option(
        (), values.list_of(values.text), "SECTION", "Open these sections, or all, and print them."
    )
    list_stats: bool = _flag("Show only the top kernels and the dispatch list.")
    list_metrics: bool = _flag("List the blocks and their metrics, and run nothing.")
    list_counters: bool = _flag("List this GPU's counters, and run nothing.")
    baseline: Any = _option(
        None, values.unchanged, "NAME", "Compare with this run, variable or saved file.", _NEW
    )
    pair: tuple[tuple[str, str], ...] = _option(
        (), values.pairs, "LIST", "With --baseline: renamed kernels, each as OLD=NEW.", _NEW
    )
    quiet: bool = _flag("Show nothing.", short="-q")
    name: str | None = _option(None, values.text, "NAME", "Name this run.", short="-n")
    out: str | None = _option(
        None,
        values.variable,
        "VARIABLE",
        "Keep the profile in this variable (magics only).",
        short="-o",
    )
    save: str | None = _option(
        None, values.path, "PATH", "Write the profile to this .rocnb file.", _NEW
    )
    output_format: str | None = _option(
        None,
        values.text,
        "FORMAT",
        "Also write txt, json, or an export format such as perfetto, rocpd, db, html or csv.",
        _NEW,
    )
    output_name: str | None = _option(
        None, values.path, "NAME", "The file or folder for --output-format.", _NEW
    )
    # Options that a variable gave, with its name. Their values are neither shown nor saved.
    from_environment: tuple[tuple[str, str], ...] = ()

    @classmethod
    def from_keywords(cls, mode: Mode, keywords: Mapping[str, Any], in_magic: bool = False) -> Self:
        """Check each value, and refuse an option that `mode` would have to ignore."""
        checked: dict[str, Any] = {}
        for name, value in keywords.items():
            if name not in DECLARED:
                raise no_such_option(name, list(DECLARED))
            if value is None:
                continue
            if name == "out" and not in_magic:
                raise OptionError(
                    "--out names a variable, and is for the magics.",
                    "To write a file, use --save. In Python, keep the returned profile.",
                )
            if name in ("list_metrics", "list_counters"):
                raise OptionError(f"Use `%rocprof {flag_of(name)}` alone, or rocnb.{name}().")
            if mode not in DECLARED[name]["modes"]:
                usable = " or ".join(_MODE_NAMES[other] for other in DECLARED[name]["modes"])
                raise OptionError(
                    f"{flag_of(name)} does not apply to {_MODE_NAMES[mode]}.",
                    f"Leave it out, or use it with {usable}.",
                )
            checked[name] = _convert(name, value, f"{flag_of(name)} {value}")
        records = mode in _LIVE and not checked.get("attachable")
        for name, variable in _ENVIRONMENT_DEFAULTS.items():
            if records and name not in checked and os.environ.get(variable, "").strip():
                checked["from_environment"] = (
                    *checked.get("from_environment", ()),
                    (name, variable),
                )
                checked[name] = _convert(name, os.environ[variable], f"The variable {variable}")
        if checked.get("att") and checked.setdefault("backend", "rocprofv3") != "rocprofv3":
            raise OptionError("Only rocprofv3 takes thread traces.", "Leave out --backend.")
        options = cls(**checked)
        options._check_combination(mode)
        return options

    @property
    def pc_sampling(self) -> bool:
        return PC_SAMPLING in self.block

    @property
    def counter_blocks(self) -> tuple[str, ...]:
        """The requested blocks, tables and metrics that need hardware counters."""
        return tuple(b for b in self.block if b.partition(".")[0] not in ("0", "1", PC_SAMPLING))

    @property
    def counts(self) -> bool:
        """Whether a live run needs hardware counters."""
        return bool(self.counter_blocks or self.pmc or self.metric)

    @property
    def rocprofv3_flag(self) -> str:
        """The option that chose that backend."""
        return "--att" if self.att else "--backend rocprofv3"

    def stack_rate(self, has_gpu: bool) -> int:
        """Host stack samples a second."""
        if self.sample_hz is not None:
            return self.sample_hz
        return 100 if self._asks_for_stacks() or not has_gpu else 0

    @property
    def wait_seconds(self) -> int:
        return 30 if self.wait is None else self.wait

    @property
    def kernel_wait_seconds(self) -> int:
        """For the profile's own kernels. One that is still running shows no other progress."""
        return 600 if self.wait is None else self.wait

    def given(self) -> list[str]:
        """The names of the options that differ from their defaults."""
        return [
            f.name
            for f in dataclasses.fields(self)
            if f.metadata and getattr(self, f.name) != f.default
        ]

    def _asks_for_stacks(self) -> bool:
        return bool(self.sample or self.sample_threads or self.sample_clock != "wall")

    def _check_combination(self, mode: Mode) -> None:
        if self.sample_hz == 0 and self._asks_for_stacks():
            raise OptionError(
                "--sample-hz 0 takes no samples.", "Leave it out, or the other --sample options."
            )
        for name in ("pc_sampling_method", "pc_sampling_interval"):
            if getattr(self, name) and not self.pc_sampling:
                raise OptionError(f"{flag_of(name)} has no effect alone.", "Add --block 21.")
        if self.att and (self.pc_sampling or self.counts or self.attachable):
            raise OptionError(
                "--att needs the GPU to itself.",
                "Leave out --attachable, and collect PC samples and counters in another profile.",
            )
        if (self.rerun or self.overhead) and self.cluster is not None:
            raise OptionError(
                "A cluster's cell runs only once.",
                "Leave out --rerun and --overhead, and choose blocks that fit one run.",
            )
        if self.pair and self.baseline is None:
            raise OptionError("--pair has no effect alone.", "Add --baseline.")
        if self.min_function_size is not None and not self.functions:
            raise OptionError("--min-function-size has no effect alone.", "Add --functions.")
        if self.output_name and self.output_format in (None, "stdout"):
            raise OptionError("--output-name has no effect alone.", "Add --output-format.")
        if mode not in _LIVE:
            return
        if (self.pc_sampling or self.counts or self.att) and "kernel_dispatch" not in self.domains:
            raise OptionError(
                "Samples, counters and traces are of kernels.",
                "Add kernel_dispatch to --domains.",
            )
        if self.pc_sampling and self.counts and (mode == "attach" or self.cluster):
            raise OptionError(
                "Counters and PC sampling cannot take turns safely on a GPU that other processes "
                "may share.",
                "Collect block 21 in a profile of its own.",
            )
        if any(first == 0 for first, _ in self.dispatch):
            raise OptionError("--dispatch counts each kernel's launches from 1.", "Leave out 0.")


DECLARED = {
    option.name: option.metadata for option in dataclasses.fields(Options) if option.metadata
}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _convert(name: str, value: Any, described: str) -> Any:
    try:
        return DECLARED[name]["convert"](value)
    except ValueError as problem:
        raise OptionError(f"{described} is not valid: {problem}.") from None


# What users try as options, and where they find it.
_ELSEWHERE = {
    "device": "Choose it with the variable ROCNB_DEVICE, or with rocnb.arm(device=...).",
    **dict.fromkeys(("h", "help"), "In a notebook, `%%rocprof?` describes every option."),
}


def no_such_option(word: str, known: list[str]) -> OptionError:
    # Without the dashes, which would make any two short options look alike.
    spelled = {option.lstrip("-"): option for option in known}
    name = word.lstrip("-")
    if name in _ELSEWHERE:
        hint = _ELSEWHERE[name]
    elif close := difflib.get_close_matches(name, spelled, n=1):
        hint = f"Did you mean {spelled[close[0]]}?"
    else:
        hint = f"The options are {', '.join(known)}."
    return OptionError(f"There is no option {word}.", hint)


def describe() -> list[tuple[str, str, Sequence[str]]]:
    """Each option's spelling, summary and modes, for help texts and the reference."""
    rows = []
    for name, declared in DECLARED.items():
        flags = ", ".join(filter(None, (declared["short"], flag_of(name))))
        rows.append(
            (
                " ".join(filter(None, (flags, declared["value"]))),
                declared["help"],
                declared["modes"],
            )
        )
    return rows


def help_text(modes: Sequence[str] = _ANY) -> str:
    return "\n".join(
        f"  {spelling}\n{textwrap.indent(textwrap.fill(summary, 72), ' ' * 6)}"
        for spelling, summary, own in describe()
        if set(own) & set(modes)
    )
