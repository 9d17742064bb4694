"""Every option, declared once for the magics, the Python keywords and the command line."""

import dataclasses
import difflib
import keyword
import os
import re
import shlex
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from rocnb.errors import OptionError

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

PC_SAMPLING = "21"
BLOCKS = {
    "0": "topstats",
    "1": "sysinfo",
    "2": "sol",
    "4": "roof",
    "7": "wavefront",
    "10": "cu_ins",
    "11": "cu_pipe",
    "12": "lds",
    "16": "vl1d",
    "17": "l2",
    PC_SAMPLING: "pc_sampling",
}
_BLOCK_OF_ALIAS = {alias: number for number, alias in BLOCKS.items()}
_BLOCK_NUMBER = re.compile(r"\d+(\.\d+){0,2}")
DOMAINS = (
    "hip_runtime_api",
    "marker_api",
    "marker_core_range_api",
    "kernel_dispatch",
    "memory_copy",
)
OUTPUT_FORMATS = ("stdout", "txt", "csv", "db", "perfetto", "rocpd", "html")
_ENVIRONMENT_DEFAULTS = {
    "regions": "ROCPROFSYS_SELECTED_REGIONS",
    "domains": "ROCPROFSYS_ROCM_DOMAINS",
}


def _items(value: Any) -> list[Any]:
    """Text splits at commas, except inside the brackets of a C++ name."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple | set | range) else [value]
    items, depth = [""], 0
    for character in value:
        depth = max(0, depth + (character in "<([") - (character in ">)]"))
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def _list_of(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    def convert_each(value: Any) -> tuple[Any, ...]:
        if not (items := _items(value)):
            raise ValueError("it needs at least one value")
        return tuple(dict.fromkeys(map(convert, items)))

    return convert_each


def _whole(least: int, most: int = 2**63 - 1) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        if not re.fullmatch(r"[0-9]+", str(value)) or not least <= int(value) <= most:
            limit = f" to {most}" if most < 2**63 - 1 else ""
            raise ValueError(f"give a whole number from {least}{limit}")
        return int(value)

    return convert


def _one_of(*choices: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"choose from {', '.join(choices)}")
        return str(value)

    return convert


def _block(value: Any) -> str:
    block = _BLOCK_OF_ALIAS.get(str(value), str(value))
    if not _BLOCK_NUMBER.fullmatch(block) or block.partition(".")[0] not in BLOCKS:
        known = ", ".join(f"{number} ({alias})" for number, alias in BLOCKS.items())
        raise ValueError(f"there is no block {value}. The blocks are {known}")
    return PC_SAMPLING if block.startswith(f"{PC_SAMPLING}.") else block


def _span(value: Any) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]+)(?:[:-]([0-9]+))?", str(value))
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise ValueError("give numbers or inclusive ranges, such as 1,5:8")
    return int(match[1]), int(match[2] or match[1])


def _text(value: Any) -> str:
    if not isinstance(value, str | int) or not str(value) or "\0" in str(value):
        raise ValueError("give some text")
    return str(value)


def _path(value: Any) -> str:
    return os.path.expanduser(_text(os.fspath(value) if isinstance(value, os.PathLike) else value))


def _list_of_paths(value: Any) -> tuple[str, ...]:
    """A comma may be part of a file's name."""
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return tuple(map(_path, value if several else [value]))


def _variable(value: Any) -> str:
    if not str(value).isidentifier() or keyword.iskeyword(value):
        raise ValueError("give the name of a Python variable")
    return str(value)


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("give True or False")
    return value


def _unchanged(value: Any) -> Any:
    return value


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
    return _option(False, _switch, None, summary, modes, short)


