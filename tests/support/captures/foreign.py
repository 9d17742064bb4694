"""One made-up run, written by the rules of each tool's format, traps included."""

import contextlib
import csv
import json
import sqlite3
from importlib import resources
from typing import NamedTuple

SECRET = "hf_not_a_real_token"
ENVIRONMENT = {"HF_TOKEN": SECRET}
T0 = 2**53 + 1  # a double cannot hold what follows
SCALE, SUM = "scale(float*, int)", 'void sum<a, "b">(int)'
REASON = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_"
TYPE = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_"
LOAD_BASE = 1 << 40


class Launch(NamedTuple):
    id: int
    name: str
    kernel_id: int
    node: int  # 0 and 1 are CPUs
    called: int
    start: int
    end: int


# The range "step" closes before its kernels run, and records are out of order.
LAUNCHES = [
    Launch(2, SUM, 8, 3, 210, 2003, 2504),
    Launch(1, SCALE, 7, 2, 110, 1001, 2002),
    Launch(3, SCALE, 7, 2, 510, 3000, 5003),
]
TOTALS = {SCALE: (2, 3004), SUM: (1, 501)}
RANGES = [("inner", 200, 300), ("step", 100, 400)]
CODE = [
    (4096, "global_load_dword v1, v[2:3], off", "/opt/rocm/include/hip/a.h:9 -> /src/app.hip:2"),
    (4104, "v_mov_b32_e32 v0, 0", "/src/app.hip:3"),
    (4108, "s_waitcnt vmcnt(0)", "/src/app.hip:4"),
    (4112, "s_endpgm", ""),
]


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_json(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def sample(dispatch=1, offset=4108, index=0, issued=0, reason="WAITCNT"):
    """A host-trap sample if `issued` is None."""
    record = {"pc": {"code_object_id": 2, "code_object_offset": offset}, "dispatch_id": dispatch}
    if issued is not None:
        record |= {"wave_issued": issued, "inst_type": TYPE + ("VALU" if issued else "NO_INST")}
    if issued is not None and reason:
        record["snapshot"] = {"stall_reason": REASON + reason, "arb_state_stall_lds": 1}
    return {"record": record, "inst_index": index}


def process(pid=77, stochastic=(), host_trap=(), product="AMD Instinct MI300X"):
    """An entry of rocprofv3's JSON."""

    def timed(start, end, correlation, **more):
        span = {"start_timestamp": T0 + start, "end_timestamp": T0 + end}
        return {**span, "thread_id": pid, "correlation_id": {"internal": correlation}, **more}

    def dispatch(launch):
        info = {
            "dispatch_id": launch.id,
            "kernel_id": launch.kernel_id,
            "agent_id": {"handle": 900 - launch.node},
            "queue_id": {"handle": 1},
            "grid_size": {"x": 1024, "y": 2, "z": 1},
            "workgroup_size": {"x": 256, "y": 1, "z": 1},
        }
        return timed(launch.start, launch.end, 10 + launch.id, dispatch_info=info)

    gpu = {"type": 2, "name": "gfx942", "product_name": product, "cu_count": 304}
    reading = {"counter_id": {"handle": 5}, "value": 2.0}
    return {
        "metadata": {"pid": pid, "environment": ENVIRONMENT},
        "agents": [
            {"id": {"handle": 900 - node}, "node_id": node, **(gpu if node > 1 else {"type": 1})}
            for node in (3, 0, 2, 1)
        ],
        "counters": [{"id": {"handle": 5}, "name": "SQ_WAVES"}] * 2,
        "strings": {
            "buffer_records": [
                {"operations": ["hipMalloc", "hipLaunchKernel"]},
                {"operations": ["roctxMarkA", "roctxThreadRangeA", "roctxProfilerPause"]},
                {"operations": ["MEMORY_COPY_HOST_TO_DEVICE"]},
            ],
            "marker_api": [{"key": n, "value": t} for n, t in enumerate(["inner", "step", "=go"])],
            "pc_sample_instructions": [CODE[2][1], CODE[1][1]],
            "pc_sample_comments": [CODE[2][2], CODE[1][2]],
        },
        "code_objects": [{"code_object_id": 0}, {"code_object_id": 2, "load_base": LOAD_BASE}],
        "kernel_symbols": [
            {
                "kernel_id": number,
                "code_object_id": 2,
                "formatted_kernel_name": name,
                "kernel_address": {"handle": LOAD_BASE + offset},
            }
            for number, name, offset in [(0, "0", 0), (8, SUM, 8192), (7, SCALE, 4096), (9, "x", 9)]
        ],
        "callback_records": {
            "counter_collection": [
                {"dispatch_data": dispatch(launch), "records": [reading] * 4} for launch in LAUNCHES
            ]
        },
        "buffer_records": {
            "kernel_dispatch": [dispatch(launch) for launch in LAUNCHES],
            "hip_api": [
                timed(x.called, x.called + 9, 10 + x.id, kind=0, operation=1) for x in LAUNCHES
            ],
            "marker_api": [
                *(timed(*span, n, kind=1, operation=1) for n, (_, *span) in enumerate(RANGES)),
                timed(250, 250, 2, kind=1, operation=0),
                timed(600, 601, 3, kind=1, operation=2),
            ],
            "memory_copy": [
                timed(50, 60, 4, kind=2, operation=0, bytes=64, dst_agent_id={"handle": 897})
            ],
            "pc_sample_stochastic": list(stochastic),
            "pc_sample_host_trap": list(host_trap),
        },
    }


def rocprofv3_json(folder, *processes, name="77_results.json"):
    return write_json(folder / name, {"rocprofiler-sdk-tool": list(processes) or [process()]})


def disassembly(folder, pid=77):
    def function(offset, code):
        instructions = [
            {"name": text, "comment": source, "code_obj_offset": at - 4096}
            | {"virtual_address": LOAD_BASE + at}
            for at, text, source in code
        ]
        return {"virtual_address": LOAD_BASE + offset, "instructions": instructions}

    symbols = [function(4096, CODE), function(9, [(9, "s_nop 0", "")])]
    document = {"code_objects": [{"id": 2, "symbols": symbols}]}
    return write_json(folder / f"{pid}_code_obj_info.json", document)


def _span(start, end):
    return {"Start_Timestamp": T0 + start, "End_Timestamp": T0 + end}


def kernel_rows():
    return [
        {"Agent_Id": f"Agent {x.node}", "Dispatch_Id": x.id, "Kernel_Name": x.name}
        | {"Correlation_Id": 10 + x.id, "Grid_Size_X": 1024, **_span(x.start, x.end)}
        for x in LAUNCHES
    ]


def rocprofv3_csv(folder, prefix="my_run"):
    def call(domain, name, correlation, start, end):
        ids = {"Process_Id": 77, "Thread_Id": 77, "Correlation_Id": correlation}
        return {"Domain": domain, "Function": name, **ids, **_span(start, end)}

    agents = [
        {"Node_Id": node, "Logical_Node_Id": node, "Agent_Type": "GPU" if node > 1 else "CPU"}
        | {"Hive_Id": 2**64 - 1, "Name": "gfx942", "Product_Name": "AMD Instinct MI300X"}
        for node in range(4)
    ]
    calls = [
        call("HIP_RUNTIME_API_EXT", "hipLaunchKernel", 10 + x.id, x.called, x.called + 9)
        for x in LAUNCHES
    ]
    ranges = [call("MARKER_CORE_API", name, n, *span) for n, (name, *span) in enumerate(RANGES)]
    write_csv(folder / f"{prefix}_agent_info.csv", agents)
    write_csv(folder / f"{prefix}_hip_api_trace.csv", calls)
    write_csv(folder / f"{prefix}_marker_api_trace.csv", ranges)
    return write_csv(folder / f"{prefix}_kernel_trace.csv", kernel_rows())


@contextlib.contextmanager
def database(path, schema):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(schema)

        def add(table, **row):
            names = ", ".join(f'"{name}"' for name in row)
            marks = ", ".join("?" * len(row))
            connection.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", [*row.values()])

        yield add


def rocpd(folder):
    """With rocprofv3's habits: ranges named after the call, and a row for each instance."""
    path = folder / "77_results.db"
    schema = resources.files("rocnb.formats.rocpd").joinpath("schema.sql").read_text()
    words = ["HIP_RUNTIME_API_EXT", "hipLaunchKernel", "MARKER_CORE_API", "roctxThreadRangeA"]
    with database(path, schema.replace("_rocnb", "_0a_1b")) as insert:

        def add(table, **row):
            insert(f"rocpd_{table}_0a_1b", guid="g", **row)

        def timed(table, event, category, stack, start, end, details="{}", **row):
            add("event", id=event, category_id=category, stack_id=stack, extdata=details)
            add(table, pid=1, tid=5, start=T0 + start, end=T0 + end, event_id=event, **row)

        for number, word in enumerate(words):
            add("string", id=number, string=word)
        add("info_process", id=1, pid=77, environment=json.dumps(ENVIRONMENT))
        add("info_thread", id=5, pid=1, tid=77)
        add("info_pmc", id=1, name="SQ_WAVES")
        for node in (3, 2, 0):
            kind = {"type": "GPU" if node else "CPU", "product_name": "AMD Instinct MI300X"}
            add("info_agent", id=9 - node, pid=1, absolute_index=node, **kind)
        for number, name in ((7, SCALE), (8, SUM)):
            add("info_kernel_symbol", id=number, display_name=name)
        for number, (name, *span) in enumerate(RANGES):
            timed("region", 30 + number, 2, number, *span, json.dumps({"message": name}), name_id=3)
        for x in LAUNCHES:
            ids = {"agent_id": 9 - x.node, "kernel_id": x.kernel_id, "dispatch_id": x.id}
            timed("kernel_dispatch", x.id, None, 10 + x.id, x.start, x.end, **ids)
            timed("region", 20 + x.id, 0, 10 + x.id, x.called, x.called + 9, name_id=1)
            for _ in range(4):
                add("pmc_event", event_id=x.id, pmc_id=1, value=2.0)
    return path


def rpd(folder):
    path = folder / "trace.rpd"
    schema = """
        CREATE TABLE rocpd_string (id, string);
        CREATE TABLE rocpd_api (id, pid, tid, start, "end", apiName_id, args_id);
        CREATE TABLE rocpd_op (id, gpuId, queueId, start, "end", description_id, opType_id);
        CREATE TABLE rocpd_api_ops (api_id, op_id);
        CREATE TABLE rocpd_copyapi (api_ptr_id, size);
        CREATE TABLE rocpd_kernelapi (
            api_ptr_id, gridX, gridY, gridZ, workgroupX, workgroupY, workgroupZ);
    """
    words = ["", "KernelExecution", "hipLaunchKernel", "UserMarker", "CopyHostToDevice"]
    words += [SCALE, SUM, "inner", "step"]
    with database(path, schema) as add:

        def timed(table, number, start, end, **row):
            add(f"rocpd_{table}", id=number, start=T0 + start, end=T0 + end, **row)

        for number, word in enumerate(words):
            add("rocpd_string", id=number, string=word)
        for number, (name, *span) in enumerate(RANGES):
            timed("api", number, *span, pid=77, tid=77, apiName_id=3, args_id=words.index(name))
        for x in LAUNCHES:
            kind = {"description_id": words.index(x.name), "opType_id": 1}
            timed("op", x.id, x.start, x.end, gpuId=x.node, queueId=0, **kind)
            timed("api", 10 + x.id, x.called, x.called + 9, pid=77, tid=77, apiName_id=2, args_id=0)
            add("rocpd_api_ops", api_id=10 + x.id, op_id=x.id)
            add("rocpd_kernelapi", api_ptr_id=10 + x.id, gridX=4, workgroupX=256)
        timed("op", 9, 50, 60, gpuId=3, queueId=0, description_id=0, opType_id=4)
    return path


def workload(folder, layout="wide"):
    names = ["Dispatch_ID", "Kernel_Name", "GPU_ID", "Grid_Size", *_span(0, 0)]
    system = {"gpu_model": "MI300X_A1", "gpu_arch": "gfx942", "cu_per_gpu": 304, "max_sclk": 0}
    if layout == "omniperf":
        names = ["Index", "KernelName", "gpu-id", "grd", "BeginNs", "EndNs"]
        system = {"name": "MI300X_A1", "gpu_soc": "gfx942", "numCU": 304, "sclk": 0}

    def rows(longer=0, **counters):
        cells = [
            (x.id, f"{x.name} [clone .kd]", x.node, 1024, T0 + x.start, T0 + x.end + longer)
            for x in LAUNCHES
        ]
        return [dict(zip(names, row, strict=True)) | counters for row in cells]

    if layout == "long":
        counted = [
            *rows(-7, Counter_Name="SQ_WAVES", Counter_Value=8.0),
            *rows(-7, Counter_Name="TCC_HIT[5]", Counter_Value=1.5),
            *rows(7, Counter_Name="SQ_LEVEL_WAVES_ACCUM", Counter_Value=70.0),
        ]
    else:
        counted = rows(SQ_WAVES=8, obj_3="0x7f", SQ_WAVES_11=9, SQ_ACCUM_PREV_HIRES=1)
        counted = [row | {"TCC_HIT[5]": 1.5} for row in counted]
        write_csv(folder / "SQ_LEVEL_WAVES.csv", rows(900, SQ_WAVES=9, SQ_ACCUM_PREV_HIRES=70))
    write_csv(folder / "sysinfo.csv", [{"command": f"HF_TOKEN={SECRET} ./app", **system}])
    write_csv(folder / "roofline.csv", [{"device": 0, "HBMBw": 4000.5, "hbmBwHigh": 4100}])
    write_csv(folder / "pmc_perf.csv", counted)
    return folder


def viewer(folder):
    header = ["ISA", "LineNumber", "Source", "Codeobj", "Vaddr"]
    header += ["PC_Issued", "PC_Stalled", "Stall_Reasons"]
    quiet, waiting = [0, 0, [0] * 10], [1, 6, [0, 0, 0, 5, *[0] * 6, 1]]
    code = [["; _Z5scalePfi", 0, SCALE, 2, 4096, *quiet]]
    code += [
        [text, number, source, 2, offset, *(waiting if "wait" in text else quiet)]
        for number, (offset, text, source) in enumerate(CODE, start=1)
    ]
    write_json(folder / "code.json", {"code": code, "header": header})
    write_json(folder / "filenames.json", {"is_pcs_stochastic": False})
    return folder


def event(category, name, start, end, pid=77, tid=77, **args):
    times = {"ts": (7_000_000_000_000_000 + start) / 1000, "dur": (end - start) / 1000}
    return {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "args": args} | times


def trace(rank=None):
    """As PyTorch writes it over roctracer, where a GPU is known by its agent's number."""
    events = [
        *(event("user_annotation", name, *span) for name, *span in RANGES),
        event("gpu_user_annotation", "step", 1001, 2504, pid=2),
        event("python_function", "train.py(12): step", 90, 450),
        event("python_function", "torch/nn/functional.py(70): linear", 95, 150),
        event("python_function", "train.py(3): helper", 151, 160),
        event("cpu_op", "aten::linear", 101, 140, **{"External id": 1}),
        event("cpu_op", "aten::mul", 105, 130, **{"External id": 2}),
        event("cpu_op", "aten::sum", 205, 230),
        event("gpu_memcpy", "Memcpy HtoD (Host -> Device)", 50, 60, pid=3, bytes=64),
        event("gpu_memset", "Memset (Device)", 70, 80, pid=3),
        {"ph": "M", "name": "thread_name", "pid": 77, "tid": 77, "args": {"name": "main"}},
        {"ph": "X", "name": "PyTorch Profiler (0)", "pid": "Spans", "tid": "", "ts": 0, "dur": 9},
    ]
    for x in LAUNCHES:
        sizes = {"correlation": 10 + x.id, "grid": [4, 1, 1], "block": [256, 1, 1]}
        events.append(event("cuda_runtime", "hipLaunchKernel", x.called, x.called + 9, **sizes))
        events.append(event("kernel", x.name, x.start, x.end, x.node, 0, device=x.node, **sizes))
    return {
        "metadata": {"environment": ENVIRONMENT},
        "deviceProperties": [{"id": n, "name": "AMD Instinct MI300X"} for n in range(2)],
        "distributedInfo": {"rank": rank, "world_size": 8},
        "baseTimeNanoseconds": T0 - 7_000_000_000_000_000,
        "traceEvents": events,
    }


def kineto(folder):
    return write_json(folder / "host_77.pt.trace.json", trace())


# Each format that holds the whole timeline, and each that holds the launches.
TRACES = {
    "rocprofv3-json": rocprofv3_json,
    "rocprofv3-csv": rocprofv3_csv,
    "rocpd": rocpd,
    "rpd": rpd,
    "kineto": kineto,
}
WRITERS = TRACES | {"rocprof-compute": workload}
