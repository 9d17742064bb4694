"""Captures to save and export. Run this file to write the saved file of today's format version."""

import dataclasses
import random
from pathlib import Path

from rocnb.capture import SCHEMA, Capture, Metadata
from rocnb.formats import archive

SAVED = Path(__file__).parents[2] / "formats" / "saved"
_TEXTS = ["", "k", "k<a, b>", '"\r\n,;', "=1+1", "µ∑😀", "NA", "nan", "x" * 5000]
_FLOATS = [0.0, -1.5, 1e300, 5e-324, float("inf"), float("nan")]
_BITS = {"int8": 7, "int16": 15, "int32": 31, "int64": 63, "uint16": 16, "uint32": 32, "uint64": 64}


def arbitrary(seed):
    """Every table of the schema, with any values that its types allow."""
    draw = random.Random(seed)

    def cell(dtype, gaps):
        required = dtype.islower() and dtype not in ("category", "boolean")
        if not required and draw.random() < gaps:
            return None
        if bits := _BITS.get(dtype.lower()):
            return draw.choice([0, 2**bits - 1, draw.getrandbits(bits)])
        choices = {"category": _TEXTS, "boolean": [False, True], "bool": [False, True]}
        return draw.choice(choices.get(dtype, _FLOATS if required else _FLOATS[:-1]))

    def table(columns):
        rows, gaps = draw.choice([0, 1, 9]), draw.choice([0, 0.3, 1])
        return {name: [cell(dtype, gaps) for _ in range(rows)] for name, dtype in columns.items()}

    metadata = Metadata(
        "cell",
        name=draw.choice(_TEXTS),
        simulated=draw.random() < 0.5,
        start_ns=draw.getrandbits(63),
        machine={"gpu_arch": "gfx942", "cu_per_gpu": 304.0},
        peaks={"HBMBw": draw.random()},
    )
    metadata = dataclasses.replace(metadata, notes=tuple(draw.sample(_TEXTS, 2)))
    return Capture.build(metadata, **{name: table(columns) for name, columns in SCHEMA.items()})


def small_run():
    """Two GPUs, overlaps of each kind, a graph launch, and things that are not known."""
    t0 = 2**53 + 1

    def rows(names, *values):
        columns = dict(zip(names.split(), map(list, zip(*values, strict=True)), strict=True))
        for name in columns.keys() & {"start_ns", "end_ns", "launch_ns", "time_ns"}:
            columns[name] = [None if time is None else t0 + time for time in columns[name]]
        return {"process": 77, **columns}

    return Capture.build(
        Metadata("cell", "small", "MI300X (simulated)", "amd", True, sampling_method="stochastic"),
        processes=rows("pid rank world_size", (77, 3, 8)),
        threads=rows("thread name", (78, "worker")),
        gpus=rows("gpu name arch", *[(gpu, "MI300X (simulated)", "gfx942") for gpu in (0, 1)]),
        symbols=rows(
            "symbol_id name code_hash code_object_id vgprs",
            (1, "=scale(1)", "a", 1, 8),
            (2, "sum<a, 'b'>", "b", 1, 16),
            (3, "sum<a, 'b'>", "c", 2, 16),
            (4, "never_ran", "a", 1, 8),
        ),
        dispatches=rows(
            "dispatch_id symbol_id gpu queue stream thread correlation_id"
            " launch_ns start_ns end_ns",
            (1, 1, 0, 0, 0, 77, 11, 110, 1000, 2027),
            (2, 2, 0, 0, 0, 77, 12, 210, 2000, 2500),
            (3, 3, 1, 1, 1, 77, 12, 210, 2100, 2200),
            (4, 1, 1, 1, 1, 78, 13, 520, 3000, 3000),
            (5, None, None, None, None, None, None, None, 4000, 4100),
        ),
        api_calls=rows(
            "name thread correlation_id start_ns end_ns",
            ("hipLaunchKernel", 77, 11, 110, 120),
            ("hipGraphLaunch", 77, 12, 210, 220),
            ("hipMemcpy", 77, 14, 600, 700),
        ),
        copies=rows(
            "name kind gpu correlation_id start_ns end_ns bytes",
            ("copy", "device_to_host", 1, 14, 610, 690, 64),
        ),
        markers=rows(
            "name kind thread depth start_ns end_ns",
            ("step", "push_pop", 77, 0, 100, 400),
            ("phase", "start_stop", 77, 1, 150, 390),
            ("inner", "push_pop", 77, 2, 200, 300),
            ("here", "mark", 77, 3, 250, 250),
            ("crossing", "start_stop", 77, 1, 395, 450),
            ("inner", "push_pop", 78, 0, 500, 550),
        ),
        counters=rows("dispatch_id counter value", (1, "SQ_WAVES", 64.0), (3, "SQ_WAVES", 8.0)),
        gpu_metrics=rows("gpu time_ns metric value", (0, 5, "power", 1.5), (0, 9, "power", 2.5)),
        listing=rows(
            "instruction_id symbol_id code_object_id offset instruction file line frames",
            (0, 1, 1, 0, "global_load_dword v1, v[2:3], off", "a.hip", 1, "a.hip:1"),
            (1, 1, 1, 8, "s_waitcnt vmcnt(0)", "a.hip", 2, "a.hip:2"),
            (2, 1, 1, 12, "s_endpgm", None, None, None),
            (3, 2, 1, 256, "s_endpgm", None, None, None),
            (4, 4, 1, 512, "s_endpgm", None, None, None),
        ),
        samples=rows(
            "dispatch_id symbol_id instruction_id issued reason instruction_type count",
            (1, 1, 1, False, "WAITCNT", "NO_INST", 5),
            (4, 1, 1, False, "WAITCNT", "NO_INST", 2),
            (1, 1, 0, True, None, "FLAT", 3),
            (1, 1, 0, False, "ARBITER_NOT_WIN", "NO_INST", 1),
            (2, 2, 3, None, None, None, 4),
            (9, None, None, False, "WAITCNT", "NO_INST", 6),
        ),
        sources={"file": ["a.hip"], "cell": [3], "text": ["x = *p;\nuse(x);\n"]},
    )


def with_every_table(capture):
    """A row in each empty table, so that a saved file holds the whole schema of its day."""
    cells = {"category": "text", "boolean": True, "bool": True}
    as_json = {"shapes": "[]", "arguments": "[]", "settings": "{}"}
    return capture.replace(
        **{
            name: {
                column: [as_json.get(column, cells.get(dtype, 1))]
                for column, dtype in columns.items()
            }
            for name, columns in SCHEMA.items()
            if capture[name].empty
        }
    )


if __name__ == "__main__":
    archive.save(with_every_table(small_run()), SAVED / f"version-{archive.VERSION}.rocnb")