@dataclass(frozen=True)
class Options:
    """Checked options. Build them with `from_keywords`."""

    block: tuple[str, ...] = _option(
        (), _list_of(_block), "BLOCK...", "Blocks to collect, by number or alias.", _NEW, "-b"
    )
    domains: tuple[str, ...] = _option(
        DOMAINS, _list_of(_one_of(*DOMAINS)), "LIST", "What to trace. Default: all.", _LIVE
    )
    pc_sampling_method: str | None = _option(
        None,
        _one_of("stochastic", "host_trap"),
        "METHOD",
        "stochastic or host_trap. Default: stochastic where the GPU has it.",
        _STARTED,
    )
    pc_sampling_interval: int | None = _option(
        None,
        _whole(1),
        "N",
        "Cycles (stochastic, default 1048576) or microseconds (host_trap, default 512).",
        _LIVE,
    )
    rerun: bool = _flag("Let a cell run once for each counter pass.", ("cell",))
    sample: bool = _flag("Sample host call stacks. Default with no GPU.", _LIVE)
    sample_hz: int | None = _option(
        None, _whole(0, 10_000), "N", "Stack samples a second (default 100); 0 takes none.", _LIVE
    )
    sample_clock: str = _option(
        "wall", _one_of("wall", "cpu"), "CLOCK", "Sample stacks by wall or cpu time.", _LIVE
    )
    sample_threads: tuple[str, ...] = _option(
        (), _list_of(_text), "LIST", "Sample only these threads, by name or id.", _LIVE
    )
    threads: bool = _flag("Count and time thread starts, joins, locks and barriers.", _LIVE)
    functions: bool = _flag("Count and time every call of the program's functions.", _STARTED)
    min_function_size: int | None = _option(
        None, _whole(0), "BYTES", "With --functions, skip smaller native functions.", ("launch",)
    )
    overhead: bool = _flag("Report how much the profiler slows the code.", _STARTED)
    wait: int = _option(
        30, _whole(0), "SECONDS", "Give up on kernels after this long without progress.", _LIVE
    )
    memory_budget: int = _option(
        2048, _whole(1), "MB", "Past this much, keep only each kernel's totals.", _LIVE
    )
    regions: tuple[str, ...] = _option(
        (), _list_of(_text), "LIST", "Record only inside ranges with these names.", _LIVE
    )
    kernel: tuple[str, ...] = _option(
        (),
        _list_of(_text),
        "LIST",
        "Keep kernels that match; on a finished profile, also positions in the kernel table.",
        short="-k",
    )
    dispatch: tuple[tuple[int, int], ...] = _option(
        (),
        _list_of(_span),
        "LIST",
        "Keep these launches of each kernel, from 1; on a finished profile, these dispatch ids.",
        short="-d",
    )
    gpu_id: tuple[int, ...] = _option((), _list_of(_whole(0)), "LIST", "Keep these GPUs.")
    backend: str = _option(
        "sdk",
        _one_of("sdk", "rocprofv3"),
        "NAME",
        "Collect with rocnb's own collector (sdk) or through rocprofv3.",
        ("launch", "attach"),
    )
    attachable: bool = _flag("Record nothing, and let --attach-pid reach it later.", ("launch",))
    attach_pid: int | None = _option(
        None, _whole(1, 2**31 - 1), "PID", "Record this running process.", ("attach",)
    )
    attach_duration_msec: int | None = _option(
        None, _whole(1), "N", "Detach after this long. Default: at an interrupt.", ("attach",)
    )
    cluster: Any = _option(
        None, _unchanged, "CLIENT", "Record on each worker of this Dask client.", ("cell",)
    )
    path: tuple[str, ...] = _option(
        (), _list_of_paths, "PATH", "Open this capture; repeat it for several.", ("open",), "-p"
    )
    source_root: str | None = _option(
        None, _path, "FOLDER", "Read an opened capture's source from here.", ("open",)
    )
    pc_sampling_sorting_type: str = _option(
        "count", _one_of("count", "offset"), "ORDER", "Sort shown instructions by count or offset."
    )
    pc_sampling_rows: int = _option(10, _whole(0), "N", "Instructions to show; 0 shows all.")
    list_stats: bool = _flag("Show only the top kernels and the dispatch list.")
    list_metrics: bool = _flag("List the blocks and their metrics, and run nothing.")
    baseline: Any = _option(
        None, _unchanged, "NAME", "Compare with this run, variable or saved file.", _NEW
    )
    quiet: bool = _flag("Show nothing.", short="-q")
    name: str | None = _option(None, _text, "NAME", "Name this run.", short="-n")
    out: str | None = _option(
        None, _variable, "VARIABLE", "Keep the profile in this variable (magics only).", short="-o"
    )
    save: str | None = _option(None, _path, "PATH", "Write the profile to this .rocnb file.", _NEW)
    output_format: str | None = _option(
        None, _one_of(*OUTPUT_FORMATS), "FORMAT", f"Also write {', '.join(OUTPUT_FORMATS)}.", _NEW
    )
    output_name: str | None = _option(
        None, _path, "NAME", "The file or folder for --output-format.", _NEW
    )

    @classmethod
    def from_keywords(cls, mode: Mode, keywords: Mapping[str, Any], in_magic: bool = False) -> Self:
        """Check each value, and refuse an option that `mode` would have to ignore."""
        values = {}
        for name, value in keywords.items():
            if name not in _DECLARED:
                raise _unknown(name, list(_DECLARED))
            if value is None:
                continue
            if name == "out" and not in_magic:
                raise OptionError("--out is for the magics. In Python, keep the returned profile.")
            if name == "list_metrics":
                raise OptionError("Use `%rocprof --list-metrics` alone, or rocnb.list_metrics().")
            if mode not in _DECLARED[name]["modes"]:
                usable = " or ".join(_MODE_NAMES[other] for other in _DECLARED[name]["modes"])
                raise OptionError(
                    f"{flag_of(name)} does not apply to {_MODE_NAMES[mode]}. "
                    f"Leave it out, or use it with {usable}."
                )
            values[name] = _convert(name, value, f"{flag_of(name)} {value}")
        for name, variable in _ENVIRONMENT_DEFAULTS.items():
            if mode in _LIVE and name not in values and os.environ.get(variable, "").strip():
                values[name] = _convert(name, os.environ[variable], f"The variable {variable}")
        options = cls(**values)
        options._check_combination(mode)
        return options

    @property
    def pc_sampling(self) -> bool:
        return PC_SAMPLING in self.block

    @property
    def counter_blocks(self) -> tuple[str, ...]:
        """The requested blocks, tables and metrics that need hardware counters."""
        return tuple(b for b in self.block if b.partition(".")[0] not in ("0", "1", PC_SAMPLING))

    def stack_rate(self, has_gpu: bool) -> int:
        """Host stack samples a second."""
        if self.sample_hz is not None:
            return self.sample_hz
        asked = self.sample or self.sample_threads or self.sample_clock != "wall"
        return 100 if asked or not has_gpu else 0

    def given(self) -> list[str]:
        """The names of the options that differ from their defaults."""
        return [f.name for f in dataclasses.fields(self) if getattr(self, f.name) != f.default]

    def _check_combination(self, mode: Mode) -> None:
        for name in ("pc_sampling_method", "pc_sampling_interval"):
            if getattr(self, name) and not self.pc_sampling:
                raise OptionError(f"{flag_of(name)} has no effect alone. Add --block 21.")
        if self.rerun and self.cluster is not None:
            raise OptionError("--rerun cannot repeat work on a cluster. Leave out one of them.")
        if self.min_function_size is not None and not self.functions:
            raise OptionError("--min-function-size has no effect alone. Add --functions.")
        if self.output_name and self.output_format in (None, "stdout"):
            raise OptionError("--output-name has no effect alone. Add --output-format.")
        if mode not in _LIVE:
            return
        if (self.pc_sampling or self.counter_blocks) and "kernel_dispatch" not in self.domains:
            raise OptionError("Blocks are collected for kernels. Add kernel_dispatch to --domains.")
        if self.pc_sampling and self.counter_blocks and (mode == "attach" or self.cluster):
            raise OptionError(
                "Counters and PC sampling cannot take turns safely on a GPU that other processes "
                "may share. Collect block 21 in a profile of its own."
            )
        if any(first == 0 for first, _ in self.dispatch):
            raise OptionError("--dispatch counts each kernel's launches from 1. Leave out 0.")


