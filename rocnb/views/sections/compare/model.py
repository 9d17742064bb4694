"""Operators and modules, in two runs."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.compare.changes import Changes
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table
from rocnb.views.sections.compare.kernels import signed, signed_duration
from rocnb.views.sections.model.labels import inputs, operator_label

_LISTED = 200


def model_sections(changes: Changes) -> Iterator[Section]:
    runs = changes.before, changes.after
    if all(len(run["operator_calls"]) for run in runs):
        frame = changes.operators
        top = frame.head(_LISTED)
        types = top["dtypes_after"].fillna(top["dtypes_before"])
        frame = frame.assign(
            label=top["operator"].map(operator_label),
            inputs=pd.Series(map(inputs, top["shapes"], types), top.index),
        )
        names = [Column("label", "Operator"), Column("inputs", "Inputs")]
        yield Section("operators", "Operators", tables=[_table(frame, names)])
    if all(len(run["modules"]) for run in runs):
        table = _table(changes.modules, [Column("module", "Module")])
        yield Section("modules", "Modules", tables=[table])


def _table(frame: pd.DataFrame, names: list[Column]) -> Table:
    on_gpu = frame[["launches_before", "launches_after"]].fillna(0).to_numpy().any()
    time = "kernel_ns" if on_gpu else "host_ns"
    columns = [
        *names,
        Column(f"{time}_before", "Before", formats.duration, missing=""),
        Column(f"{time}_after", "After", formats.duration, missing=""),
        Column("change_ns", "Change", signed_duration, bar=True, help="Of its total time"),
        Column("change_percent", "Percent", signed, missing=""),
    ]
    return Table(frame, columns, 5, _LISTED)
