"""Recordings, as a `Capture`."""

import platform
from collections.abc import Sequence
from typing import Any

import numpy as np

from rocnb.arch.registers import correct_registers, with_compiled_registers
from rocnb.capture import SCHEMA, Capture, Metadata, Settings, merge
from rocnb.capture.declared import with_declared_work
from rocnb.capture.filter import filter_by_settings
from rocnb.capture.names import is_simulated, kernel_name
from rocnb.collect.decode.code import with_code
from rocnb.collect.decode.explain import recording_notes, run_notes
from rocnb.collect.decode.recording import Recording
from rocnb.collect.decode.samples import with_samples
from rocnb.collect.host.probes import host_notes
from rocnb.collect.model import with_model
from rocnb.devices.device import Device
from rocnb.options import DOMAINS, Options
from rocnb.progress import Progress

_NO_LAUNCHES = {
    "attach": "The process launched no kernel in that time.",
    "launch": (
        "No kernel was launched, or none that rocnb can see: it cannot enter a statically linked "
        "or setuid program, a container, or a process whose environment was cleared."
    ),
}


def assemble(recording: Recording, options: Options, origin: str, pid: int) -> Capture:
    """Returns one process's capture. `finish_run` adds the code of its kernels."""
    status = recording.rows("status")[-1]
    tables = {name: recording.columns(name) for name in recording if name in SCHEMA}
    tables.pop("samples", None)
    if "symbols" in tables:
        tables["symbols"]["name"] = [kernel_name(name) for name in tables["symbols"]["name"]]
    if "markers" in tables:
        tables["markers"]["end_ns"] = _marker_ends(recording, tables["markers"], status["end_ns"])
    tables.setdefault("processes", {"pid": [pid], "host": platform.node()})
    capture = Capture.build(
        _metadata(recording, options, origin),
        **{name: {**columns, "process": pid} for name, columns in tables.items()},
    )
    ids = capture.arrays["symbols"]["symbol_id"]
    if len(np.unique(ids)) < len(ids):  # the later record knows its code
        capture = capture.replace(
            symbols=capture["symbols"].drop_duplicates("symbol_id", keep="last")
        )
    capture = with_compiled_registers(correct_registers(capture), recording.rows("compiled"))
    capture = with_model(capture, recording, pid, in_process=origin == "cell")
    capture = with_samples(with_declared_work(capture), recording, pid)
    notes = recording_notes(capture, recording, options)
    return filter_by_settings(capture).with_notes(*notes)


def finish_run(
    captures: Sequence[Capture],
    recordings: Sequence[Recording],
    options: Options,
    origin: str,
    device: Device,
    progress: Progress,
) -> Capture:
    """Join the processes, say what is missing, and disassemble the kernels that are left."""
    capture = merge(captures) if captures else Capture.build(Metadata(origin, options.name))
    opened, symbols = (
        list(dict.fromkeys(row["name"] for each in recordings for row in each.rows(table)))
        for table in ("range_names", "symbols")
    )
    launched = [kernel_name(name) for name in symbols]
    why_no_launches = _NO_LAUNCHES.get(origin) if device.has_gpu else None
    capture = capture.with_notes(
        *run_notes(capture, opened, launched, options, why_no_launches or device.why_no_launches()),
        *host_notes(capture, options, device),
    )
    images = {
        row["code_hash"]: image
        for recording in recordings
        for row, image in zip(recording.rows("images"), recording.images, strict=True)
    }
    # A file needs every kernel, so there is nothing to gain by deferring any.
    defer = not (options.save or options.output_format)
    return with_code(capture, images, progress, defer, recordings) if images else capture


def _marker_ends(recording: Recording, markers: dict[str, Any], session_end_ns: int) -> Any:
    """A range that is still open ends with the session."""
    ends = np.where(markers["kind"] == "mark", markers["start_ns"], session_end_ns)
    if "marker_ends" in recording:
        closed = recording.raw("marker_ends")
        ends[closed["marker"]] = closed["end_ns"]
    return ends


def _metadata(recording: Recording, options: Options, origin: str) -> Metadata:
    status = recording.rows("status")[-1]
    gpus = recording.rows("gpus")
    sampled = [gpu for gpu in gpus if gpu["sampling_method"] and options.pc_sampling]
    interval = max([options.pc_sampling_interval or 0, *(g["sampling_interval"] for g in sampled)])
    last_ends = [
        int(recording.raw(table)["end_ns"].max())
        for table in ("dispatches", "copies")
        if table in recording
    ]
    return Metadata(
        origin=origin,
        name=options.name,
        device=" + ".join(dict.fromkeys(gpu["name"] for gpu in gpus)) or "host",
        vendor=gpus[0]["vendor"] if gpus else None,
        simulated=any(is_simulated(gpu["name"]) for gpu in gpus),
        start_ns=status["start_ns"],
        end_ns=max([status["end_ns"], *last_ends]),
        blocks=options.block,
        formulas=options.metric,
        sampling_method=sampled[0]["sampling_method"] if sampled else None,
        sampling_interval=interval if sampled else None,
        settings=settings_of(options),
        filtered=bool(status["filtered"]),
        dropped_launches=status["pending_launches"] + len(recording.rows("unfinished")),
        skipped_launches=status["skipped_launches"],
        dropped_records=status["dropped_records"],
        invalid_samples=status["invalid_samples"],
    )


def settings_of(options: Options) -> Settings:
    return Settings(
        domains=None if set(options.domains) == set(DOMAINS) else options.domains,
        regions=() if "regions" in dict(options.from_environment) else options.regions,
        kernel=options.kernel,
        dispatch=options.dispatch,
        gpu_id=options.gpu_id,
        sample_clock=options.sample_clock,
        memory=options.memory,
        threads=options.threads,
        functions=options.functions,
        pmc=options.pmc,
        from_environment=options.from_environment,
    )