_DECLARED = {option.name: option.metadata for option in dataclasses.fields(Options)}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


_NAME_OF_FLAG = {flag_of(name): name for name in _DECLARED} | {
    declared["short"]: name for name, declared in _DECLARED.items() if declared["short"]
}


def _convert(name: str, value: Any, described: str) -> Any:
    try:
        return _DECLARED[name]["convert"](value)
    except ValueError as problem:
        raise OptionError(f"{described} is not valid: {problem}.") from None


def _unknown(word: str, known: list[str]) -> OptionError:
    close = difflib.get_close_matches(word, known, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"The options are {', '.join(known)}."
    return OptionError(f"There is no option {word}. {hint}")


def parse_words(words: Sequence[str]) -> tuple[dict[str, Any], int]:
    """Read leading options into keywords. Also gives the number of words that they took."""
    keywords: dict[str, Any] = {}
    position = 0
    while position < len(words) and re.match(r"--?[A-Za-z]", words[position]):
        flag, equals, value = words[position].partition("=")
        position += 1
        if flag not in _NAME_OF_FLAG:
            raise _unknown(flag, [known for known in _NAME_OF_FLAG if known.startswith("--")])
        name = _NAME_OF_FLAG[flag]
        placeholder = _DECLARED[name]["value"]
        if placeholder is None:
            if equals:
                raise OptionError(f"{flag} takes no value. Write it alone.")
            keywords[name] = True
            continue
        if not equals:
            following = words[position] if position < len(words) else "--"
            if following.startswith("--") or following in _NAME_OF_FLAG:
                raise OptionError(f"{flag} needs a value: {flag} {placeholder}.")
            value = following
            position += 1
        while name == "block" and position < len(words) and _looks_like_blocks(words[position]):
            value += "," + words[position]
            position += 1
        if name == "path":
            keywords.setdefault(name, []).append(value)
            continue
        if name in keywords and placeholder not in ("LIST", "BLOCK..."):
            raise OptionError(f"{flag} is given twice. Keep one.")
        keywords[name] = f"{keywords[name]},{value}" if name in keywords else value
    return keywords, position


def _looks_like_blocks(word: str) -> bool:
    parts = word.strip(",").split(",")
    return all(part in _BLOCK_OF_ALIAS or _BLOCK_NUMBER.fullmatch(part) for part in parts)


def parse_line(line: str) -> tuple[dict[str, Any], str]:
    """Read leading options into keywords, and leave the rest of the line untouched."""
    words = list(_words(line))
    keywords, taken = parse_words([word for word, _ in words])
    return keywords, line[words[taken - 1][1] if taken else 0 :].strip()


def _words(line: str) -> Iterator[tuple[str, int]]:
    """Shell words with their ends, as far as the line parses: a statement need not."""
    for match in re.finditer(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\])+|\S""", line):
        try:
            yield "".join(shlex.split(match[0])), match.end()
        except ValueError:
            return


def describe() -> list[tuple[str, str, Sequence[str]]]:
    """Each option's spelling, summary and modes, for help texts and the reference."""
    rows = []
    for name, declared in _DECLARED.items():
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
