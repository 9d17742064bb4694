"""Register counts are right wherever they come from, or else missing."""

import json
import zipfile

import pandas as pd
import pytest
from support.captures import made_up

import rocnb
from rocnb.analysis.ranks.summary import reduced
from rocnb.arch.registers import correct_registers
from rocnb.formats import archive

COLUMNS = ["vgprs", "agprs", "occupancy", "occupancy_limit"]


def rows(capture, columns=COLUMNS):
    table = made_up.shown(capture).kernels.sort_values("kernel")
    return table[columns].to_numpy(object, na_value=None).tolist()


def reported(arch, *pairs, sgprs=32, lds_bytes=0):
    """A capture with these counts, as AMD's profilers give them."""
    capture = made_up.capture(
        *(
            made_up.launches(f"k{number}", [1000], vgprs=vgprs, agprs=agprs, sgprs=sgprs)
            for number, (vgprs, agprs) in enumerate(pairs)
        )
    ).with_metadata(vendor="amd", origin="rocprofv3-csv")
    shape = {"workgroup_x": 256, "workgroup_y": 1, "workgroup_z": 1, "lds_bytes": lds_bytes}
    return capture.replace(
        gpus=capture["gpus"].assign(arch=arch), dispatches=capture["dispatches"].assign(**shape)
    )


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ((120, 0), [120, 0, 4, "VGPRs"]),
        ((64, 48), [64, 48, 4, "VGPRs"]),
        ((12, 4), [12, None, 8, "none"]),  # four AGPRs, or rounding
        ((16, 128), [144, None, 3, "VGPRs"]),  # or 144 and 0
        ((128, 384), [256, 256, 1, "VGPRs"]),
        ((16, 56), [16, None, 7, "VGPRs"]),  # AGPRs, or padding
        ((12, None), [None, None, None, None]),  # or 140
    ],
)
def test_a_file_s_counts_are_kept_as_far_as_they_can_be_told(pair, expected):
    assert rows(correct_registers(reported("gfx942", pair))) == [expected]


def test_padding_does_not_hide_that_lds_is_the_limit():
    capture = correct_registers(reported("gfx942", (4, 260), lds_bytes=40960))
    assert rows(capture) == [[None, None, 1, "LDS"]]


@pytest.mark.parametrize(
    ("other", "version", "expected"),
    [
        ((12, 0), None, [80, None]),
        ((256, 0), None, [80, None]),
        ((12, 4), None, [40, 0]),
        ((16, 0), "7.0.1-42", [80, None]),
        ((16, 0), "7.14.0", [None, None]),
        ((16, 0), None, [None, None]),
    ],
)
def test_gfx950_s_count_is_doubled_only_where_it_is_known_to_be_half(other, version, expected):
    capture = correct_registers(reported("gfx950", (40, 0), other), version)
    filtered = made_up.shown(capture).filter(kernel="k0").capture
    for one in (capture, filtered, reduced(capture), reduced(filtered)):
        assert rows(one, COLUMNS[:2])[0] == expected


@pytest.mark.parametrize(
    ("arch", "sgprs", "expected"),
    [("gfx1201", 128, [136, 0]), (None, 128, [136, 0]), (None, 32, [None, None])],
)
def test_other_targets_and_unknown_ones(arch, sgprs, expected):
    capture = correct_registers(reported(arch, (136, 0), sgprs=sgprs))
    assert rows(capture, COLUMNS[:2]) == [expected]


def test_each_kernel_follows_the_gpu_that_it_ran_on():
    capture = reported("gfx950", (12, 0), (24, 0))
    gpus = pd.concat([capture["gpus"][:1]] * 2).assign(gpu=[0, 1], arch=["gfx950", "gfx1036"])
    mixed = capture.replace(gpus=gpus, dispatches=capture["dispatches"].assign(gpu=[0, 1]))
    assert rows(correct_registers(mixed), COLUMNS[:2]) == [[24, None], [24, 0]]


@pytest.mark.parametrize("name", ["run.rocnb", "run.rocpd"])
def test_what_rocnb_wrote_is_not_corrected_again(tmp_path, name):
    capture = correct_registers(reported("gfx950", (44, 0), (124, 0)))
    profile = made_up.shown(capture)
    (profile.save if name.endswith("rocnb") else profile.export)(tmp_path / name)
    again = rocnb.open(tmp_path / name).capture
    assert rows(again) == rows(capture) == [[88, None, 5, "VGPRs"], [248, None, 2, "VGPRs"]]


@pytest.mark.parametrize(
    ("arch", "pair", "spills", "expected"),
    [
        ("gfx950", (124, 0), None, [248, None]),
        ("gfx950", (45, 0), 0, [45, 0]),
        ("gfx942", (16, 128), None, [144, None]),
        ("gfx942", (4, 260), 0, [None, None]),
    ],
)
def test_version_1_files_are_corrected_as_they_open(tmp_path, arch, pair, spills, expected):
    capture = reported(arch, pair)
    archive.save(capture.replace(symbols=capture["symbols"].assign(spills=spills)), tmp_path / "2")
    with zipfile.ZipFile(tmp_path / "2") as new, zipfile.ZipFile(tmp_path / "1", "w") as old:
        manifest = json.loads(new.read("manifest.json")) | {"version": 1}
        manifest["metadata"]["settings"] = {}
        old.writestr("manifest.json", json.dumps(manifest))
        for name in new.namelist()[1:]:
            old.writestr(name, new.read(name))
    assert rows(rocnb.open(tmp_path / "1").capture, COLUMNS[:2]) == [expected]
