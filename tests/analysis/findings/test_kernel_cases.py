"""The kernels of benchmarks/cases/kernel*, compiled for AMD's GPUs and run on the simulator.

Its samples follow fixed weights, so the code alone must tell each fault from its twin.
"""

import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from support.backends import ROOT

import rocnb
import rocnb.hip

sys.path.insert(0, str(ROOT / "benchmarks"))
from cases import Case
from cases.kernel import cpp
from cases.kernel._launches import Array
from diagnosis import marked_lines

pytestmark = pytest.mark.slow

IN_THE_CODE = {
    "poor_coalescing",
    "bank_conflicts",
    "spills",
    "dependent_loads",
    "divergence",
    "atomic_contention",
}
# Only masks or timing show these, and the simulator has neither.
NOT_IN_THE_CODE = {"branch_on_data"}
# The simulator counts no trips. On gfx1201 it gives the store after this loop more than the loop.
ANY_LINE = {"serial_scan"}
# Data chooses the addresses in its twin too.
SAME_AS_THE_TWIN = {"few_groups"}


def on_device(value, place):
    """No kernel runs, so an array needs only an address."""
    interface = {"data": ((place + 1) << 36, False)}
    return (
        SimpleNamespace(__cuda_array_interface__=interface) if isinstance(value, Array) else value
    )


def first_of(found):
    return found[["kind", "line"]].astype(object).fillna(0).to_numpy().tolist()[:1]


def findings_of(module, runs):
    """By kernel. A launch is repeated until it has about as many samples as the others."""
    with rocnb.profile(block=21, pc_sampling_interval=1 << 18) as profile:
        for run in runs:
            groups = run.blocks[0] * (*run.blocks, 1)[1]
            launch = module[run.kernel][run.blocks, run.threads, run.lds_bytes]
            for _ in range(-(-1_000_000 // (2000 + 10 * groups))):
                launch(*map(on_device, run.arguments, range(len(run.arguments))))
        rocnb.hip.synchronize()
    found = profile.findings.dropna(subset="samples")
    return {run.kernel: found[found["kernel"] == run.kernel] for run in runs}


def cases_of(module, in_cpp):
    cases = [one for one in vars(module).values() if isinstance(one, Case)]
    cases = [case for case in cases if not case.name.startswith("library")]
    runs = [case.build(False) if case.kind else case.build() for case in cases]
    own = zip(cases, runs, strict=True)
    return [case for case, run in own if isinstance(run.kernel, str) == in_cpp]


def check_both_sets():
    from cases.kernel import in_triton
    from cases.kernel_second import mixed

    check_cases(cases_of(cpp, True))
    check_cases(cases_of(mixed, True))
    rocnb.hip.use_triton()
    check_triton_cases(cases_of(in_triton, False), in_triton, 4)
    check_triton_cases(cases_of(mixed, False), mixed, 2)


def check_cases(cases):
    source = cases[0].build(False).source
    module = rocnb.hip.compile(source.read_text(), filename=str(source))
    faults = [case for case in cases if case.kind and case.name not in NOT_IN_THE_CODE]
    found = findings_of(module, [case.build(False) for case in faults])
    wrong = {}
    for case in faults:
        own = found[case.build(False).kernel]
        lines = [line for _, line in marked_lines(source.parent, case.name)] or [0]
        lines += own["line"].dropna().tolist() if case.name in ANY_LINE else []
        if first_of(own) not in ([[case.kind, line]] for line in lines):
            wrong[case.name] = own[["kind", "line", "samples"]].to_numpy().tolist()
    sound = [(case, case.build(True) if case.kind else case.build()) for case in cases]
    found = findings_of(module, list({run.kernel: run for _, run in sound}.values()))
    for case, run in sound:
        # Only its time shows that the embedding's load of an index costs nothing.
        healthy = IN_THE_CODE - {"dependent_loads"} if case.name == "embedding" else IN_THE_CODE
        banned = IN_THE_CODE & {case.kind} if case.kind else healthy
        if kinds := banned & set(found[run.kernel]["kind"]):
            wrong[run.kernel] = kinds
    assert not wrong, str(wrong)


@dataclass
class Tensor:
    """As much of one as Triton asks for."""

    dtype: object
    address: int
    size: int

    def data_ptr(self):
        return self.address

    def ptr_range(self):
        return self.size


def triton_findings(runs):
    """By kernel."""
    import triton.language as tl

    def tensor(one, place):
        if not isinstance(one, Array):
            return one
        dtype = {"floats": tl.float32, "halves": tl.float16}.get(one.holds, tl.int32)
        return Tensor(dtype, (place + 1) << 36, 4 * one.size)

    def launch(run):
        values = map(tensor, run.arguments, range(len(run.arguments)))
        run.kernel[run.blocks](*values, **run.constants)

    for run in runs:
        launch(run)
    with rocnb.profile(block=21, pc_sampling_interval=1 << 18) as profile:
        for run in runs:
            for _ in range(-(-1_000_000 // (2000 + 10 * run.blocks[0]))):
                launch(run)
        rocnb.hip.synchronize()
    found = profile.findings.dropna(subset="samples")
    return [found[found["kernel"] == run.kernel.__name__] for run in runs]


def check_triton_cases(cases, module, least):
    # With twice the lanes and twice the registers, CDNA does not spill the large block.
    faults = [case for case in cases if case.kind in IN_THE_CODE - {"spills"}]
    assert len(faults) >= least
    with tempfile.TemporaryDirectory() as cache:
        settings = {"TRITON_CACHE_DIR": cache, "TRITON_DEFAULT_FP_FUSION": "1"}
        with mock.patch.dict(os.environ, settings):
            found, twins = (
                triton_findings([case.build(fixed) for case in faults]) for fixed in (False, True)
            )
    for case, own, twin in zip(faults, found, twins, strict=True):
        lines = marked_lines(Path(module.__file__).parent, case.name)
        assert first_of(own) in ([[case.kind, line]] for _, line in lines), case.name
        assert not re.search("__shared__|threadIdx|__launch", own["advice"].iloc[0])
        assert case.kind not in set(twin["kind"]) or case.name in SAME_AS_THE_TWIN, case.name


@pytest.mark.device(only=("sim",), sim="arch=gfx942,samples_per_tick=128")
def test_on_gfx942(gpu):
    check_both_sets()


@pytest.mark.device(only=("sim",), sim="arch=gfx950,samples_per_tick=128")
def test_on_gfx950(gpu):
    check_both_sets()


@pytest.mark.device(only=("sim",), fresh=True, sim="arch=gfx1201,samples_per_tick=128")
def test_on_gfx1201(gpu):
    rocnb.arm(sampler="sdk", pc_sampling_interval=1 << 18)
    check_both_sets()
