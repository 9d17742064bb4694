"""What rocprofv3's formats have in common: agents, symbols and the names of enumerations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rocnb.capture.names import kernel_name
from rocnb.capture.schema import Columns
from rocnb.formats.common.assemble import fingerprint
from rocnb.formats.common.columns import as_text, look_up
from rocnb.formats.rocprofv3.records import GPU, Agent, CodeObject, Symbol

# Each column of `gpus` by its name in an agent record.
AGENT_FIELDS = {
    "name": "product_name",
    "arch": "name",
    "compute_units": "cu_count",
    "simds_per_cu": "simd_per_cu",
    "waves_per_simd": "max_waves_per_simd",
    "wave_size": "wave_front_size",
    "clock_mhz": "max_engine_clk_fcompute",
    "xcds": "num_xcc",
    "shader_engines": "num_shader_banks",
}
_MARKER_KINDS = {
    "roctxMark": "mark",
    "roctxThreadRange": "push_pop",
    "roctxRangeP": "push_pop",
    "roctxProcessRange": "start_stop",
    "roctxRangeSt": "start_stop",
}


class Gpus:
    """The GPUs among a process's agents, numbered from 0 in order of node id."""

    def __init__(self, agents: Iterable[Agent]) -> None:
        self._agents = sorted((a for a in agents if a.type == GPU), key=lambda a: a.node_id)

    def of(self, handles: Any) -> Any:
        numbers = {agent.id.handle: number for number, agent in enumerate(self._agents)}
        return look_up({handle: n for handle, n in numbers.items() if handle is not None}, handles)

    def of_copies(self, sources: Any, destinations: Any) -> Any:
        return self.of(destinations).fillna(self.of(sources))

    def table(self) -> Columns:
        return {
            "gpu": list(range(len(self._agents))),
            "bus_address": [_bus_address(agent) for agent in self._agents],
            "lds_bytes": [1024 * (agent.lds_size_in_kb or 0) or None for agent in self._agents],
            **{
                column: [getattr(agent, field) or None for agent in self._agents]
                for column, field in AGENT_FIELDS.items()
            },
        }

    def machine(self, used: Any) -> dict[str, float | str]:
        """What metrics need to know, of the first GPU that ran a kernel."""
        if not self._agents:
            return {}
        agent = self._agents[min(used.dropna().unique().tolist(), default=0)]
        numbers = {
            "gpu_chip_id": agent.device_id,
            "cu_per_gpu": agent.cu_count,
            "simd_per_cu": agent.simd_per_cu,
            "se_per_gpu": agent.num_shader_banks,
            "wave_size": agent.wave_front_size,
            "workgroup_max_size": agent.workgroup_max_size,
            "max_waves_per_cu": agent.max_waves_per_cu,
            "max_sclk": agent.max_engine_clk_fcompute,
            "num_xcd": agent.num_xcc,
        }
        words = {"gpu_arch": agent.name, "gpu_model": agent.product_name}
        return {
            **{name: word for name, word in words.items() if word},
            **{name: float(number) for name, number in numbers.items() if number},
        }


def _bus_address(agent: Agent) -> str | None:
    if not (place := agent.location_id):
        return None
    return f"{agent.domain or 0:04x}:{place >> 8:02x}:{place >> 3 & 31:02x}.{place & 7}"


def symbol_table(symbols: Sequence[Symbol], objects: Mapping[Any, CodeObject]) -> dict[str, Any]:
    offsets, hashes = [], []
    for symbol in symbols:
        loaded = objects.get(symbol.code_object_id, CodeObject())
        address = symbol.kernel_address.handle
        offsets.append(address - loaded.load_base if address and loaded.load_base else None)
        hashes.append(
            fingerprint(
                symbol.arch_vgpr_count,
                symbol.accum_vgpr_count,
                symbol.sgpr_count,
                symbol.group_segment_size,
                loaded.load_size,
                offsets[-1],
            )
        )
    fields = {
        "symbol_id": "kernel_id",
        "code_object_id": "code_object_id",
        "vgprs": "arch_vgpr_count",
        "agprs": "accum_vgpr_count",
        "sgprs": "sgpr_count",
        "lds_bytes": "group_segment_size",
        "scratch_bytes": "private_segment_size",
    }
    return {
        "name": as_text(kernel_name(s.formatted_kernel_name or s.kernel_name) for s in symbols),
        "offset": offsets,
        "code_hash": hashes,
        **{column: [getattr(s, field) for s in symbols] for column, field in fields.items()},
    }


def call_family(category: str) -> str:
    """HIP for HIP_RUNTIME_API_EXT, and for rocprof-sys's rocm_hip_api."""
    return category.upper().removeprefix("ROCM_").split("_")[0]


def marker_kind(operation: str) -> str | None:
    """None for the ROCTx calls that mark nothing, such as roctxProfilerPause."""
    return next((kind for call, kind in _MARKER_KINDS.items() if operation.startswith(call)), None)


def stall_reason(name: object) -> str | None:
    prefix = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_"
    return None if name is None else str(name).removeprefix(prefix)


def instruction_type(name: object) -> str | None:
    prefix = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_"
    return None if name is None else str(name).removeprefix(prefix)
