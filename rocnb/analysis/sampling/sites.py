"""Each kernel's instructions once, however many GPUs and processes loaded its code."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, Rows, cached, take
from rocnb.analysis.kernels.identity import identity_rows
from rocnb.analysis.sampling.flow import Routine
from rocnb.analysis.sampling.tally import regrouped, tally
from rocnb.arch.lookup import listing_archs
from rocnb.capture import Capture

_LONGEST_INSTRUCTION = 20  # bytes
_SHOWN = ("offset", "instruction", "file", "line", "frames")


class Sites(NamedTuple):
    """A site is an instruction of a kernel. The three frames have a row for each.

    `code` has `identity`, the columns of the raw listing, `arch`, `operation`, `category`,
    and `body`: a number shared by the sites of one routine, which are consecutive, or -1 where
    only samples are listed.
    """

    code: pd.DataFrame
    states: pd.DataFrame
    reasons: pd.DataFrame


@cached
def sites(capture: Capture) -> Sites:
    listing, counts = capture["listing"], tally(capture)
    archs = np.array(listing_archs(capture), dtype=object)
    bodies, body_of, position_of, owned = _bodies(capture, archs)
    placed = counts.row >= 0
    sampled = pd.DataFrame({"identity": counts.identity[placed], "row": counts.row[placed]})
    sampled["body"] = body_of[sampled["row"]]
    whole = sampled["body"].to_numpy() >= 0

    # A kernel shows its own routines, and those of device functions in which it was sampled.
    pairs = sampled.loc[whole, ["identity", "body"]]
    shown = pd.concat([owned, pairs]).drop_duplicates().sort_values(["identity", "body"])
    lengths = np.array([len(bodies[body]) for body in shown["body"]], dtype=np.intp)
    starts = lengths.cumsum() - lengths
    site = np.empty(len(sampled), dtype=np.intp)
    site[whole] = (
        starts[pd.MultiIndex.from_frame(shown).get_indexer(pd.MultiIndex.from_frame(pairs))]
        + position_of[sampled["row"][whole]]
    )

    loose = sampled[~whole]
    described = listing[list(_SHOWN)].iloc[loose["row"]].assign(identity=loose["identity"].array)
    group = (
        described.groupby(["identity", *_SHOWN], dropna=False, observed=True)
        .ngroup()
        .to_numpy(np.intp)
    )
    site[~whole] = lengths.sum() + group
    distinct = loose.iloc[np.unique(group, return_index=True)[1]]

    rows = np.concatenate([*(bodies[body] for body in shown["body"]), distinct["row"]])
    code = pd.DataFrame(
        {
            "identity": np.append(np.repeat(shown["identity"], lengths), distinct["identity"]),
            "body": np.append(np.repeat(np.arange(len(shown)), lengths), distinct["body"]),
            **{name: take(listing[name], rows) for name in _SHOWN},
            "arch": archs[rows],
        }
    )
    operations = [
        arch.instructions.operation(text) if arch.instructions and text is not pd.NA else None
        for arch, text in zip(archs[rows], code["instruction"].tolist(), strict=True)
    ]
    code["operation"] = pd.Series(operations, dtype=object)
    code["category"] = pd.array([one and one.category for one in operations], STRING)
    of_pair = np.full(len(placed), -1)
    of_pair[placed] = site
    return Sites(code, *(regrouped(t, of_pair, len(code)) for t in (counts.states, counts.reasons)))


def routine_at(capture: Capture, site: int) -> tuple[int, Routine]:
    """The first site of the routine around a site that is listed whole, and its control flow."""
    code = sites(capture).code
    body = int(code["body"].to_numpy()[site])
    built = _routines(capture)
    if body not in built:
        rows = code[code["body"] == body]
        texts, isa = rows["instruction"].fillna("").tolist(), rows["arch"].iloc[0].instructions
        flow = Routine(rows["offset"].tolist(), texts, isa)
        built[body] = int(rows.index[0]), flow
    return built[body]


@cached
def _routines(capture: Capture) -> dict[int, tuple[int, Routine]]:
    return {}


def _bodies(
    capture: Capture, archs: NDArray[np.object_]
) -> tuple[list[Rows], Rows, Rows, pd.DataFrame]:
    """Distinct unbroken runs of code, each raw row's run and place in it, and their kernels."""
    listing = capture["listing"]
    keys = ["process", "symbol_id", "code_object_id"]
    whole = listing.dropna(subset=["symbol_id", "offset"]).sort_values([*keys, "offset"])
    rows, offsets = whole.index.to_numpy(np.intp), whole["offset"].to_numpy(np.int64)
    texts = whole["instruction"].cat.codes.to_numpy()
    symbols = whole[keys].to_numpy(np.int64, na_value=-1)
    breaks = np.diff(symbols, axis=0).any(axis=1) | (np.diff(offsets) > _LONGEST_INSTRUCTION)
    runs = np.split(np.arange(len(rows)), np.flatnonzero(breaks) + 1) if len(rows) else []
    identities = identity_rows(capture, whole.reset_index(drop=True))
    body_of, position_of = np.full((2, len(listing)), -1, dtype=np.intp)
    bodies: list[Rows] = []
    numbers: dict[tuple[int, int, bytes, bytes], int] = {}
    for run in runs:
        rules = id(archs[rows[run[0]]].instructions)
        content = (identities[run[0]], rules, offsets[run].tobytes(), texts[run].tobytes())
        if content not in numbers:
            numbers[content] = len(bodies)
            bodies.append(rows[run])
        body_of[rows[run]] = numbers[content]
        position_of[rows[run]] = np.arange(len(run))
    owned = [(identity, body) for (identity, *_), body in numbers.items()]
    return (
        bodies,
        body_of,
        position_of,
        pd.DataFrame(owned, columns=["identity", "body"], dtype=np.intp),
    )
