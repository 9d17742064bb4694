"""How a displayed result reaches its page in the kernel. labextension/src/lab/output.ts asks."""

import functools
import uuid
from typing import Any, Protocol
from weakref import WeakValueDictionary, proxy

from rocnb.views.model.selection import Message, Selected

_CHANNEL = "rocnb.selection"


class Answering(Protocol):
    @property
    def selected(self) -> Selected: ...
    def piece(self, name: str) -> str | None: ...


class Address:
    """Reaches a page for as long as the page keeps it."""

    def __init__(self, page: Answering) -> None:
        self.name, self._page, self._heard = uuid.uuid4().hex, proxy(page), False
        _channel()
        _addresses[self.name] = self
        page.selected.follow(self._announce)

    def receive(self, request: dict[str, Any]) -> None:
        self._heard = True
        if "selection" in request:
            self._page.selected.set(request["selection"])
        elif "piece" in request:
            _channel().send({"answer": self._page.piece(request["piece"])})
        else:
            _channel().send({"answer": self._page.selected.message})

    def _announce(self, message: Message) -> None:
        if self._heard:  # or no front end of ours is there to listen
            _channel().send({"address": self.name, "selection": message})


_addresses: WeakValueDictionary[str, Address] = WeakValueDictionary()


@functools.cache
def _channel() -> Any:
    import comm

    # Not announced, so other front ends see no error. Ours finds it among the kernel's comms.
    channel = comm.create_comm(target_name=_CHANNEL, comm_id=_CHANNEL, primary=False)
    channel.on_msg(_receive)
    comm.get_comm_manager().register_comm(channel)
    return channel


def _receive(message: dict[str, Any]) -> None:
    request = message["content"]["data"]
    if address := _addresses.get(request["address"]):
        address.receive(request)
