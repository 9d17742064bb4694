"""A compiled Triton kernel's configuration and intermediate code, as raw tables."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from rocnb.capture import Capture
from rocnb.collect.triton.ir import FORMS, placed_rows

_MOST_WITH_IR = 24  # autotuners' winners, and then the most sampled
# The compiler's other options follow from the target, or are paths on this machine.
_OPTIONS = (
    *("num_warps", "num_stages", "num_ctas", "maxnreg", "waves_per_eu", "matrix_instr_nonkdim"),
    *("kpack", "schedule_hint", "enable_fp_fusion", "debug"),
)


def with_compiled(
    capture: Capture, kernels: Mapping[int, Any], chosen: Collection[Any] = ()
) -> Capture:
    """For one process. `kernels` are by symbol, and an autotuner picked the `chosen` ones."""
    process = capture["processes"]["process"].iloc[0]
    configurations = {
        "process": process,
        "symbol_id": list(kernels),
        "settings": [json.dumps(_settings(kernel)) for kernel in kernels.values()],
        "arguments": [json.dumps(_arguments(kernel)) for kernel in kernels.values()],
        "chosen": [kernel in chosen for kernel in kernels.values()],
    }
    capture = capture.replace(configurations=configurations)
    if capture["samples"].empty:
        return capture
    samples = capture["samples"].groupby("symbol_id", observed=True)["count"].sum()
    sampled = [symbol for symbol in kernels if symbol in samples.index]
    sampled.sort(key=lambda symbol: (kernels[symbol] not in chosen, -samples[symbol]))
    return with_ir(capture, {symbol: kernels[symbol] for symbol in sampled[:_MOST_WITH_IR]})


def with_ir(capture: Capture, kernels: Mapping[int, Any]) -> Capture:
    rows = [
        (symbol, form, *row)
        for symbol, kernel in kernels.items()
        for form in FORMS
        for row in placed_rows(kernel, form)
    ]
    table = pd.DataFrame(rows, columns=["symbol_id", "form", "text", "file", "line"])
    return capture.replace(ir=table.assign(process=capture["processes"]["process"].iloc[0]))


def _settings(kernel: Any) -> dict[str, str]:
    """Its `tl.constexpr` arguments, and then the compiler's options."""
    constants = {
        parameter.name: _shown(value)
        for parameter, value in _by_parameter(kernel, "constants")
        if parameter.is_constexpr
    }
    options = (name for name in _OPTIONS if hasattr(kernel.metadata, name))
    return constants | {name: _shown(getattr(kernel.metadata, name)) for name in options}


def _arguments(kernel: Any) -> dict[str, str]:
    """What it assumes of the other arguments: a type, the value 1, or a multiple of 16."""
    assumed = {name: str(kind) for name, kind in getattr(kernel.src, "signature", {}).items()}
    for parameter, value in _by_parameter(kernel, "constants"):
        assumed[parameter.name] = _shown(value)
    for parameter, attributes in _by_parameter(kernel, "attrs"):
        if any(name == "tt.divisibility" for name, _ in attributes):
            assumed[parameter.name] = f"{assumed.get(parameter.name, '')}:16"
    return assumed


def _by_parameter(kernel: Any, table: str) -> list[tuple[Any, Any]]:
    """Triton's keys are paths into the arguments, and were once names. IR files have none."""
    parameters = getattr(getattr(kernel.src, "fn", None), "params", ())
    values = getattr(kernel.src, table, None)
    if not isinstance(values, dict):
        return []
    keys = ((one, key) for one in parameters for key in ((one.num,), one.name))
    return [(parameter, values[key]) for parameter, key in keys if key in values]


def _shown(value: Any) -> str:
    value = getattr(value, "value", value)  # a tl.constexpr
    return str(getattr(value, "__name__", value))
