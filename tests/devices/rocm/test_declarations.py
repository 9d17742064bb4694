# ruff: noqa: E501 (C++ in strings)
"""native/abi against AMD's own headers. A simulator that shares our declarations proves nothing.

Triton ships most of the SDK's headers, so most checks need no ROCm. ROCM_PATH's cover the rest.
"""

import functools
import importlib.util
import re
import subprocess
from pathlib import Path

import pytest
from support.backends import HAS_ROCM, ROCM, ROOT

OURS = ("rocprofiler.h", "hsa.h")
AMD_S = (
    "hsa/hsa.h",
    "hsa/hsa_api_trace.h",
    "hsa/hsa_api_trace_version.h",
    "hsa/hsa_ext_amd.h",
    "hsa/hsa_ven_amd_loader.h",
    "hsa/hsa_ven_amd_pc_sampling.h",
    "rocprofiler-sdk/experimental/counters.h",
    "rocprofiler-sdk/rocprofiler.h",
    "rocprofiler-sdk/agent.h",
    "rocprofiler-sdk/buffer.h",
    "rocprofiler-sdk/callback_tracing.h",
    "rocprofiler-sdk/hip/api_args.h",
    "rocprofiler-sdk/marker/api_id.h",
    "rocprofiler-sdk/registration.h",
)
# What Triton leaves out of its copy. Any other name that it lacks is a slip of ours.
NOT_IN_TRITON = re.compile(
    r"""
    rocprofiler_.*(pc_sampling|counter|counting).* | rocprofiler_pc_t
    | ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2
    | rocprofiler_callback_tracing_(kernel_dispatch|memory_copy)_data_t
    | rocprofiler_(create_context|start_context|stop_context|context_is_active|get_status_string|get_version)
    | rocprofiler_query_callback_tracing_kind_operation_name
    | rocprofiler_at_intercept_table_registration
    | \w*(ApiTable|ExtTable)\w* | hsa_\w+_fn | amd_ext_
    | amd_aql_intercept_marker_[st] | AMD_AQL_FORMAT_INTERCEPT_MARKER
    """,
    re.VERBOSE,
)

PRELUDE = """
#include <cstdio>
#include <cstring>
#include <type_traits>

#define CHECK(...) (__VA_ARGS__) || std::puts(#__VA_ARGS__);

// Two types are passed alike if they have one size and kind. Callbacks are compared in turn.
template <typename A, typename B> struct alike {
  static constexpr bool value = sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B> &&
                                std::is_floating_point_v<A> == std::is_floating_point_v<B>;
};
// A union of a number and a pointer travels as either.
template <typename A> struct alike<A, rocprofiler_user_data_t> : std::bool_constant<sizeof(A) == 8> {};
template <> struct alike<void, void> : std::true_type {};
template <typename R, typename... A, typename S, typename... B>
struct alike<R (*)(A...), S (*)(B...)> : std::conjunction<alike<R, S>, alike<A, B>...> {};

// The bits that setting one field sets.
#define BITS(Type, field) [] { \\
  Type record; std::memset(&record, 0, sizeof record); record.field = record.field - 1; \\
  unsigned long bits[2] = {}; \\
  std::memcpy(bits, &record, sizeof record < 16 ? sizeof record : 16); return bits[0] | bits[1]; }()

template <typename T> constexpr auto stream_offset() -> decltype(T::stream, size_t()) { return offsetof(T, stream); }
template <typename T> constexpr auto stream_offset() -> decltype(T::hStream, size_t()) { return offsetof(T, hStream); }
"""
# One check on each line.
BY_HAND = """\
BITS(::rocprofiler_pc_sampling_hw_id_v0_t, chiplet) == ours::kChipletMask
BITS(::rocprofiler_pc_sampling_snapshot_v0_t, reason_not_issued) == ours::kReasonMask
BITS(::rocprofiler_pc_sampling_snapshot_v0_t, arb_state_issue_valu) == 1ul << ours::kPipesIssuingShift
BITS(::rocprofiler_pc_sampling_snapshot_v0_t, arb_state_stall_valu) == 1ul << ours::kPipesStalledShift
BITS(::rocprofiler_pc_sampling_snapshot_v0_t, arb_state_issue_brmsg) == (ours::kPipesMask + 1ul) / 2 << ours::kPipesIssuingShift
(BITS(::rocprofiler_agent_runtime_visiblity_t, hsa) | BITS(::rocprofiler_agent_runtime_visiblity_t, hip)) == ours::kVisibleToHsaAndHip
ours::kInterceptMarkerFormat == AMD_AQL_FORMAT_INTERCEPT_MARKER
offsetof(amd_aql_intercept_marker_t, format) == 2 && HSA_PACKET_TYPE_VENDOR_SPECIFIC == 0
ours::kPacketBytes == sizeof(hsa_kernel_dispatch_packet_t)
alike<ours::GetVersion, decltype(&::rocprofiler_get_version)>::value
alike<ours::ToolInitialize, ::rocprofiler_tool_initialize_t>::value
alike<ours::RegisterInterceptor, decltype(::AmdExtTable::hsa_amd_queue_intercept_register_fn)>::value
"""
# Passed by value, or stepped through as arrays, so that they must be declared whole.
WHOLE = re.compile(r"tracing_record_t|_dim3_t|_configuration_t|counter_(record|info)|service_data")
AMD_S_NAME = re.compile(r"(?:(?<=[ (&]::)|\b(?=(?:rocprofiler|hsa|amd)_))\w+", re.I)


