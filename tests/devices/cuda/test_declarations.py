"""native/abi/cupti.h against NVIDIA's own headers, of every release that is installed."""

import re
import subprocess

import pytest
from support.backends import ROOT
from support.cuda.nvidia import include_folders

CUPTIS = include_folders("cupti_pcsampling.h")
# CUPTI's wheel leaves the driver's and the runtime's headers to other wheels.
OTHERS = include_folders("cuda.h") + include_folders("crt/host_defines.h")
pytestmark = pytest.mark.skipif(not CUPTIS or not OTHERS, reason="needs CUPTI's headers")

PRELUDE = """
#include <cupti.h>
#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_pcsampling.h>
#include <cupti_version.h>
#include <cstdio>
#include <type_traits>

#define CHECK(condition) ++checks, (condition) || std::puts(#condition);
int checks;

// Two types are passed alike if they have one size and kind. Callbacks are compared in turn.
template <typename A, typename B> struct alike
    : std::bool_constant<sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B>> {};
template <> struct alike<void, void> : std::true_type {};
template <typename R, typename... A, typename S, typename... B>
struct alike<R (*)(A...), S (*)(B...)> : std::conjunction<alike<R, S>, alike<A, B>...> {};
#define FUNCTION(name, arguments) \\
  CHECK((alike<int32_t (*) arguments, decltype(&::name)>::value) && #name)
"""
# CUPTI reports with the newest of these, and with the same struct for each of the four calls.
FAMILIES = re.compile(r"(CUpti_Activity(?:Kernel|Memcpy|MemcpyPtoP|Memset))(\d+)")
SAME_PARAMETERS = [f"CUpti_PCSampling{call}Params" for call in ("Disable", "Start", "Stop")]


def their_names(struct, folder):
    if family := FAMILIES.fullmatch(struct):
        text = "".join(path.read_text() for path in folder.glob("cupti_activity*.h"))
        numbers = map(int, re.findall(rf"\}} {family[1]}(\d+);", text))
        return [f"{family[1]}{number}" for number in numbers if number >= int(family[2])]
    return [struct, *SAME_PARAMETERS * (struct == "CUpti_PCSamplingEnableParams")]


def checks_of(header, folder):
    for name in re.findall(r"^  (\w+) = \w+,$", header, re.M):
        yield f"CHECK(long(ours::OUR_{name}) == long({name}))"
    for struct, body in re.findall(r"^struct (\w+) \{\n(.*?)^\};", header, re.M | re.S):
        for theirs in their_names(struct, folder):
            # We make the sampler's structs, and step through arrays of them.
            relation = "==" if "PCSampling" in struct else "<="
            if struct != "CUpti_Activity":
                yield f"CHECK(sizeof(ours::{struct}) {relation} sizeof(::{theirs}))"
            for field in re.findall(r"\b(?!unused)(\w+)(?:\[\d+\])?;", body):
                yield f"CHECK(offsetof(ours::{struct}, {field}) == offsetof(::{theirs}, {field}))"
                yield f"CHECK(sizeof(ours::{struct}::{field}) == sizeof(::{theirs}::{field}))"


def mismatches(header, cupti, folder):
    # Some of NVIDIA's constants are macros, which would replace ours.
    renamed = re.sub(r"\b(CUPTI_|CU_)", r"OUR_\1", header).replace("#pragma once", "")
    program = [
        *(PRELUDE, renamed, "namespace rocnb::abi { void check_functions() {"),
        "ROCNB_CUPTI_FUNCTIONS(FUNCTION) ROCNB_CUDA_FUNCTIONS(FUNCTION) }}",
        "namespace ours = rocnb::abi; int main() { ours::check_functions();",
        *checks_of(header, cupti),
        'std::printf("%d\\n", checks); }',
    ]
    (folder / "check.cpp").write_text("\n".join(program))
    includes = [f"-I{path}" for path in (cupti, *OTHERS)]
    subprocess.run(["c++", "-std=c++17", "-w", *includes, "check.cpp"], cwd=folder, check=True)
    *failed, count = subprocess.check_output([folder / "a.out"], text=True).splitlines()
    assert int(count) > 300
    return failed


@pytest.fixture
def header():
    return (ROOT / "native/abi/cupti.h").read_text()


@pytest.mark.parametrize("number", range(len(CUPTIS)))
def test_every_constant_field_and_function_is_nvidia_s(header, number, tmp_path):
    assert mismatches(header, CUPTIS[number], tmp_path) == []


def test_a_wrong_declaration_would_be_found(header, tmp_path):
    wrong = (
        header.replace("_MODULE_PROFILED = 8", "_MODULE_PROFILED = 6")
        .replace("  uint32_t moduleId;", "  uint64_t moduleId;")
        .replace("cuptiActivityFlushAll, (uint32_t)", "cuptiActivityFlushAll, (void*)")
    )
    failed = mismatches(wrong, CUPTIS[0], tmp_path)
    assert len(failed) == 3
    for name in ("MODULE_PROFILED", "moduleId", "cuptiActivityFlushAll"):
        assert name in "".join(failed)
