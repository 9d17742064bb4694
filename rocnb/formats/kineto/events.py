"""The events of a trace, and the little that is read of each."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec import Raw, Struct, field
from msgspec.structs import force_setattr

from rocnb.formats.common.columns import Integers


class Arguments(Struct, frozen=True, gc=False):
    """Users add arguments of their own under any name, so none has a fixed type."""

    correlation: Any = None
    external_id: Any = field(name="External id", default=None)
    rank: Any = None
    pid_raw: Any = None
    device: Any = None
    stream: Any = None
    grid: Any = None
    block: Any = None
    registers: Any = field(name="registers per thread", default=None)
    shared_memory: Any = field(name="shared memory", default=None)
    bytes: Any = None
    name: Any = None
    collective: Any = field(name="Collective name", default=None)
    group: Any = field(name="Process Group Name", default=None)
    group_size: Any = field(name="Group size", default=None)
    elements_in: Any = field(name="In msg nelems", default=None)
    elements_out: Any = field(name="Out msg nelems", default=None)
    dtype: Any = None
    kernel: Any = None
    sequence: Any = field(name="Sequence number", default=None)
    forward_thread: Any = field(name="Fwd thread id", default=None)
    # These four stay JSON, which `detach` makes bytes, since few of them are ever read.
    dims: Raw = field(name="Input Dims", default=Raw())
    types: Raw = field(name="Input type", default=Raw())
    strides: Raw = field(name="Input Strides", default=Raw())
    values: Raw = field(name="Concrete Inputs", default=Raw())
    size: Any = field(name="Bytes", default=None)
    address: Any = field(name="Addr", default=None)
    device_id: Any = field(name="Device Id", default=None)
    device_type: Any = field(name="Device Type", default=None)
    allocated: Any = field(name="Total Allocated", default=None)
    reserved: Any = field(name="Total Reserved", default=None)


NO_ARGUMENTS = Arguments()


class Event(Struct, gc=False):
    ph: str = ""
    cat: str | None = None
    name: str = ""
    pid: int | str | None = None
    tid: int | str | None = None
    ts: float = 0
    dur: float = 0
    args: Arguments = NO_ARGUMENTS


class Device(Struct):
    id: int = 0
    name: str = ""
    major: int | None = field(name="computeMajor", default=None)
    minor: int = field(name="computeMinor", default=0)
    wave_size: int | None = field(name="warpSize", default=None)
    compute_units: int | None = field(name="numSms", default=None)


class Distribution(Struct):
    rank: int | None = None
    world_size: int | None = None


class Trace(Struct):
    events: list[Event] = field(name="traceEvents")
    devices: list[Device] = field(name="deviceProperties", default_factory=list)
    distribution: Distribution = field(name="distributedInfo", default_factory=Distribution)
    base_ns: int = field(name="baseTimeNanoseconds", default=0)
    host_name: str | None = None
    hip_runtime_version: Any = None
    sdk_version: Any = field(name="rocprofiler-sdk_version", default=None)


def detach(events: list[Event]) -> list[Event]:
    """Frees the text that the events were decoded from, which their raw arguments hold on to."""
    known: dict[bytes, bytes] = {}
    own = [event.args for event in events if event.args.dims]
    for name in ("dims", "types", "strides", "values"):
        texts = list(map(bytes, map(attrgetter(name), own)))
        for args, text in zip(own, map(known.setdefault, texts, texts), strict=True):
            force_setattr(args, name, text)
    return events


def span(events: Sequence[Event], base_ns: int) -> dict[str, Integers]:
    start = base_ns + _nanoseconds(events, "ts")
    return {"start_ns": start, "end_ns": start + _nanoseconds(events, "dur")}


def _nanoseconds(events: Sequence[Event], name: str) -> Integers:
    microseconds = np.fromiter(map(attrgetter(name), events), np.float64, len(events))
    if (abs(microseconds) >= 2**62 / 1000).any():
        raise ValueError(f"an event's {name} is too large for microseconds")
    # Multiplying the whole number as a double would lose its last digits.
    fraction, whole = np.modf(microseconds)
    return np.asarray(whole.astype(np.int64) * 1000 + np.rint(fraction * 1000).astype(np.int64))
