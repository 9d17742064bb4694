"""Stand-ins for CUPTI and the CUDA driver that play back what an H200 reported.

tests/devices/cuda/record.cu made the recording. Its bytes reach the collector unchanged.
"""

import ctypes
import functools
import gzip
import hashlib
import json
import re
import struct
import threading
from collections import defaultdict
from pathlib import Path

from support.backends import ROOT, build_once

import rocnb
from rocnb.devices import cuda

CONTEXT = 0x1000
_RESOURCE, _KERNEL, _NO_MORE = 3, 10, 12
_MODULE_EVENTS = _LOADED, _UNLOADING, _PROFILED = 6, 7, 8
_UNLOAD = 1, 22, "cuModuleUnload"
_ATTRIBUTES = {10: 32, 13: 1_980_000, 16: 132, 39: 2048, 75: 9}
_Word = ctypes.c_uint64
_Hook = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, _Word, _Word, _Word, _Word)


@functools.cache
def recording():
    """For each step, its lines by kind; under "calls", those of callbacks, in order."""
    steps = defaultdict(lambda: defaultdict(list))
    step = steps["setup"]
    with gzip.open(Path(__file__).parents[2] / "devices/cuda/recorded.jsonl.gz") as lines:
        for kind, *fields in map(json.loads, lines):
            if kind == "step":
                step = steps[fields[0]]
            elif kind in ("call", "resource"):
                step["calls"].append((kind, *fields))
            else:
                (steps["setup"] if kind == "module" else step)[kind].append(fields)
    return steps


def _library(soname):
    """Each function that we declare passes its first four arguments to `hook`."""
    names = re.findall(r"X\((cu\w+),", (ROOT / "native/abi/cupti.h").read_text())
    source = "int (*hook)(const char*, long, long, long, long);\n" + "".join(
        f'int {name}(long a, long b, long c, long d) {{ return hook("{name}", a, b, c, d); }}\n'
        for name in names
    )
    target = ROOT / "build/replay" / hashlib.sha256(source.encode()).hexdigest()[:12] / soname
    if not target.exists():
        command = f'printf %s "$0" | cc -shared -fPIC -Wl,-soname,{soname} -xc - -o "$1"'
        build_once(target, ["sh", "-c", command, source, target])
    return ctypes.CDLL(str(target))


def _read(layout, address):
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


def _write(layout, address, *values):
    ctypes.memmove(address, struct.pack(layout, *values), struct.calcsize(layout))


