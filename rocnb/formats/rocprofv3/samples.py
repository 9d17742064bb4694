"""The PC samples of rocprofv3's JSON, and the instructions that they fell on."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from rocnb.capture.merge import concatenate
from rocnb.capture.schema import PIPES, Columns
from rocnb.formats.common.assemble import source_columns
from rocnb.formats.common.columns import (
    as_text,
    encode,
    integers,
    optional_integers,
    pick,
    positions,
    rewrite,
)
from rocnb.formats.rocprofv3.common import instruction_type, stall_reason
from rocnb.formats.rocprofv3.records import Buffers, Sample, Strings

_PLACE = ["code_object_id", "offset"]
_ABSENT = -1
_Snapshot: Any = msgspec.defstruct(
    "_Snapshot",
    [
        ("stall_reason", str | int | None, None),
        *(
            (f"arb_state_{s}_{pipe}", bool | int, _ABSENT)
            for s in ("issue", "stall")
            for pipe in PIPES
        ),
    ],
    gc=False,
)


def sample_tables(
    buffers: Buffers, strings: Strings, dispatches: Columns, whole: pd.DataFrame
) -> dict[str, Columns]:
    """`samples` and `listing`. `whole` holds the kernels whose every instruction is known."""
    records = buffers.pc_sample_stochastic + buffers.pc_sample_host_trap
    samples, places = _decode(records)
    # The records are most of the memory in use, and what follows needs some of its own.
    for held in (records, buffers.pc_sample_stochastic, buffers.pc_sample_host_trap):
        held.clear()
    listing, instruction_ids = _listing(places, strings, whole)
    samples["instruction_id"] = instruction_ids.take(samples.pop("place").to_numpy())
    counted = count_equal(samples)
    launch = positions(dispatches["dispatch_id"], counted["dispatch_id"])
    return {
        "samples": counted.assign(symbol_id=pick(dispatches["symbol_id"], launch)),
        "listing": listing,
    }


def count_equal(samples: pd.DataFrame) -> pd.DataFrame:
    """One row for equal samples. The reason that an issued sample carries means nothing."""
    samples["reason"] = samples["reason"].where(~samples["issued"].fillna(True))
    equal = samples.groupby(list(samples.columns), dropna=False, sort=False, observed=True)
    return equal.size().rename("count").reset_index()


def exec_masks(distinct: Iterable[object]) -> Any:
    """A mask that is not 64 bits in plain digits is missing, as when a spreadsheet rounded it."""
    texts = (str(mask) for mask in distinct)
    numbers = (int(text) if text.isascii() and text.isdecimal() else 1 << 64 for text in texts)
    return pd.array([None if number >> 64 else np.uint64(number) for number in numbers], "UInt64")


def _decode(records: list[Sample]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each sample, and the distinct places that its `place` selects from."""
    waves = list(map(attrgetter("record"), records))
    fields = ("record.pc.code_object_id", "record.pc.code_object_offset", "inst_index")
    place, places = encode(map(attrgetter(*fields), records))
    issued, states = encode(map(attrgetter("wave_issued"), waves))
    mask, masks = encode(map(attrgetter("exec_mask"), waves))
    kind, kinds = _decode_distinct(waves, "inst_type", str | int | None)
    snapshot, snapshots = _decode_distinct(waves, "snapshot", _Snapshot | None)
    snapshots = [each or _Snapshot() for each in snapshots]
    flags = pd.array([None if state is None else bool(state) for state in states], dtype="boolean")
    reasons = rewrite(np.array([each.stall_reason for each in snapshots], object), stall_reason)
    samples = {
        "place": place,
        "dispatch_id": optional_integers(waves, "dispatch_id"),
        "issued": flags.take(issued),
        "reason": reasons.take(snapshot),
        "instruction_type": as_text(map(instruction_type, kinds)).take(kind),
        "pipes_issuing": _pipes(snapshots, "issue").take(snapshot),
        "pipes_stalled": _pipes(snapshots, "stall").take(snapshot),
        "exec_mask": exec_masks(masks).take(mask),
    }
    distinct = {
        name: pd.array(values, dtype="Int64")
        for name, values in zip([*_PLACE, "index"], zip(*places, strict=True), strict=True)
    }
    return pd.DataFrame(samples, copy=False), pd.DataFrame(distinct)


def _decode_distinct(waves: list[Any], field: str, shape: Any) -> tuple[Any, list[Any]]:
    codes, distinct = encode(map(bytes, map(attrgetter(field), waves)))
    return codes, list(map(msgspec.json.Decoder(shape).decode, distinct))


def _pipes(snapshots: list[Any], state: str) -> Any:
    flags = np.stack([integers(snapshots, f"arb_state_{state}_{pipe}") for pipe in PIPES], axis=1)
    masks = (flags > 0) @ (1 << np.arange(len(PIPES)))
    return pd.arrays.IntegerArray(masks.astype(np.uint16), (flags == _ABSENT).all(axis=1))


def _listing(places: pd.DataFrame, strings: Strings, whole: pd.DataFrame) -> tuple[Columns, Any]:
    """The listing, and for each place its row there. A place that lacks a part has none."""
    complete = places.dropna().astype(np.int64)
    index = complete["index"].to_numpy()

    def from_table(table: list[str | None]) -> Any:
        return pick(as_text(table), np.where((index >= 0) & (index < len(table)), index, -1))

    sampled = complete[_PLACE].assign(
        symbol_id=pd.array([None] * len(complete), dtype="Int64"),
        instruction=from_table(strings.pc_sample_instructions),
        comment=from_table(strings.pc_sample_comments),
    )
    known_first = sampled.iloc[np.argsort(sampled["instruction"].isna().to_numpy(), kind="stable")]
    listing = concatenate([whole, known_first]).drop_duplicates(_PLACE)
    listing = listing.sort_values(_PLACE, ignore_index=True)
    listing["instruction_id"] = np.arange(len(listing))
    rows = np.full(len(places), -1)
    rows[complete.index] = complete[_PLACE].merge(listing, how="left")["instruction_id"]
    comments = listing.pop("comment")
    return listing.assign(**source_columns(comments)), pick(listing["instruction_id"], rows)
