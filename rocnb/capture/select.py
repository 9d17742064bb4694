"""Narrow a capture to some of its launches, and to what belongs to them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.capture.model import Capture
from rocnb.capture.names import matches

Mask = NDArray[np.bool_]
Spans = Sequence[tuple[int, int]]


def matching_symbols(capture: Capture, *patterns: str) -> Mask:
    names = capture["symbols"]["name"]
    found = [name for name in names.cat.categories if any(matches(name, p) for p in patterns)]
    return names.isin(found).to_numpy()


def in_spans(numbers: "pd.Series[int]", spans: Spans) -> Mask:
    mask: Mask = np.any([numbers.between(first, last) for first, last in spans], axis=0)
    return mask


def launch_numbers(capture: Capture) -> "pd.Series[int]":
    """For each dispatch, which launch of its kernel's name it is in its process, from 1."""
    named = capture["dispatches"][["process", "symbol_id", "dispatch_id"]].merge(
        capture["symbols"][["process", "symbol_id", "name"]], how="left"
    )
    by_kernel = named.groupby(["process", "name"], dropna=False, observed=True)["dispatch_id"]
    return by_kernel.rank(method="first").astype(int)


def select(
    capture: Capture,
    *,
    symbols: Mask | None = None,
    dispatches: Mask | None = None,
    gpus: Sequence[int] = (),
) -> Capture:
    """Keep the launches that meet every given condition. Masks are over the raw tables."""
    if symbols is None and dispatches is None and not gpus:
        return capture

    def wanted(table: pd.DataFrame) -> Mask:
        mask = np.ones(len(table), dtype=bool)
        if symbols is not None and "symbol_id" in table:
            mask &= _refers_to(table, capture["symbols"][symbols], "symbol_id")
        if gpus and "gpu" in table:
            mask &= table["gpu"].isin(gpus).to_numpy(bool)
        return mask

    raw, overflow, samples = capture["dispatches"], capture["overflow"], capture["samples"]
    keep = wanted(raw) if dispatches is None else wanted(raw) & dispatches
    kept, removed = raw[keep], raw[~keep]
    # Totals cannot be split by launch.
    kept_totals = wanted(overflow) & (dispatches is None)
    kept_samples = wanted(samples)
    if dispatches is not None or gpus:
        kept_samples &= _refers_to(samples, kept, "dispatch_id")
    calls = capture["api_calls"]
    launched_only_removed = _refers_to(calls, removed, "correlation_id") & ~_refers_to(
        calls, kept, "correlation_id"
    )
    narrowed = capture.replace(
        dispatches=kept,
        overflow=overflow[kept_totals],
        samples=samples[kept_samples],
        api_calls=calls[~launched_only_removed],
        **{
            name: capture[name][wanted(capture[name])]
            for name in ("copies", "gpu_metrics", "stored_metrics")
        },
        **{
            name: capture[name][_refers_to(capture[name], kept, "dispatch_id")]
            for name in ("counters", "collectives")
        },
    )
    if (dispatches is not None or gpus) and (wanted(samples) & samples["dispatch_id"].isna()).any():
        narrowed = narrowed.with_notes(
            "Samples that name no launch, as NVIDIA's do not, are left out by --dispatch and "
            "--gpu-id. --kernel keeps them."
        )
    skipped = len(removed) + int(overflow.loc[~kept_totals, "calls"].sum())
    by_launch = symbols is not None or dispatches is not None
    return narrowed.with_metadata(
        skipped_launches=capture.metadata.skipped_launches + skipped,
        filtered=capture.metadata.filtered or (by_launch and skipped > 0),
    )


def _refers_to(table: pd.DataFrame, targets: pd.DataFrame, key: str) -> Mask:
    columns = ["process", key]
    wanted = pd.MultiIndex.from_frame(targets[columns].dropna())
    return pd.MultiIndex.from_frame(table[columns]).isin(wanted)