def functions_of(header):
    """Each X(result, name, (arguments)). The SDK's own are listed without their prefix."""
    for result, name, arguments in re.findall(r"\bX\(([\w *]+), (\w+),[\s\\]*(\([^()]*\))", header):
        yield result, name if name.startswith("hsa_") else f"rocprofiler_{name}", arguments


def checks_of(header):
    for name in re.findall(r"^  (\w+) = \w+,$", header, re.M):
        yield f"long(ours::OUR_{name}) == long({name})"
    for struct, body in re.findall(r"^struct (\w+) \{\n(.*?)^\};", header, re.M | re.S):
        if struct == "StreamArgument":
            continue
        relation = "==" if WHOLE.search(struct) else "<="
        yield f"sizeof(ours::{struct}) {relation} sizeof(::{struct})"
        for field, bits in re.findall(r"(\w+)(?:\[\d+\])?( : \d+)?;", body):
            if bits:
                yield f"BITS(ours::{struct}, {field}) == BITS(::{struct}, {field})"
            elif not field.startswith("unused"):
                yield f"offsetof(ours::{struct}, {field}) == offsetof(::{struct}, {field})"
                yield f"sizeof(ours::{struct}::{field}) == sizeof(::{struct}::{field})"
    for function, offset in re.findall(r'\{"(hip\w+)", (\d+)\}', header):
        data = "rocprofiler_callback_tracing_hip_api_data_t"
        own = f"stream_offset<decltype({data}::args.{function})>()"
        yield f"offsetof({data}, args) + {own} == {offset}"
    yield from BY_HAND.splitlines()


def compiler(include):
    flags = ["-std=c++17", "-w", "-D__HIP_PLATFORM_AMD__", "-DAMD_INTERNAL_BUILD"]
    headers = [f"-include{name}" for name in AMD_S if (include / name).exists()]
    return ["c++", *flags, f"-I{include}", f"-I{include / 'hsa'}", *headers]


@functools.cache
def names_in(include):
    command = [*compiler(include), "-E", "-dD", "-xc++", "/dev/null"]
    return set(re.findall(r"\w+", subprocess.check_output(command, text=True)))


def compare(header, include, folder):
    """How many checks passed, those that failed, and the names that these headers lack."""
    checks = list(checks_of(header))
    aliases = []
    for result, name, arguments in functions_of(header):
        aliases.append(f"using type_of_{name} = {result} (*) {arguments};")
        checks.append(f"alike<ours::type_of_{name}, decltype(&::{name})>::value")
    lacking = {check: set(AMD_S_NAME.findall(check)) - names_in(include) for check in checks}
    possible = [check for check in checks if not lacking[check]]
    # Some of AMD's constants are macros, which would replace ours.
    renamed = re.sub(r"\b(ROCPROFILER_|HSA_)", r"OUR_\1", header)
    program = [
        *(PRELUDE, re.sub(r'#pragma once|#include ".*"', "", renamed)),
        *("namespace rocnb::abi {", *aliases, "}", "namespace ours = rocnb::abi;"),
        *("int main() {", *(f"CHECK({check})" for check in possible), "}"),
    ]
    (folder / "check.cpp").write_text("\n".join(program))
    subprocess.run([*compiler(include), "check.cpp"], cwd=folder, check=True)
    failed = subprocess.check_output([folder / "a.out"], text=True).splitlines()
    return len(possible) - len(failed), failed, set().union(*lacking.values())


@pytest.fixture
def header():
    return "".join((ROOT / "native/abi" / name).read_text() for name in OURS)


@pytest.fixture
def triton():
    if not (found := importlib.util.find_spec("triton")):
        pytest.skip("needs Triton, for its headers")
    return Path(found.origin).parent / "backends/amd/include"


def test_against_the_headers_that_triton_ships(header, triton, tmp_path):
    passed, failed, lacking = compare(header, triton, tmp_path)
    assert failed == []
    assert [name for name in sorted(lacking) if not NOT_IN_TRITON.fullmatch(name)] == []
    assert passed > 250


@pytest.mark.skipif(not HAS_ROCM, reason="needs ROCM_PATH")
def test_against_rocm_s_headers(header, triton, tmp_path):
    passed, failed, lacking = compare(header, ROCM / "include", tmp_path)
    assert failed == []
    assert lacking <= names_in(triton)  # only what is newer than this ROCm
    assert passed > 350


@pytest.mark.skipif(not HAS_ROCM, reason="needs ROCM_PATH")
def test_every_function_is_exported(header):
    """SDK 1.0 declares some that it does not export."""
    exported = subprocess.check_output(
        ["nm", "-D", ROCM / "lib/librocprofiler-sdk.so.1"], text=True
    )
    names = [name for _, name, _ in functions_of(header) if name.startswith("rocprofiler_")]
    assert len(names) > 20
    assert [name for name in names if f" T {name}\n" not in exported] == []


def test_a_wrong_declaration_would_be_found(header, triton, tmp_path):
    wrong = (
        header.replace("_KERNEL_DISPATCH = 12", "_KERNEL_DISPATCH = 11")
        .replace("  uint32_t accum_vgpr_count;", "  uint16_t accum_vgpr_count;")
        .replace("flush_buffer, (Handle)", "flush_buffer, (int32_t)")
        .replace('"hipGraphLaunch", 16', '"hipGraphLaunch", 8')
        .replace("_AGENT_TYPE_CPU", "_AGENT_TYPE_CUP")
    )
    _, failed, lacking = compare(wrong, triton, tmp_path)
    assert len(failed) == 4
    for name in ("TRACING_KERNEL_DISPATCH", "accum_vgpr_count", "flush_buffer", "hipGraphLaunch"):
        assert name in "".join(failed)
    assert "ROCPROFILER_AGENT_TYPE_CUP" in lacking
