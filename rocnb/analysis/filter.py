"""Check `--kernel`, `--dispatch` and `--gpu-id` against a finished profile."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rocnb.analysis.counters.metrics.own import with_own_metrics
from rocnb.analysis.counters.tables import check_blocks
from rocnb.analysis.kernels.ids import distinct_kernels, kernel_ids, kernel_ids_by_name
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.analysis.sampling.tally import sample_kernel_ids
from rocnb.capture import Capture
from rocnb.capture.filter import Mask, Ranges, filter_launches, matching_symbols
from rocnb.errors import OptionError
from rocnb.options import Options

_MOST_LISTED = 20


def apply_options(capture: Capture, options: Options) -> Capture:
    """A filter that matches nothing is an error here, since the user can see what there is."""
    if options.block:
        capture = capture.with_metadata(blocks=options.block)
        check_blocks(capture)
    if options.metric:
        capture = with_own_metrics(capture, options.metric)
    if options.gpu_id:
        _check_gpus(capture, options.gpu_id)
    if options.dispatch:
        _check_dispatches(capture, options.dispatch)
    masks = [_symbols_of(capture, word) for word in options.kernel]
    return filter_launches(
        capture,
        symbols=np.logical_or.reduce(masks) if masks else None,
        dispatch_ids=options.dispatch,
        gpus=options.gpu_id,
    )


def _check_gpus(capture: Capture, wanted: Sequence[int]) -> None:
    gpus = sorted({*capture["dispatches"]["gpu"].dropna().unique(), *capture["gpus"]["gpu"]})
    if absent := [gpu for gpu in wanted if gpu not in gpus]:
        known = ", ".join(map(str, gpus)) or "not recorded"
        raise OptionError(f"This profile has no GPU {absent[0]}.", f"Its GPUs are {known}.")


def _check_dispatches(capture: Capture, wanted: Ranges) -> None:
    traced = capture["traced"]["dispatch_id"].dropna().astype("int64")
    ids = pd.concat([capture["dispatches"]["dispatch_id"], traced])
    for first, last in wanted:
        if not ids.between(first, last).any():
            known = f"Its ids run from {ids.min()} to {ids.max()}" if len(ids) else "It has none"
            named = first if first == last else f"in {first}:{last}"
            raise OptionError(
                f"This profile has no dispatch {named}.", f"{known}; see --list-stats."
            )


def _symbols_of(capture: Capture, word: str) -> Mask:
    table = kernels(capture)
    symbols = capture["symbols"]
    ran = kernel_ids_by_name(capture, table)
    if table.empty:  # the viewer's output has samples, and no launches
        ran = kernel_samples(capture).index.drop([-1], errors="ignore").to_numpy(np.intp)
        table = distinct_kernels(capture).iloc[ran]
    of_symbol = kernel_ids(capture, symbols)
    if word.isdecimal():
        mask = np.isin(of_symbol, ran[int(word) : int(word) + 1]) & (of_symbol >= 0)
    else:
        sampled = sample_kernel_ids(capture)
        mask = matching_symbols(capture, word) & np.isin(of_symbol, np.union1d(ran, sampled))
    if mask.any():
        return mask
    names = table["kernel"].fillna("(unnamed)").tolist() or symbols["name"].dropna().tolist()
    listed = "".join(f"\n  {n}: {name[:100]}" for n, name in enumerate(names[:_MOST_LISTED]))
    more = f"\n  and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    choice = f"Give a position or part of a name:{listed}{more}" if names else "It names none."
    raise OptionError(f"This profile has no kernel {word}.", choice)
