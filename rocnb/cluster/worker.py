"""What a Dask worker does for a profile of its cluster."""

import asyncio
import sys
import threading
from dataclasses import dataclass, field

from rocnb.capture import Capture
from rocnb.collect.runners.in_process import InProcessRun
from rocnb.devices.arming import arm
from rocnb.errors import RocnbError
from rocnb.formats.archive import to_bytes
from rocnb.options import Options


@dataclass(frozen=True)
class Request:
    token: str  # of this profile
    client: str
    other_clients: frozenset[str]  # that are still connected
    options: Options
    device: str | None


@dataclass
class _Session:
    request: Request
    captures: list[Capture] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.run = InProcessRun(self.request.options, lambda _: None, self.captures.append)


_lock = threading.Lock()
_session: _Session | None = None


# These wait for the GPU, which on the worker's own thread would stop its heartbeat.
async def start(request: Request) -> bool:
    """False if another worker of this process has started the profile already."""
    return await asyncio.to_thread(_start, request)


async def close(token: str) -> None:
    await asyncio.to_thread(_close, token)


async def finish(token: str, wanted: bool) -> bytes | None:
    return await asyncio.to_thread(_finish, token, wanted)


def _start(request: Request) -> bool:
    global _session
    with _lock:
        if _session and _session.request.token == request.token:
            return False
        if _session and _session.request.client in request.other_clients:
            raise RocnbError("Another client is profiling this cluster.", "Wait for it to finish.")
        if abandoned := _session:  # by a notebook that died in the middle of a cell
            _session = None
            abandoned.run.finish()
        if request.device:
            arm(request.device)
        session = _Session(request)
        session.run.start()
        _session = session
        return True


def _close(token: str) -> None:
    with _lock:
        if _session and _session.request.token == token:
            _session.run.close()


def _finish(token: str, wanted: bool) -> bytes | None:
    global _session
    with _lock:
        if _session is None or _session.request.token != token:
            return None
        session, _session = _session, None
        session.run.finish()
    return to_bytes(_with_torch_rank(session.captures[0].whole())) if wanted else None


def _with_torch_rank(capture: Capture) -> Capture:
    """A launcher's RANK would be the worker's place in its batch job, not in the computation."""
    torch = sys.modules.get("torch.distributed")
    rank = size = None
    if torch and torch.is_available() and torch.is_initialized():
        rank, size = torch.get_rank(), torch.get_world_size()
    return capture.replace(processes=capture["processes"].assign(rank=rank, world_size=size))
