"""What the user has selected in a displayed page, and its way back to Python."""

import functools
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakMethod

from rocnb.views.model.names import KernelNames

_CHANNEL = "rocnb.selection"
_listeners: dict[str, WeakMethod[Callable[[dict[str, Any]], object]]] = {}


@dataclass(frozen=True)
class Selection:
    """Values are those of the profile's tables. What is not selected is None."""

    kernel: str | None = None
    variant: int | None = None
    file: str | None = None
    line: int | None = None
    offset: int | None = None
    start_ns: int | None = None
    end_ns: int | None = None


def selection_from(message: dict[str, Any], names: KernelNames, origin_ns: int) -> Selection:
    kernel, variant = names.keys.get(message.get("kernel") or "", (None, None))
    start, end = [origin_ns + round(edge) for edge in message.get("window") or ()] or [None, None]
    place = message.get("line") or {}
    return Selection(
        kernel, variant, place.get("file"), place.get("line"), message.get("offset"), start, end
    )


def listen(method: Callable[[dict[str, Any]], object]) -> str:
    """An address at which the front end reaches `method`, for as long as its object lives."""
    _open_channel()
    address = uuid.uuid4().hex
    _listeners[address] = WeakMethod(method, lambda _: _listeners.pop(address))
    return address


@functools.cache
def _open_channel() -> None:
    import comm

    # Not announced, so other front ends see no error. Ours finds it among the kernel's comms.
    channel = comm.create_comm(target_name=_CHANNEL, comm_id=_CHANNEL, primary=False)
    channel.on_msg(_receive)
    comm.get_comm_manager().register_comm(channel)


def _receive(message: dict[str, Any]) -> None:
    data = message["content"]["data"]
    if (listener := _listeners.get(data["address"])) and (method := listener()):
        method(data["selection"])
