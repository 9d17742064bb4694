"""Each raw table, declared once: its role, its columns and what they mean.

Merging, filtering, saving and aligning clocks all follow from these declarations. A column with a
lower-case NumPy type is required, and the others may have missing values.
Ids are unique only within a `process`. Times are nanoseconds on that process's clock.
"""

import enum
import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

TEXT = "category"


class Role(enum.Enum):
    """What the rows of a table are."""

    LOOKUP = enum.auto()  # things that other rows refer to; filters leave them alone
    EVENT = enum.auto()  # work from `start_ns` to `end_ns`, which the timeline draws
    ACTIVITY = enum.auto()  # other records of work that a process did
    CONTEXT = enum.auto()  # measured beside the work, also in a process that did none
    SUMMARY = enum.auto()  # totals of a whole process, which no filter can split


class Column(NamedTuple):
    dtype: str
    # "time" is a point on the process's clock, not a duration. "file" is a path. "frames" is a
    # chain of paths and lines. A table's name makes the column a key: it holds that table's ids.
    meaning: str | None = None


class Table(NamedTuple):
    role: Role
    # What it holds, for messages such as "Perfetto cannot hold PC samples". None if it means
    # nothing by itself.
    contents: str | None
    columns: dict[str, Column]


TIME, OPTIONAL_TIME = Column("int64", "time"), Column("Int64", "time")
CYCLES = ("hits", "latency_cycles", "stall_cycles", "idle_cycles")
FILE, FRAMES = Column(TEXT, "file"), Column(TEXT, "frames")


def key(table: str, dtype: str) -> Column:
    """Refers to the row of `table` that has the same `process`, and this value in this column."""
    return Column(dtype, table)


def _table(role: Role, contents: str | None, /, **columns: str | Column) -> Table:
    typed = {name: Column(one) if isinstance(one, str) else one for name, one in columns.items()}
    return Table(role, contents, typed)


