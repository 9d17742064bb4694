"""Write docs/reference.md from the code. A test holds the two together."""

import inspect
from collections.abc import Iterable, Sequence
from pathlib import Path

import rocnb
from rocnb.capture import Capture, Metadata
from rocnb.cli.main import USAGE
from rocnb.notebook.extension import USAGE as MAGIC_USAGE
from rocnb.options import BLOCKS, describe
from rocnb.views.catalog import TABLES

PAGE = Path(__file__).parents[1] / "docs/reference.md"
_PLACES = {
    "cell": "cell",
    "launch": "program",
    "attach": "attach",
    "open": "file",
    "filter": "filter",
}
_VARIABLES = (
    ("`ROCNB_DEVICE`", "Which [device](setup.md#devices) to profile."),
    ("`ROCNB_SDK`, `ROCM_PATH`", "Where to [find ROCm](setup.md#which-rocprofiler-sdk)."),
    ("`ROCNB_SIM`", "The [simulated device's settings](simulator.md)."),
    ("`ROCNB_LAUNCH`", "Set by rocnb for a program. Empty it to leave a process out."),
    ("`ROCPROFSYS_SELECTED_REGIONS`", "The default of `--regions`."),
    ("`ROCPROFSYS_ROCM_DOMAINS`", "The default of `--domains`."),
)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(c.replace("|", r"\|") for c in line) + " |" for line in lines
    )


def _summary(thing: object) -> str:
    return " ".join((inspect.getdoc(thing) or "").partition("\n\n")[0].split())


def _call(name: str, function: object) -> str:
    if not inspect.isfunction(function):
        return f"`{name}`"
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(parameters)}`"


def _names(things: dict[str, object]) -> str:
    rows = ((_call(name, thing), _summary(thing)) for name, thing in things.items())
    return _table(("Name", "Meaning"), rows)


def reference() -> str:
    options = (
        (
            f"`{spelling}`",
            summary,
            "all" if len(modes) == len(_PLACES) else ", ".join(map(_PLACES.get, modes)),
        )
        for spelling, summary, modes in describe()
    )
    public = {name: getattr(rocnb, name) for name in rocnb.__all__}
    members = {
        name: member
        for owner in reversed(rocnb.Profile.__mro__)
        for name, member in vars(owner).items()
        if not name.startswith("_") and name not in (*TABLES, "fill")
    }
    empty = Capture.build(Metadata("cell"))
    tables = (
        (f"`{name}`", _summary(make), f"`{' '.join(make(empty).columns)}`")
        for name, make in TABLES.items()
    )
    blocks = ", ".join(f"{number} (`{alias}`)" for number, alias in BLOCKS.items())
    return f"""# Reference

`scripts/reference.py` writes this page from the code.

## Commands

```text
{MAGIC_USAGE}
```
```text
{USAGE}
```

## Options

The magics and the commands `profile` and `analyze` share these. In Python they are keywords, such
as `block=[2, 21]` and `pc_sampling_method="host_trap"`. The last column says whether an option
works on a cell, a launched program, an attached process or an opened file. "All" includes
`p.filter(...)`. An option that does not apply is refused, never ignored.

{_table(("Option", "Meaning", "Applies to"), options)}

The blocks are {blocks}.

## Environment variables

{_table(("Variable", "Meaning"), _VARIABLES)}

## The module

{_names(public)}

## A profile

{_names(members)}

## Its tables

Each is a DataFrame with a default index, and has all its columns even when it is empty. Times are
nanoseconds. What is unknown is `pd.NA`. `kernel` is the full demangled name. Kernels with one name
and different code differ in `variant`. The same code on several GPUs or processes is one kernel.

{_table(("Table", "Holds", "Columns"), tables)}
"""


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
