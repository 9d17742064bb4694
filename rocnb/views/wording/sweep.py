"""What a sweep says."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.tuning.results import Results
from rocnb.views.model import formats


def configuration_name(axes: pd.DataFrame, row: int) -> str:
    labels = ((name, own.iloc[row]) for name, own in axes.items())
    named = ", ".join(f"{name}={label}" for name, label in labels if not pd.isna(label))
    return named or ", ".join(f"{name}=None" for name in axes) or "The function"


def tuned_axes(results: Results) -> list[str]:
    """Those that vary, and are not problem sizes."""
    axes = results.axes.drop(columns=list(results.about.sizes))
    return [str(name) for name, own in axes.items() if own.nunique(dropna=False) > 1]


def sweep_verdict(results: Results) -> str:
    figures, tuned = results.figures, results.axes[tuned_axes(results)]
    best = figures.index[figures["verdict"].eq("best").fillna(False)]
    if best.empty:
        errors = figures["error"].dropna()
        return "No configuration was timed." + "".join(
            f" The first error: {short_error(error)}" for error in errors[:1]
        )
    if len(best) > 1:
        return _over_sizes(tuned, figures, best)
    row = int(best[0])
    top = figures.iloc[row]
    took = f"{formats.duration(top[results.about.ranked_by])}{_rate(top)}"
    name, others = configuration_name(tuned, row), figures["verdict"].dropna().drop(row)
    if others.empty:
        return f"{name} takes {took}."
    sentence = f"`{name}` is the quickest of {len(others) + 1:,}: {took}."
    if same := int(others.eq("same").sum()):
        return f"{sentence} {formats.plural(same, 'other')} cannot be told from it."
    second = int(others.index[0])
    change = figures["change_percent"].iloc[second]
    return f"{sentence} `{configuration_name(tuned, second)}` is next, {change:.1f}% slower."


def _over_sizes(tuned: pd.DataFrame, figures: pd.DataFrame, best: "pd.Index[int]") -> str:
    if tuned.columns.empty:
        rates = [
            _rate(figures.iloc[row]) for row in figures["peak_percent"].dropna().nlargest(1).index
        ]
        return f"{len(best):,} sizes were timed{''.join(rates).replace(',', ', at up to', 1)}."
    level = figures.index[figures["verdict"].isin(["best", "same"])]
    wins = pd.Series([configuration_name(tuned, row) for row in level]).value_counts()
    count = min(int(wins.iloc[0]), len(best))
    where = "every size" if count == len(best) else f"{count:,} of {len(best):,} sizes"
    return f"`{wins.index[0]}` is the quickest, or level with it, at {where}."


def _rate(row: Any) -> str:
    kinds = [("flops_per_s", formats.flop_rate), ("bytes_per_s", formats.byte_rate)]
    rates = [form(row[key]) for key, form in kinds if not pd.isna(row[key])]
    if not rates:
        return ""
    peak = (
        ""
        if pd.isna(row["peak_percent"])
        else f" ({row['peak_percent']:.0f}% of the {row['peak_of']} peak)"
    )
    return f", {' and '.join(rates)}{peak}"


def short_error(error: str) -> str:
    """Compilers quote the source between an error's place and its cause."""
    lines = [line.strip() for line in error.splitlines() if line.strip(" ^~")]
    causes = [line for line in lines if "error:" in line] or lines[-1:]
    return lines[0] if lines[0] == causes[0] else f"{lines[0].partition(':')[0]}: {causes[0]}"


def sweep_warnings(results: Results) -> Iterator[str]:
    about, figures = results.about, results.figures
    if about.interrupted:
        timed = int(figures[about.ranked_by].notna().sum())
        yield f"Interrupted, with {timed:,} of {len(figures):,} configurations timed."
    if about.vague:
        rows = formats.plural(about.vague, "configuration")
        more = "" if about.interrupted else " Raise `time_limit`."
        yield f"The intervals of {rows} are still wide, so `same` may hide a difference.{more}"
    if figures["peak_percent"].gt(100).any() and not about.simulated:
        yield OVER_PEAK
    yield from about.notes


OVER_PEAK = (
    "A rate is over the GPU's peak. Check the declared work and its `dtype`. Data that stays in "
    "the cache between calls can also beat the memory's peak."
)