RAW_TABLES: dict[str, Table] = {
    # `process` is the pid, unless two merged processes had the same one.
    "processes": _table(
        Role.LOOKUP,
        None,
        process="int32",
        pid="Int64",
        rank="Int32",
        world_size="Int32",
        host=TEXT,
        # When it was recorded. `merge` fills these, since the metadata then spans all processes.
        start_ns=OPTIONAL_TIME,
        end_ns=OPTIONAL_TIME,
    ),
    "threads": _table(Role.LOOKUP, None, process="int32", thread="int64", name=TEXT),
    "gpus": _table(
        Role.LOOKUP,
        None,
        process="int32",
        gpu="int16",
        name=TEXT,
        arch=TEXT,
        bus_address=TEXT,
        compute_units="Int32",
        simds_per_cu="Int32",
        waves_per_simd="Int32",
        wave_size="Int32",
        lds_bytes="Int32",
        clock_mhz="Int32",
        xcds="Int32",
        shader_engines="Int32",
    ),
    # One row for each loaded copy of a kernel. Equal `code_hash` and `name` mean the same code.
    "symbols": _table(
        Role.LOOKUP,
        None,
        process="int32",
        symbol_id="int32",
        name=TEXT,
        code_object_id="Int32",
        code_hash=TEXT,
        offset="Int64",  # of the first instruction
        vgprs="Int32",
        agprs="Int32",
        # What a wave is given, with AGPRs, rounding and the compiler's padding.
        allocated_vgprs="Int32",
        sgprs="Int32",
        lds_bytes="Int32",
        scratch_bytes="Int32",
        spills="Int32",
        # Of a sampled AMD kernel: which scalar registers hold what as it starts, where its hidden
        # arguments are, and its wave size: "arguments=0 workgroup_x=2 hidden=24 wave_size=64".
        entry=TEXT,
    ),
    "dispatches": _table(
        Role.EVENT,
        "dispatches",
        process="int32",
        dispatch_id="int64",
        symbol_id=key("symbols", "Int32"),
        gpu=key("gpus", "Int16"),
        queue="Int32",
        stream="Int32",
        thread="Int64",
        correlation_id="Int64",  # shared with the launching row of `api_calls`
        launch_ns=OPTIONAL_TIME,
        task_range="Int32",  # the innermost of the `markers` that its asyncio task was in
        start_ns=TIME,
        end_ns=TIME,
        grid_x="UInt32",  # in work-items
        grid_y="UInt32",
        grid_z="UInt32",
        workgroup_x="UInt16",
        workgroup_y="UInt16",
        workgroup_z="UInt16",
        lds_bytes="Int32",  # static and dynamic
        scratch_bytes="Int32",
        operator=TEXT,  # the innermost
        python_file=FILE,
        python_line="Int32",
        operator_call=key("operator_calls", "Int32"),
        module=TEXT,
        phase=TEXT,  # forward, backward or optimizer
        graph="boolean",  # whether a graph's replay launched it
        library_file=FILE,  # the innermost line of a library that the user's line called
        library_line="Int32",
    ),
    # Each call of an operator that carries some work's meaning: see pytorch/calls.py.
    "operator_calls": _table(
        Role.LOOKUP,
        "the calls of operators",
        process="int32",
        operator_call="int32",
        operator=TEXT,
        shapes=TEXT,  # these two are JSON: see pytorch/arguments.py
        arguments=TEXT,
        module=TEXT,
        phase=TEXT,
        launches="int32",  # before any filter; 0 for a call that ran on the CPU
        host_ns="Int64",  # of a call that ran on the CPU
    ),
    # The tree of `nn.Module`s, by the paths that other tables give as `module`.
    "modules": _table(Role.LOOKUP, None, process="int32", module=TEXT, parent=TEXT, type=TEXT),
    # What torch.compile made each of its kernels from. `library_file` is the code that calls it.
    "generated": _table(
        Role.LOOKUP,
        "the sources of generated kernels",
        process="int32",
        name=TEXT,
        library_file=FILE,
        operators=TEXT,
        python_file=FILE,  # it has a row for each line that its operators came from
        python_line="Int32",
        source=TEXT,
    ),
    # `bytes` is negative for a release. The two totals are the allocator's own, where it has them.
    "memory_events": _table(
        Role.CONTEXT,
        "allocations",
        process="int32",
        gpu=key("gpus", "Int16"),
        time_ns=TIME,
        allocator=TEXT,  # pytorch or runtime
        address="Int64",
        bytes="Int64",
        failed="boolean",
        allocated_bytes="Int64",
        reserved_bytes="Int64",
        operator=TEXT,
        module=TEXT,
        python_file=FILE,
        python_line="Int32",
    ),
    # What a few launches of each sampled kernel were given, as the kernel sees it.
    "kernel_arguments": _table(
        Role.ACTIVITY,
        None,
        process="int32",
        dispatch_id=key("dispatches", "int64"),
        hex=TEXT,
    ),
    # How Triton compiled a kernel. The two texts are JSON: see collect/triton/compiled.py.
    "configurations": _table(
        Role.LOOKUP,
        "Triton's configurations",
        process="int32",
        symbol_id=key("symbols", "int32"),
        settings=TEXT,
        arguments=TEXT,
        chosen="bool",  # by an autotuner
    ),
    # Each row of a sampled Triton kernel's intermediate code, in order.
    "ir": _table(
        Role.LOOKUP,
        "Triton's intermediate code",
        process="int32",
        symbol_id=key("symbols", "int32"),
        form=TEXT,
        text=TEXT,
        file=FILE,
        line="Int32",
    ),
    # When a thread's launches were an autotuner's trials.
    "trials": _table(
        Role.CONTEXT, None, process="int32", thread="int64", start_ns=TIME, end_ns=TIME
    ),
    # What a Triton kernel's `launch_metadata` declared.
    "launch_work": _table(
        Role.ACTIVITY,
        "declared work",
        process="int32",
        dispatch_id=key("dispatches", "int64"),
        flops="Float64",
        bytes="Float64",
        dtype=TEXT,
    ),
    # Exact totals of the launches that came after the memory budget was spent, or that a
    # file only sums up.
    "overflow": _table(
        Role.ACTIVITY,
        "the launches that are known only by their totals",
        process="int32",
        symbol_id=key("symbols", "Int32"),
        gpu=key("gpus", "Int16"),
        calls="int64",
        total_ns="int64",
        min_ns="Int64",
        max_ns="Int64",
    ),
    # Which collective a dispatch performs, where the capture says so.
    "collectives": _table(
        Role.ACTIVITY,
        "the details of collectives",
        process="int32",
        dispatch_id=key("dispatches", "int64"),
        name=TEXT,
        group=TEXT,
        group_size="Int32",
        bytes="Int64",
    ),
    "markers": _table(
        Role.EVENT,
        "marks and ranges",
        process="int32",
        name=TEXT,
        kind=TEXT,  # mark, push_pop or start_stop
        thread="Int64",
        depth="Int32",
        start_ns=TIME,
        end_ns=TIME,
        task_range="Int32",  # its id, if an asyncio task opened it
        outer_range="Int32",  # the one that the task was in then, which has a smaller id
        flops="Float64",  # the work that the user declared for it
        bytes="Float64",
        dtype=TEXT,
    ),
    "copies": _table(
        Role.EVENT,
        "copies",
        process="int32",
        name=TEXT,
        # host_to_device, device_to_host, device_to_device, host_to_host or fill
        kind=TEXT,
        gpu=key("gpus", "Int16"),
        stream="Int32",
        correlation_id="Int64",
        start_ns=TIME,
        end_ns=TIME,
        bytes="Int64",
        pageable="boolean",  # whether its host memory was not pinned
    ),
    "api_calls": _table(
        Role.EVENT,
        "runtime calls",
        process="int32",
        name=TEXT,
        thread="Int64",
        correlation_id="Int64",
        start_ns=TIME,
        end_ns=TIME,
        operator=TEXT,
        python_file=FILE,
        python_line="Int32",
        operators="Int32",  # that rocnb followed on this thread since its last call
        loads_code="Int8",  # 1 if the runtime loaded a code object inside it
    ),
    # `symbol_id` is set only where the kernel is listed whole, which blame needs.
    "listing": _table(
        Role.LOOKUP,
        "disassembly",
        process="int32",
        instruction_id="int32",
        symbol_id=key("symbols", "Int32"),
        code_object_id="Int32",
        offset="Int64",
        instruction=TEXT,
        file=FILE,  # the user's frame
        line="Int32",
        frames=FRAMES,  # every inlined frame, innermost first: "a.h:308 -> app.cpp:36"
    ),
    # A row stands for `count` equal samples.
    "samples": _table(
        Role.ACTIVITY,
        "PC samples",
        process="int32",
        dispatch_id=key("dispatches", "Int64"),
        symbol_id=key("symbols", "Int32"),
        instruction_id=key("listing", "Int32"),
        issued="boolean",  # missing for host-trap samples
        reason=TEXT,  # such as WAITCNT; only where `issued` is false
        instruction_type=TEXT,
        pipes_issuing="UInt16",  # one bit for each of PIPES
        pipes_stalled="UInt16",
        exec_mask="UInt64",  # one bit for each active lane
        wave_count="Int8",  # on the compute unit, at that moment
        count="int32",
    ),
    # A thread trace's totals for each instruction that ran. Latency includes stall, but not idle.
    "traced": _table(
        Role.ACTIVITY,
        "thread traces",
        process="int32",
        dispatch_id=key("dispatches", "Int64"),
        symbol_id=key("symbols", "Int32"),
        instruction_id=key("listing", "int32"),
        **dict.fromkeys(CYCLES, "int64"),
    ),
    # Cycles are on the clock of the wave's shader engine.
    "waves": _table(
        Role.ACTIVITY,
        "thread traces",
        process="int32",
        wave_id="int32",
        dispatch_id=key("dispatches", "Int64"),
        symbol_id=key("symbols", "Int32"),
        shader_engine="int16",
        compute_unit="int16",
        simd="int16",
        slot="int16",
        start_cycle="int64",
        end_cycle="int64",
    ),
    # Each instruction that a wave ran, wave by wave and in order.
    "wave_steps": _table(
        Role.ACTIVITY,
        "thread traces",
        process="int32",
        wave_id=key("waves", "int32"),
        instruction_id=key("listing", "Int32"),
        cycle="int64",  # of its first attempt to issue
        stall_cycles="int32",
        latency_cycles="int32",
    ),
    # How often AMD's decoder saw a wait cover the instruction `cause_id`.
    "awaited": _table(
        Role.ACTIVITY,
        "thread traces",
        process="int32",
        dispatch_id=key("dispatches", "Int64"),
        symbol_id=key("symbols", "Int32"),
        instruction_id=key("listing", "int32"),
        cause_id="int32",
        count="int64",
    ),
    "sources": _table(
        Role.LOOKUP,
        "source text",
        file=FILE,
        cell="Int32",  # the execution count of a notebook cell; missing for a file on disk
        text=TEXT,
        spans=TEXT,  # the lines that were kept, as "3-10 14-14"; missing where all were
        profiled="boolean",  # the cell that was profiled, which stays whole
    ),
    # One row for each dispatch and counter, summed over hardware instances.
    "counters": _table(
        Role.ACTIVITY,
        "counters",
        process="int32",
        dispatch_id=key("dispatches", "int64"),
        counter=TEXT,
        value="float64",
    ),
    # Metrics that the capture's own tool worked out, where it kept no counters.
    "stored_metrics": _table(
        Role.ACTIVITY,
        "metrics",
        process="int32",
        symbol_id=key("symbols", "Int32"),
        metric_id=TEXT,
        table=TEXT,
        metric=TEXT,
        value="Float64",
        unit=TEXT,
        peak="Float64",
        percent="Float64",
    ),
    "gpu_metrics": _table(
        Role.CONTEXT,
        "GPU readings",
        process="int32",
        gpu=key("gpus", "Int16"),
        time_ns=TIME,
        metric=TEXT,  # busy_percent, memory_bytes, power_watts or temperature_celsius
        value="float64",
    ),
    # When nothing was recorded, because of a pause or of `--regions`.
    "pauses": _table(
        Role.CONTEXT, "when recording was paused", process="int32", start_ns=TIME, end_ns=TIME
    ),
    # Sampled host stacks, as a tree. A frame's parent is its caller, and has a smaller id.
    "host_frames": _table(
        Role.LOOKUP,
        None,
        process="int32",
        frame_id="int32",
        parent_id="Int32",
        function=TEXT,
        file=FILE,  # a source file, or else the binary
        line="Int32",
    ),
    # A row stands for `count` samples in a row that found the thread in the same frame.
    "host_samples": _table(
        Role.ACTIVITY,
        "host stacks",
        process="int32",
        thread="int64",
        frame_id=key("host_frames", "int32"),  # the innermost
        start_ns=TIME,
        end_ns=TIME,
        count="int32",
        time_ns="int64",  # of the wall or CPU clock, whichever was sampled
        state=TEXT,  # of a Python thread: running, or waiting for the gil, a lock, or else blocked
    ),
    # Stack samples of the threads that launch GPU work, which name the lines behind idle time.
    "host_lines": _table(
        Role.CONTEXT,
        "the Python lines behind idle time",
        process="int32",
        thread="int64",
        start_ns=TIME,  # when the sample before was taken
        end_ns=TIME,
        python_file=FILE,
        python_line="Int32",
        compiling="bool",
        input=TEXT,  # DataLoader or iterator, while it fetches from one
        workers="Int32",  # of that DataLoader
        state=TEXT,  # as in host_samples
    ),
    # Exact counts and times, as a tree for each thread. A parent has the smaller id.
    "calls": _table(
        Role.ACTIVITY,
        "the counts of host calls",
        process="int32",
        thread="int64",
        call_id="int32",
        parent_id="Int32",
        function=TEXT,
        file=FILE,
        line="Int32",
        count="int64",
        total_ns="int64",
    ),
    # Attempts that found a lock taken, for each thread, lock and caller.
    "lock_waits": _table(
        Role.ACTIVITY,
        "waits for locks",
        process="int32",
        thread="int64",
        address="Int64",
        lock=TEXT,  # its variable, if it is a global one
        function=TEXT,  # such as pthread_mutex_lock
        caller=TEXT,
        file=FILE,
        line="Int32",
        count="int64",
        wait_ns="int64",
        max_ns="int64",
    ),
    # What the profiler added to `profiled_ns`: one measured row, or an estimate for each event.
    "overhead": _table(
        Role.CONTEXT,
        "the profiler's overhead",
        event=TEXT,
        count="Int64",
        added_ns="int64",
        profiled_ns="int64",
        estimated="bool",
    ),
    # What is left of a process that was reduced on a cluster: see analysis/ranks/summary.py.
    "rank_totals": _table(
        Role.SUMMARY,
        "the ranks' totals",
        process="int32",
        span_ns="int64",
        idle_ns="Int64",  # missing where launches were left out
        copy_ns="int64",
    ),
    "rank_kernels": _table(
        Role.SUMMARY,
        "the ranks' totals",
        process="int32",
        name=TEXT,
        calls="int64",
        total_ns="int64",
        work_items="Float64",
    ),
    "rank_steps": _table(
        Role.SUMMARY,
        "the ranks' totals",
        process="int32",
        step=TEXT,
        launches="int64",
        kernel_ns="int64",
        collective_ns="int64",
        host_ns="Int64",
    ),
    "rank_collectives": _table(
        Role.SUMMARY,
        "the ranks' totals",
        process="int32",
        gpu=key("gpus", "Int16"),
        step=TEXT,
        name=TEXT,
        group=TEXT,
        group_size="Int32",
        bytes="Int64",
        duration_ns="int64",
    ),
}

# The dtype of each column, by table.
SCHEMA = {
    name: {column: declared.dtype for column, declared in table.columns.items()}
    for name, table in RAW_TABLES.items()
}


def tables_of(*roles: Role) -> list[str]:
    """The names of the tables that have one of these roles."""
    return [name for name, table in RAW_TABLES.items() if table.role in roles]


@functools.cache
def columns_meaning(meaning: str) -> Sequence[tuple[str, str]]:
    """Each table and column that holds a "time", a "file", "frames" or the named table's ids."""
    return [
        (name, column)
        for name, table in RAW_TABLES.items()
        for column, declared in table.columns.items()
        if declared.meaning == meaning
    ]


PIPES = (
    "valu",
    "matrix",
    "lds",
    "lds_direct",
    "scalar",
    "vmem_tex",
    "flat",
    "exp",
    "misc",
    "brmsg",
)

Columns = Mapping[str, Any] | pd.DataFrame