class Replay:
    """Arms rocnb with the stand-ins. They stay loaded, so this needs a process of its own.

    `results` are what functions return in place of success. `log` has the names of all calls.
    """

    def __init__(self):
        self._kept, self._hook = {}, _Hook(self._answer)
        self._setup = recording()["setup"]
        self._modules = {i: (crc, bytes.fromhex(data)) for i, crc, data in self._setup["module"]}
        self._names = {
            (call[1], call[2]): call[3]
            for step in recording().values()
            for call in step["calls"]
            if call[0] == "call"
        }
        self._names[_UNLOAD[:2]] = _UNLOAD[2]
        self.idle = threading.Event()
        self.idle.set()
        self.results, self.log, self.dropped_samples = {}, [], 0
        self._enabled, self._kinds, self._records, self._places = set(), set(), [], []
        self._sampling = False
        for soname in ("libcuda.so.1", "libcupti.so.13"):
            hook = ctypes.c_void_p.in_dll(_library(soname), "hook")
            hook.value = ctypes.cast(self._hook, ctypes.c_void_p).value
        cuda.has_nvidia_gpu = lambda: True
        rocnb.arm(device="nvidia")

    def play(self, *steps, lose_records=False, finished=True):
        for step in (recording()[name] for name in steps):
            for kind, *fields in step["calls"]:
                (self._call if kind == "call" else self._resource)(*fields)
            for kind, _, data, known in () if lose_records else step["record"]:
                record = ctypes.create_string_buffer(bytes.fromhex(data))
                if kind == _KERNEL:
                    struct.pack_into("P", record, known["name_at"], self._text(known["name"]))
                if not finished:
                    struct.pack_into("Q", record, known["end_at"], 0)
                self._records += [record] * (kind in self._kinds)
            self._places += step["pc"] * self._sampling

    def unload(self):
        """Not from the recording, whose program unloads nothing."""
        self._call(*_UNLOAD, 0, 1000, 0)
        self._resource(_UNLOADING, None)
        self._call(*_UNLOAD, 1, 1000, 0)

    def _address(self, data):
        return ctypes.addressof(self._kept.setdefault(data, ctypes.create_string_buffer(data)))

    def _text(self, text):
        return self._address(text.encode())

    def _call(self, domain, number, name, site, correlation, result):
        if (domain, number) in self._enabled:
            returned = self._address(struct.pack("i", result))
            fields = site, self._text(name), 0, returned, 0, CONTEXT, 1, 0, correlation
            self._callback(self._user, domain, number, struct.pack("IPPPPPIPI", *fields))

    def _resource(self, number, _):
        if (_RESOURCE, number) not in self._enabled:
            return
        described = 0
        if number in _MODULE_EVENTS:
            (module,) = self._modules
            cubin = self._modules[module][1]
            described = self._address(struct.pack("INP", module, len(cubin), self._address(cubin)))
        self._callback(self._user, _RESOURCE, number, struct.pack("PPP", CONTEXT, 0, described))

    def _answer(self, name, *arguments):
        self.log.append(name := name.decode())
        return self.results.get(name) or getattr(self, name, lambda *_: 0)(*arguments) or 0

    def cuDriverGetVersion(self, version, *_):
        _write("i", version, 13000)

    def cuDeviceGetCount(self, count, *_):
        _write("i", count, 1)
        for site in (0, 1):
            self._call(1, 4, "cuDeviceGetCount", site, 0, 0)

    def cuDeviceGetName(self, name, *_):
        _write("16s", name, b"NVIDIA H200")

    def cuDeviceGetAttribute(self, value, which, *_):
        _write("i", value, _ATTRIBUTES.get(which & 0xFFFFFFFF, 0))

    def cuDevicePrimaryCtxGetState(self, device, flags, active, _):
        _write("i", active, 1)

    def cuDevicePrimaryCtxRetain(self, context, *_):
        _write("P", context, CONTEXT)

    def cuCtxSynchronize(self, *_):
        self.idle.wait()

    def cuptiGetVersion(self, version, *_):
        _write("I", version, 130001)

    def cuptiSubscribe(self, handle, callback, user, _):
        kind = ctypes.CFUNCTYPE(None, _Word, ctypes.c_uint, ctypes.c_uint, ctypes.c_char_p)
        self._callback, self._user = kind(callback), user

    def cuptiUnsubscribe(self, *_):
        self._enabled.clear()
        self._kinds.clear()

    cuptiFinalize = cuptiUnsubscribe

    def cuptiGetCallbackName(self, domain, number, name, _):
        known = self._names.get((domain & 0xFFFFFFFF, number & 0xFFFFFFFF))
        return _write("P", name, self._text(known)) if known else 1

    def cuptiEnableCallback(self, on, handle, domain, number):
        self._enabled.add((domain & 0xFFFFFFFF, number & 0xFFFFFFFF))

    def cuptiGetStreamIdEx(self, context, stream, per_thread, number):
        _write("I", number, *self._setup["null_stream"][0])

    def cuptiActivityRegisterCallbacks(self, requested, completed, *_):
        self._request = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(requested)
        self._complete = ctypes.CFUNCTYPE(None, *[_Word] * 5)(completed)

    def cuptiActivityEnable(self, kind, *_):
        self._kinds.add(kind & 0xFFFFFFFF)

    def cuptiActivityFlushAll(self, forced, *_):
        if forced & 1:
            buffer, size, most = _Word(), _Word(), _Word()
            self._request(*map(ctypes.byref, (buffer, size, most)))
            self._complete(0, 0, buffer, size, size)

    def cuptiActivityGetNextRecord(self, buffer, size, record, _):
        if not self._records:
            return _NO_MORE
        return _write("P", record, self._address(self._records.pop(0).raw))

    def cuptiGetCubinCrc(self, query, *_):
        _, size, cubin = _read("NNP", query)
        crcs = {data: crc for crc, data in self._modules.values()}
        _write("Q", query + 24, crcs[ctypes.string_at(cubin, size)])

    def cuptiPCSamplingGetNumStallReasons(self, query, *_):
        _write("N", _read("NPPP", query)[3], len(self._setup["reason"]))

    def cuptiPCSamplingGetStallReasons(self, query, *_):
        indices, names = _read("NPPNPP", query)[4:]
        for row, (index, name) in enumerate(self._setup["reason"]):
            _write("I", indices + 4 * row, index)
            _write("128s", *_read("P", names + 8 * row), name.encode())

    def cuptiPCSamplingSetConfigurationAttribute(self, query, *_):
        count, first = _read("NPPNP", query)[3:]
        rows = (_read("IIQQ", first + 32 * row) for row in range(count))
        self.configured = {kind: values for kind, _, *values in rows}
        self._reasons = _read(f"{self.configured[2][0]}I", self.configured[2][1])

    def cuptiPCSamplingStart(self, *_):
        self._sampling = True

    def cuptiPCSamplingStop(self, *_):
        self._sampling = False
        self.cuptiPCSamplingGetData()

    def cuptiPCSamplingGetData(self, *_):
        """A few at a time, as when there are more than the buffer holds."""
        data, now, self._places = self.configured[8][0], self._places[:25], self._places[25:]
        _write("QNN", data + 24, self.dropped_samples, len(now), len(self._places))
        self.dropped_samples = 0
        for row, (crc, function, offset, counts) in enumerate(now):
            place = _read("P", data + 56)[0] + 64 * row
            pairs = struct.iter_unpack("II", bytes.fromhex(counts))
            wanted = [pair for pair in pairs if pair[0] in self._reasons]
            _write("QQQPN", place + 8, crc, offset, 0, self._text(function), len(wanted))
            _write(f"{2 * len(wanted)}I", *_read("P", place + 48), *sum(wanted, ()))
