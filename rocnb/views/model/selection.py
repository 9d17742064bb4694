"""What the user has selected in a displayed page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakMethod

from rocnb.views.model.document import Document

Message = dict[str, Any]  # the front end's own form of a selection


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
    operator: str | None = None
    shapes: str | None = None
    module: str | None = None


class Selected:
    """The one selection that every display of a profile shows."""

    def __init__(self) -> None:
        self.message: Message = {}
        self._followers: list[WeakMethod[Callable[[Message], object]]] = []

    def follow(self, method: Callable[[Message], object]) -> None:
        """Calls `method` with each new selection, for as long as its object lives."""
        self._followers.append(WeakMethod(method, self._followers.remove))

    def set(self, message: Message) -> None:
        if message != self.message:
            self.message = message
            for method in filter(None, [follower() for follower in self._followers]):
                method(message)


def selection_from(message: Message, page: Document) -> Selection:
    kernel, variant = page.names.keys.get(message.get("kernel") or "", (None, None))
    edges = [page.origin_ns + round(edge) for edge in message.get("window") or ()]
    start, end = edges or (None, None)
    place = message.get("line") or {}
    chosen = {
        column: table.frame[[column]].iloc[[message[key]]].to_dict("records")[0][column]
        for table in page.linked_tables
        if table.launches and (key := table.launches.selects) != "kernel"
        if message.get(key) is not None
        for column in {key, "shapes"} & {*table.frame}
    }
    file, line, offset = place.get("file"), place.get("line"), message.get("offset")
    return Selection(kernel, variant, file, line, offset, start, end, **chosen)
