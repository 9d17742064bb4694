"""The parts of rocprofv3's JSON that are read. Keys come and go, so most have defaults."""

from typing import Any

from msgspec import Raw, Struct, field

GPU = 2
_NULL = Raw(b"null")


class Handle(Struct, frozen=True, gc=False):
    handle: int | None = None


class Correlation(Struct, frozen=True, gc=False):
    internal: int | None = None


class Size(Struct, frozen=True, gc=False):
    x: int | None = None
    y: int | None = None
    z: int | None = None


NO_HANDLE, _NO_CORRELATION, _NO_SIZE = Handle(), Correlation(), Size()


class Agent(Struct):
    """In lower case, these are also the columns of agent_info.csv."""

    id: Handle = NO_HANDLE
    type: int = 0
    node_id: int = 0
    name: str | None = None
    product_name: str | None = None
    cu_count: int | None = None
    simd_per_cu: int | None = None
    max_waves_per_simd: int | None = None
    max_waves_per_cu: int | None = None
    wave_front_size: int | None = None
    lds_size_in_kb: int | None = None
    max_engine_clk_fcompute: int | None = None
    num_xcc: int | None = None
    num_shader_banks: int | None = None
    workgroup_max_size: int | None = None
    device_id: int | None = None
    domain: int | None = None
    location_id: int | None = None


class Symbol(Struct, gc=False):
    kernel_id: int = 0
    code_object_id: int | None = None
    kernel_name: str = ""
    formatted_kernel_name: str = ""
    kernel_address: Handle = NO_HANDLE
    arch_vgpr_count: int | None = None
    accum_vgpr_count: int | None = None
    sgpr_count: int | None = None
    group_segment_size: int | None = None
    private_segment_size: int | None = None


class CodeObject(Struct, gc=False):
    code_object_id: int = 0
    load_base: int | None = None
    load_size: int | None = None


class DispatchInfo(Struct, gc=False):
    dispatch_id: int
    kernel_id: int | None = None
    agent_id: Handle = NO_HANDLE
    queue_id: Handle = NO_HANDLE
    private_segment_size: int | None = None
    group_segment_size: int | None = None
    workgroup_size: Size = _NO_SIZE
    grid_size: Size = _NO_SIZE


class Timed(Struct, gc=False, kw_only=True):
    start_timestamp: int = 0
    end_timestamp: int = 0
    thread_id: int | None = None
    correlation_id: Correlation = _NO_CORRELATION
    stream_id: Handle = NO_HANDLE


class Dispatch(Timed, gc=False):
    dispatch_info: DispatchInfo


class Call(Timed, gc=False):
    kind: int = -1
    operation: int = -1


class Copy(Call, gc=False):
    bytes: int | None = None
    src_agent_id: Handle = NO_HANDLE
    dst_agent_id: Handle = NO_HANDLE


class Allocation(Call, gc=False):
    agent_id: Handle = NO_HANDLE
    address: Any = None
    allocation_size: int | None = None


class ProgramCounter(Struct, frozen=True, gc=False):
    code_object_id: int | None = None
    code_object_offset: int | None = None


NO_PC = ProgramCounter()


class Wave(Struct, frozen=True, gc=False):
    pc: ProgramCounter = NO_PC
    dispatch_id: int | None = None
    wave_issued: bool | int | None = None
    exec_mask: int | None = None
    # Millions of samples share a few values of these, which are decoded once each.
    inst_type: Raw = _NULL
    snapshot: Raw = _NULL


_NO_WAVE = Wave()


class Sample(Struct, gc=False):
    record: Wave = _NO_WAVE
    inst_index: int | None = None


class Reading(Struct, gc=False):
    counter_id: Handle
    value: float


class Collection(Struct, gc=False):
    dispatch_data: Dispatch
    thread_id: int | None = None
    records: list[Reading] = []


class Counter(Struct):
    id: Handle
    name: str


class Operations(Struct):
    kind: str = ""
    operations: list[str] = []


class Message(Struct, gc=False):
    key: int
    value: str


class Strings(Struct):
    buffer_records: list[Operations] = []
    marker_api: list[Message] = []
    pc_sample_instructions: list[str | None] = []
    pc_sample_comments: list[str | None] = []


class Unread(Struct, gc=False):
    pass


class Buffers(Struct):
    kernel_dispatch: list[Dispatch] = []
    hip_api: list[Call] = []
    marker_api: list[Call] = []
    memory_copy: list[Copy] = []
    pc_sample_stochastic: list[Sample] = []
    pc_sample_host_trap: list[Sample] = []
    hsa_api: list[Unread] = []
    rccl_api: list[Unread] = []
    memory_allocation: list[Allocation] = []


class Callbacks(Struct):
    counter_collection: list[Collection] = []


class Node(Struct):
    hostname: str | None = None


class Settings(Struct):
    pc_sampling_interval: int | None = None


class About(Struct):
    pid: int | None = None
    node: Node = field(default_factory=Node)
    config: Settings = field(default_factory=Settings)


class Process(Struct):
    metadata: About = field(default_factory=About)
    agents: list[Agent] = []
    counters: list[Counter] = []
    strings: Strings = field(default_factory=Strings)
    code_objects: list[CodeObject] = []
    kernel_symbols: list[Symbol] = []
    buffer_records: Buffers = field(default_factory=Buffers)
    callback_records: Callbacks = field(default_factory=Callbacks)


class Results(Struct):
    processes: list[Process] = field(name="rocprofiler-sdk-tool")
