# ruff: noqa: E501 (C++ in strings)
"""native/abi against AMD's own headers. A simulator that shares our declarations proves nothing."""

import re
import subprocess

import pytest
from support.backends import ROCM, ROOT

pytestmark = pytest.mark.skipif(
    not (ROCM / "include/rocprofiler-sdk/rocprofiler.h").exists(),
    reason="ROCM_PATH has no rocprofiler-sdk headers",
)

PRELUDE = """
#include <hsa/hsa_api_trace.h>
#include <rocprofiler-sdk/experimental/counters.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <cstdio>
#include <cstring>
#include <type_traits>

#define CHECK(condition) ++checks, (condition) || std::puts(#condition);
int checks;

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
"""
BY_HAND = """
CHECK(BITS(::rocprofiler_pc_sampling_hw_id_v0_t, chiplet) == ours::kChipletMask)
using Snapshot = ::rocprofiler_pc_sampling_snapshot_v0_t;
CHECK(BITS(Snapshot, reason_not_issued) == ours::kReasonMask)
CHECK(BITS(Snapshot, arb_state_issue_valu) == 1ul << ours::kPipesIssuingShift)
CHECK(BITS(Snapshot, arb_state_stall_valu) == 1ul << ours::kPipesStalledShift)
CHECK(BITS(Snapshot, arb_state_issue_brmsg) == (ours::kPipesMask + 1ul) / 2 << ours::kPipesIssuingShift)
using Visibility = ::rocprofiler_agent_runtime_visiblity_t;
CHECK((BITS(Visibility, hsa) | BITS(Visibility, hip)) == ours::kVisibleToHsaAndHip)
CHECK(ours::kInterceptMarkerFormat == AMD_AQL_FORMAT_INTERCEPT_MARKER)
CHECK(offsetof(amd_aql_intercept_marker_t, format) == 2 && HSA_PACKET_TYPE_VENDOR_SPECIFIC == 0)
CHECK(ours::kPacketBytes == sizeof(hsa_kernel_dispatch_packet_t))
CHECK((alike<ours::GetVersion, decltype(&::rocprofiler_get_version)>::value))
CHECK((alike<ours::ToolInitialize, ::rocprofiler_tool_initialize_t>::value))
CHECK((alike<ours::RegisterInterceptor, decltype(::AmdExtTable::hsa_amd_queue_intercept_register_fn)>::value))
#define FUNCTION(Result, name, arguments) { using namespace ours; \\
  CHECK((alike<Result (*) arguments, decltype(&::rocprofiler_##name)>::value) && #name) }
"""
# Passed by value, or stepped through as arrays, so that they must be declared whole.
WHOLE = re.compile(r"tracing_record_t|_dim3_t|_configuration_t|counter_(record|info)|service_data")


def checks_of(header):
    for name in re.findall(r"^  (\w+) = \w+,$", header, re.M):
        yield f"CHECK(long(ours::OUR_{name}) == long({name}))"
    for struct, body in re.findall(r"^struct (\w+) \{\n(.*?)^\};", header, re.M | re.S):
        if struct == "StreamArgument":
            continue
        relation = "==" if WHOLE.search(struct) else "<="
        yield f"CHECK(sizeof(ours::{struct}) {relation} sizeof(::{struct}))"
        for field, bits in re.findall(r"(\w+)(?:\[\d+\])?( : \d+)?;", body):
            if bits:
                yield f"CHECK(BITS(ours::{struct}, {field}) == BITS(::{struct}, {field}))"
            elif not field.startswith("unused"):
                yield f"CHECK(offsetof(ours::{struct}, {field}) == offsetof(::{struct}, {field}))"
                yield f"CHECK(sizeof(ours::{struct}::{field}) == sizeof(::{struct}::{field}))"
    for function, offset in re.findall(r'\{"(hip\w+)", (\d+)\}', header):
        data = "rocprofiler_callback_tracing_hip_api_data_t"
        own = f"stream_offset<decltype({data}::args.{function})>()"
        yield f"CHECK(offsetof({data}, args) + {own} == {offset})"


STREAM_OFFSET = """
template <typename T> constexpr auto stream_offset() -> decltype(T::stream, size_t()) { return offsetof(T, stream); }
template <typename T> constexpr auto stream_offset() -> decltype(T::hStream, size_t()) { return offsetof(T, hStream); }
"""


def mismatches(header, folder):
    # Some of AMD's constants are macros, which would replace ours.
    renamed = re.sub(r"\b(ROCPROFILER_|HSA_)", r"OUR_\1", header).replace("#pragma once", "")
    program = "\n".join(
        [
            *(PRELUDE, STREAM_OFFSET, renamed, "namespace ours = rocnb::abi;", "int main() {"),
            *checks_of(header),
            BY_HAND,
            "ROCNB_SDK_FUNCTIONS(FUNCTION) ROCNB_SDK_COUNTER_FUNCTIONS(FUNCTION)",
            'std::printf("%d\\n", checks); }',
        ]
    )
    (folder / "check.cpp").write_text(program)
    flags = ["-std=c++17", "-w", "-D__HIP_PLATFORM_AMD__", "-DAMD_INTERNAL_BUILD"]
    includes = [f"-I{ROCM / 'include'}", f"-I{ROCM / 'include/hsa'}"]
    subprocess.run(["c++", *flags, *includes, "check.cpp"], cwd=folder, check=True)
    *failed, count = subprocess.check_output([folder / "a.out"], text=True).splitlines()
    assert int(count) > 300
    return failed


@pytest.fixture
def header():
    return "".join((ROOT / "native/abi" / name).read_text() for name in ("rocprofiler.h", "hsa.h"))


def test_every_constant_field_and_function_is_amd_s(header, tmp_path):
    assert mismatches(header, tmp_path) == []


def test_every_function_is_exported(header):
    """SDK 1.0 declares some that it does not export."""
    exported = subprocess.check_output(
        ["nm", "-D", ROCM / "lib/librocprofiler-sdk.so.1"], text=True
    )
    names = re.findall(r"X\([\w *]+, (\w+),", header)
    assert len(names) > 20
    assert [name for name in names if f" T rocprofiler_{name}\n" not in exported] == []


def test_a_wrong_declaration_would_be_found(header, tmp_path):
    wrong = (
        header.replace("_KERNEL_DISPATCH = 12", "_KERNEL_DISPATCH = 11")
        .replace("  uint32_t wave_count;", "  uint16_t wave_count;")
        .replace("flush_buffer, (Handle)", "flush_buffer, (int32_t)")
        .replace('"hipGraphLaunch", 16', '"hipGraphLaunch", 8')
    )
    failed = "\n".join(mismatches(wrong, tmp_path))
    assert failed.count("\n") == 3
    for name in ("TRACING_KERNEL_DISPATCH", "wave_count", "flush_buffer", "hipGraphLaunch"):
        assert name in failed
