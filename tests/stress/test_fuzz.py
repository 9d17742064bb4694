"""Seeded damage to what our own parsers read. The answer is a result or a RocnbError."""

import contextlib
import json
import random
import zipfile
from pathlib import Path

import pytest
from support.effort import EFFORT
from support.gpu import MILLISECOND
from support.native import app, launch

import rocnb
from rocnb.collect.decode.assemble import assemble
from rocnb.collect.decode.stream import read_stream
from rocnb.options import Options
from rocnb.views.catalog import TABLES

pytestmark = [pytest.mark.device(only=("sim",)), pytest.mark.timeout(300 * EFFORT)]

ODD_WORDS = [
    *(
        "",
        " ",
        ",",
        "(",
        ")",
        "[",
        "]",
        ":",
        "&",
        "-1",
        "0x",
        "9" * 30,
        "65535",
        "32768",
        "²",
        "\0",
        "\n",
    ),
    *("s_waitcnt", "vmcnt(", "vmcnt(99)", "lgkmcnt(-1)", "s_branch", "s_cbranch_scc0", "s_endpgm"),
    *(
        "s_setpc_b64",
        "s_swappc_b64",
        "s_getpc_b64",
        "s_add_u32",
        "v[9:0]",
        "v[0:4000000000]",
        "s[4:5]",
    ),
    *("global_load_dwordx999", "ds_read_b0", "flat_load_dword", "buffer_load_dword", "label_1"),
]
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2**63 - 1,
    2**63,
    -(2**70),
    1e308,
    "",
    "x" * 5000,
    "\ud800",
    [],
    ["x"],
    [1],
    {},
    {"x": "y"},
]


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at, size = chance.randrange(len(data) + 1), chance.choice([1, 1, 4, 8, 4096])
        data[at : at + size] = chance.choice(
            [b"", bytes(size), b"\xff" * size, chance.randbytes(size)]
        )
    return data


def look_at_everything(profile):
    for table in TABLES.values():
        table(profile.capture)
    return repr(profile)


@pytest.fixture(scope="module")
def saved():
    return Path(__file__).parents[1] / "formats/saved/version-1.rocnb"


def test_a_cut_or_damaged_stream_gives_what_came_before(gpu):
    streams = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rocnb.collect.decode.folder.read_stream", streams.append)
        launch(app(gpu, f"groups={30 * MILLISECOND} R1{{A B}} settle C"), block=21)
    [stream], options, chance, seen = streams, Options(block=("21",)), random.Random(3), set()
    whole = assemble(read_stream(stream), options, "launch", 1)["dispatches"]
    for number in range(100 * EFFORT):
        data = damaged(stream, chance) if number % 2 else stream[: chance.randrange(len(stream))]
        if recording := read_stream(data):
            capture = assemble(recording, options, "launch", 1)
            launches = capture["dispatches"]
            assert launches["end_ns"].tolist() == whole["end_ns"].tolist()[: len(launches)]
            assert data.startswith(stream) or "ended abruptly" in " ".join(capture.metadata.notes)
            seen.add(len(launches))
    assert len(seen) > 1


def test_any_instruction_text_can_be_analysed(gpu):
    source = (Path(__file__).parents[1] / "analysis/sampling/causes.hip").read_text()
    module = rocnb.hip.compile(source)
    with rocnb.profile(block=21) as p:
        for kernel in module._kernels[:6]:
            zeros = [
                bytes(a.size) if a.kind != "global_buffer" else gpu.memory
                for a in kernel._described.arguments
                if not a.hidden
            ]
            kernel[3 * MILLISECOND, 64](*zeros)
    chance, listing = random.Random(4), p.capture["listing"]
    for _ in range(12 * EFFORT):
        texts = listing["instruction"].tolist()
        for row in chance.sample(range(len(texts)), len(texts) // chance.choice([2, 20])):
            words = texts[row].split()
            at = chance.randrange(len(words) + 1)
            words[at : at + chance.randrange(3)] = chance.choices(ODD_WORDS, k=chance.randrange(3))
            texts[row] = chance.choice([" ", " ", ""]).join(words)
        odd = rocnb.Profile(p.capture.replace(listing=listing.assign(instruction=texts)), p.options)
        look_at_everything(odd)
        assert odd.instructions["count"].sum() == p.instructions["count"].sum()


def members_of(saved):
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_manifest(members, text, folder):
    with zipfile.ZipFile(folder / "odd.rocnb", "w") as archive:
        for name, data in (members | {"manifest.json": bytes(text)}).items():
            archive.writestr(name, data)
    return folder / "odd.rocnb"


@pytest.mark.parametrize("field", ["start_ns", "end_ns", "sampling_interval", "dropped_records"])
def test_a_number_past_64_bits_in_a_manifest_is_refused(saved, tmp_path, field):
    members = members_of(saved)
    manifest = json.loads(members["manifest.json"])
    manifest["metadata"][field] = 2**63
    with pytest.raises(rocnb.FileError, match=field):
        rocnb.open(with_manifest(members, json.dumps(manifest).encode(), tmp_path))


def test_any_manifest_opens_or_is_refused(saved, tmp_path):
    members = members_of(saved)
    chance, opened, rounds = random.Random(5), 0, 60 * EFFORT
    for number in range(rounds):
        manifest = json.loads(members["manifest.json"])
        part = chance.choice(
            [manifest, *[manifest["metadata"]] * 4, manifest["metadata"]["machine"]]
        )
        part[chance.choice([*part, "new"])] = chance.choice(ODD_VALUES)
        text = (
            json.dumps(manifest).encode()
            if number % 4
            else damaged(members["manifest.json"], chance)
        )
        with contextlib.suppress(rocnb.RocnbError):
            look_at_everything(rocnb.open(with_manifest(members, text, tmp_path)))
            opened += 1
    assert 0 < opened < rounds
