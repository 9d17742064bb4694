"""The processes that this one starts. They get the collector, and record whenever this one does.

All of them share one file in memory with it; native/launch/follow.cpp is their side. Its head has
a turn, which is odd during a profile, a slot for each follower and the profile's settings. Batches
of records follow.
"""

import ctypes
import functools
import mmap
import os
import struct
import subprocess
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rocnb.collect.decode.edits import process_began
from rocnb.collect.decode.explain import unfollowed_notes, unrecorded_note
from rocnb.collect.decode.recording import Recording
from rocnb.collect.decode.stream import read_stream
from rocnb.collect.runners.settings import (
    LAUNCH_LIBRARY,
    collector_variables,
    encoded,
    without_collector,
)
from rocnb.collect.supervised.supervisor import descendants, state_of
from rocnb.devices.device import Device, Settings
from rocnb.errors import DeviceError
from rocnb.progress import Progress

_HEAD_BYTES, _SETTINGS_AT = 512 << 10, 64 << 10
_ENVELOPE, _MAGIC = struct.Struct("<QQQ8s"), b"\xf0rocnb\xf1\xf2"
_START_SECONDS = 10
_MFD_CLOEXEC = 1


class _SharedFile:
    def __init__(self) -> None:
        self.name = f"rocnb-{uuid.uuid4().hex}"
        # conda's Python has no os.memfd_create.
        create = ctypes.CDLL(None, use_errno=True).memfd_create
        self.descriptor: int = create(self.name.encode(), _MFD_CLOEXEC)
        if self.descriptor < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        os.ftruncate(self.descriptor, _HEAD_BYTES)
        self._head = mmap.mmap(self.descriptor, _HEAD_BYTES)
        self._words = np.frombuffer(self._head, np.uint64, _SETTINGS_AT // 8)

    def begin(self, settings: Settings) -> None:
        text = encoded(settings).encode()
        self._head[_SETTINGS_AT : _SETTINGS_AT + len(text)] = text
        self._words[1] = len(text)
        self._words[0] = self.turn + 1 + self.turn % 2

    def end(self) -> None:
        self._words[0] = self.turn + self.turn % 2

    @property
    def turn(self) -> int:
        return int(self._words[0])

    def behind(self) -> list[int]:
        """The running followers that have not yet acted on this turn."""
        slots = self._words[2:].reshape(-1, 2)
        late = slots[(slots[:, 0] != 0) & (slots[:, 1] != self._words[0]), 0].tolist()
        threads = (divmod(owner, 1 << 32) for owner in late)
        return [
            pid
            for pid, thread in threads
            if os.path.exists(f"/proc/{pid}/task/{thread}") and state_of(pid) not in "Tt"
        ]

    def take(self) -> dict[int, bytearray]:
        """The streams of the profile that has just ended."""
        streams: dict[int, bytearray] = defaultdict(bytearray)
        with mmap.mmap(self.descriptor, 0) as data:
            magic = data.find(_MAGIC, _HEAD_BYTES)
            while magic >= 0:
                at = magic + len(_MAGIC) - _ENVELOPE.size
                turn, stream, size, _ = _ENVELOPE.unpack_from(data, at)
                if turn == self.turn - 1:
                    streams[stream] += data[at + _ENVELOPE.size : at + size]
                # A process that is killed as it writes leaves less than it said.
                after = magic + size
                whole = at + size == len(data) or data[after : after + len(_MAGIC)] == _MAGIC
                magic = data.find(_MAGIC, after if whole else magic + 1)
        os.ftruncate(self.descriptor, _HEAD_BYTES)
        return streams


_shared = functools.cache(_SharedFile)
_lock = threading.RLock()
_followed: Device | None = None  # while children get the collector
_always: Device | None = None  # after `follow_children`
_undo: list[Callable[[], None]] = []
_forked_library: ctypes.CDLL | None = None


def follow_children(device: Device) -> None:
    global _always
    with _lock:
        if device.has_gpu:
            _always = device
        if _always and not _followed:
            _offer_collector(device, {})


def leave_parent() -> None:
    """This process may itself be a notebook's child. Its own profile comes first."""
    library = _forked_library or ctypes.CDLL(None)
    if hasattr(library, "rocnb_leave_parent"):
        library.rocnb_leave_parent()


class Children:
    """The children's part in one profile of this process."""

    def __init__(self, device: Device) -> None:
        self._device, self._started = device, False

    def start(self, settings: Settings, progress: Progress) -> None:
        if not self._device.has_gpu:
            return
        with _lock:
            try:
                _offer_collector(self._device, {"counter_service": settings["counter_service"]})
            except DeviceError:  # those that use the GPU are then named
                return
            self._started = True
            _shared().begin(settings)
        self._wait(_START_SECONDS, progress, threading.Event())

    def close(self) -> None:
        with _lock:
            if self._started:
                _shared().end()
                _withdraw_collector()
                if _always:
                    _offer_collector(_always, {})

    def finish(
        self, seconds: float, progress: Progress, interrupted: threading.Event
    ) -> tuple[list[Recording], list[str]]:
        """Gives the children's recordings, and notes on those that have none."""
        streams: dict[int, bytearray] = {}
        if self._started:
            self._wait(seconds + _START_SECONDS, progress, interrupted)
            streams = _shared().take()
        notes = list(unfollowed_notes(bytes(streams.pop(0, b""))))
        recordings = list(filter(None, map(read_stream, streams.values())))
        recorded = {recording.rows("processes")[0]["pid"] for recording in recordings}
        others = descendants(os.getpid()) if self._device.has_gpu else []
        holders = [pid for pid in others if pid not in recorded and self._device.is_held_by(pid)]
        return recordings, notes + [unrecorded_note(holders)] * bool(holders)

    def _wait(self, seconds: float, progress: Progress, interrupted: threading.Event) -> None:
        deadline = time.monotonic() + seconds
        while (behind := _shared().behind()) and time.monotonic() < deadline:
            progress(f"Waiting for {len(behind)} child processes")
            if interrupted.wait(0.002):
                return


def _offer_collector(device: Device, asked: Settings) -> None:
    """Puts it into the environment, and into any other that `subprocess` is given."""
    global _followed
    _withdraw_collector()
    shared, services = _shared(), device.child_settings()
    settings = services | {name: max(asked[name], services.get(name, [])) for name in asked}
    settings |= {
        "launcher": [str(os.getpid())],
        "shared_file": [shared.name],
        "shared_descriptor": [str(shared.descriptor)],
    }
    variables = collector_variables(device, settings, os.environ)
    process_began()  # a forked child needs its parent's
    before = {name: os.environ.get(name) for name in variables}
    original = subprocess.Popen.__init__

    @functools.wraps(original)
    def start(*arguments: Any, env: Mapping[Any, Any] | None = None, **keywords: Any) -> None:
        if env is not None:
            named = {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}
            wanted = _undo[-1:] == [undo] and named.get("ROCNB_LAUNCH") != ""
            keywords["env"] = (
                named | collector_variables(device, settings, named) if wanted else env
            )
        original(*arguments, **keywords)

    def undo() -> None:
        if subprocess.Popen.__init__ is start:
            subprocess.Popen.__init__ = original  # type: ignore[method-assign]
        for name, value in before.items():
            now = os.environ.get(name)
            if now != variables[name]:  # the cell has changed it
                value = without_collector(now or "") or None if name == "LD_PRELOAD" else now
            os.environ.update({name: value}) if value is not None else os.environ.pop(name, None)

    _undo.append(undo)
    _followed = device
    os.environ.update(variables)
    subprocess.Popen.__init__ = start  # type: ignore[method-assign]


def _withdraw_collector() -> None:
    global _followed
    _followed = None
    while _undo:
        _undo.pop()()


def _follow_after_fork() -> None:
    """A forked child runs no new program, so it loads the library itself."""
    global _always, _followed, _forked_library, _lock
    device, _followed, _always, _lock = _followed, None, None, threading.RLock()
    _shared.cache_clear()
    if not device or device.is_in_use() or _is_preloaded():
        return
    _forked_library = library = ctypes.CDLL(str(LAUNCH_LIBRARY))
    library.rocnb_was_forked(ctypes.c_int64(int(process_began() * 1e9)))
    leave = os._exit

    def finish_and_leave(status: int) -> None:
        library.rocnb_finish()
        leave(status)

    os._exit = finish_and_leave  # type: ignore[assignment]


def _is_preloaded() -> bool:
    return _forked_library is not None or hasattr(ctypes.CDLL(None), "rocnb_finish")


os.register_at_fork(after_in_child=_follow_after_fork)
