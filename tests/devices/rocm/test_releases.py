"""What rocnb sets up, and what it refuses, on each release of ROCm and each kind of GPU."""

import pytest
from support.arming import refusal
from support.gpu import MILLISECOND, launched

import rocnb
from rocnb import _native
from rocnb.devices.rocm import machine


def on_simulator(settings):
    return pytest.mark.device(only=("sim",), fresh=True, log=True, sim=settings)


def events(gpu):
    return {line["type"] for line in gpu.truth()}


def loaded_and_used(gpu, **arming):
    rocnb.arm(**arming)
    gpu.warm_up()
    return events(gpu)


def counts(gpu):
    with rocnb.profile(block=7) as p:
        gpu.launch("A")
    return len(p.counters) > 0


def samples(gpu):
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    return p.completeness.samples > 0 and p.completeness.unattributed_samples == 0


@pytest.mark.device(fresh=True, log=True)
def test_a_sampler_is_held_only_while_a_cell_samples(gpu):
    def is_held():
        return any(one.is_taken for one in rocnb.devices.arming.current_device().sampling_offers())

    assert "library_search" not in loaded_and_used(gpu)
    assert not is_held()
    with rocnb.profile(block=21):
        gpu.launch("A")
        assert is_held()
    assert not is_held()


@pytest.mark.device(only=("sim",), fresh=True, log=True, gpus=2)
def test_a_cell_samples_only_the_gpus_that_it_uses(gpu):
    rocnb.arm()
    gpu.use(1)
    gpu.warm_up()
    assert samples(gpu)
    assert {line["gpu"] for line in gpu.truth() if line["type"] == "sampling_start"} == {1}


@on_simulator("")
def test_rocm_7_0_is_ready_for_counters_from_the_start(gpu):
    assert "counter_service" in loaded_and_used(gpu)


@on_simulator("arch=gfx1201")
def test_a_radeon_is_not(gpu):
    assert "counter_service" not in loaded_and_used(gpu)


@on_simulator("sdk=1.1.0")
def test_rocm_7_2_keeps_its_power_limiter_and_refuses_late_counters(gpu):
    assert "counter_service" not in loaded_and_used(gpu)
    assert "rocnb.arm(counters=True)" in refusal(block=7)
    assert samples(gpu)


@on_simulator("sdk=1.1.0")
def test_rocm_7_2_counts_when_armed_for_it(gpu):
    loaded_and_used(gpu, counters=True)
    assert counts(gpu)


@on_simulator("sdk=1.1.0")
def test_rocm_7_2_counts_in_the_cell_that_first_uses_the_gpu(gpu):
    assert counts(gpu)


@on_simulator("sdk=1.4.2")
def test_a_later_sdk_takes_counters_when_they_are_first_asked_for(gpu):
    at_load = loaded_and_used(gpu)
    assert "counter_service" not in at_load
    assert "intercept_queues" in at_load
    assert counts(gpu)
    assert samples(gpu)


@on_simulator("sdk=1.3.2,rocr=18")
def test_intercept_queues_are_not_forced_on_a_runtime_that_they_crash(gpu):
    assert "inline_queues" in loaded_and_used(gpu)
    assert samples(gpu)


@on_simulator("sdk=1.3.5")
def test_a_runtime_that_can_hang_samples_no_cell_and_offers_a_program(gpu):
    loaded_and_used(gpu)
    assert "%rocprof --block 21 -- python" in refusal(block=21)
    with rocnb.profile() as p:
        gpu.launch("A")
    assert launched(p) == "A"
    assert "sampling_start" not in events(gpu)


@on_simulator("arch=gfx90a,no_stochastic")
def test_an_mi200_that_was_used_first_names_the_line_to_add(gpu):
    loaded_and_used(gpu)
    assert 'import rocnb; rocnb.arm(sampler="sdk")' in refusal(block=21)


@on_simulator("arch=gfx90a,no_stochastic")
def test_an_mi200_gets_the_sdk_s_sampler_in_the_cell_that_first_uses_it(gpu):
    assert samples(gpu)
    assert _native.rocm_state().sdk_sampler


@on_simulator("no_late_sampling")
def test_a_session_that_rocr_refuses_names_the_other_sampler(gpu):
    loaded_and_used(gpu)
    with rocnb.profile(block=21) as p:
        gpu.launch("A", MILLISECOND)
    assert launched(p) == "A"
    assert 'rocnb.arm(sampler="sdk")' in " ".join(p.completeness.notes)


@pytest.mark.parametrize(
    ("arch", "name", "files", "reason"),
    [
        ("gfx1100", "Radeon RX 7900 XTX", {}, "this architecture"),
        ("gfx942", "AMD Instinct MI300X VF", {}, "virtual function"),
        ("gfx942", "", {"pci/0000:05:00.0/device": "0x74b5\n"}, "virtual function"),
        ("gfx942", "", {"amdgpu/refcnt": "1"}, "Linux kernel's own"),
        ("gfx942", "", {"amdgpu/version": "6.14", "status": "TracerPid:\t7\n"}, "debugger"),
        ("gfx942", "", {"amdgpu/version": "6.8", "pci/0000:05:00.0/device": "0x74a1"}, "too old"),
    ],
)
def test_a_gpu_that_cannot_sample_gets_its_own_reason(
    arch, name, files, reason, tmp_path, monkeypatch
):
    for path, text in {"status": "TracerPid:\t0\n", **files}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    monkeypatch.setattr(machine, "_DRIVER", tmp_path / "amdgpu")
    monkeypatch.setattr(machine, "_PCI_DEVICES", tmp_path / "pci")
    monkeypatch.setattr(machine, "_OWN_STATUS", tmp_path / "status")
    assert reason in machine.why_no_sampling(arch, name, "0000:05:00.0")[0]
