"""The counters' rules on short listings, and properties of blame on random ones."""

import random

import pytest
from support.captures.compiled import handwritten

from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.listing import listing, wait_causes
from rocnb.analysis.sampling.samples import lines
from rocnb.capture import conform
from rocnb.capture.merge import concatenate

LOAD = "global_load_dword v1, v0, s[0:1]"
STORE = "global_store_dword v0, v1, s[0:1]"
FLAT = "flat_load_dword v1, v[2:3]"
LDS = "ds_read_b32 v1, v0"
SCALAR = "s_load_dword s2, s[0:1], 0x0"
ADD = "v_add_f32_e32 v1, v1, v1"


def vm(count):
    return f"s_waitcnt vmcnt({count})"


def lgkm(count):
    return f"s_waitcnt lgkmcnt({count})"


def jump(instructions, opcode="s_cbranch_scc1"):
    return f"{opcode} {(instructions - 1) % 65536}"


def shares(capture):
    return {row.cause_offset // 4: row.count for row in blame(capture).itertuples()}


@pytest.mark.parametrize(
    ("texts", "causes"),
    [
        ([LOAD, LOAD, LOAD, vm(2)], {0}),
        ([LOAD, LOAD, LOAD, vm(2), vm(0)], {1, 2}),
        ([LOAD, STORE, vm(1)], {0}),
        ([LOAD, LDS, SCALAR, vm(0)], {0}),
        ([LOAD, LDS, SCALAR, lgkm(0)], {1, 2}),
        ([LDS, LDS, lgkm(1), lgkm(0)], {1}),
        ([SCALAR, SCALAR, lgkm(1)], {0, 1}),
        ([SCALAR, SCALAR, lgkm(1), lgkm(0)], {0, 1}),
        ([FLAT, vm(0)], {0}),
        ([FLAT, lgkm(0)], {0}),
        ([LOAD, "exp mrt0 v0, v0, v0, v0", "s_waitcnt expcnt(0)"], {1}),
        ([LOAD, "buffer_inv sc1", vm(0)], {0}),
        ([jump(2, "s_branch"), LOAD, "s_endpgm", vm(0)], {3}),
        ([LOAD, jump(2), vm(0), vm(0)], {0}),
        ([LOAD, jump(2), LOAD, LOAD, vm(1)], {0, 2}),
        ([LOAD, "s_swappc_b64 s[30:31], s[4:5]", LOAD, vm(0)], {2}),
        ([LOAD, vm(1)], {1}),
        ([ADD, vm(0)], {1}),
        ([LOAD, ADD], {1}),
        (
            [
                *(LOAD, "s_getpc_b64 s[4:5]", "s_add_u32 s4, s4, 0x10", "s_addc_u32 s5, s5, 0"),
                *("s_setpc_b64 s[4:5]", vm(0), vm(0)),
            ],
            {0},
        ),
    ],
)
def test_what_the_last_instruction_waits_for(texts, causes):
    found = shares(handwritten(texts, {len(texts) - 1: 100}))
    assert found.keys() == causes
    assert sum(found.values()) == 100


def test_a_loop_s_load_outweighs_the_one_before_the_loop():
    found = shares(handwritten([LOAD, vm(0), LOAD, jump(-2)], {1: 900}))
    assert found == {0: 100, 2: 800}


def test_a_branch_that_never_issues_gets_little():
    texts = [jump(7), LOAD, *[ADD] * 4, jump(7, "s_branch"), LOAD, *[ADD] * 5, vm(0)]
    capture = handwritten(texts, {13: 1000})
    running = {"process": 1, "symbol_id": 0, "instruction_id": range(7, 14), "issued": True}
    both = [capture["samples"], conform("samples", {**running, "count": 100})]
    assert shares(capture.replace(samples=concatenate(both)))[7] > 980


def test_host_trap_samples_are_charged_by_their_instruction():
    capture = handwritten([LOAD, vm(0), ADD], {1: 7, 2: 5})
    capture = capture.replace(samples=capture["samples"].assign(issued=None, reason=None))
    assert shares(capture) == {0: 7}


def test_a_listing_of_only_sampled_instructions_proves_no_cause():
    capture = handwritten([LOAD, vm(0)], {0: 1, 1: 7})
    capture = capture.replace(listing=capture["listing"].assign(symbol_id=None))
    assert shares(capture) == {0: 1, 1: 7}
    assert not blame(capture)["cause_known"].any()


def test_the_listing_links_a_wait_to_its_causes():
    capture = handwritten([LOAD, LOAD, vm(0), ADD], {2: 8})
    assert wait_causes(capture) == {2: [(0, 4), (1, 4)]}
    assert listing(capture)["caused"].tolist() == [4, 4, 0, 0]
    assert listing(capture)["waiting"].tolist() == [0, 0, 8, 0]


def random_program(rng, memory):
    size = rng.randint(1, 40)
    return [
        rng.choice(
            [
                *memory,
                *(ADD, vm(rng.randint(0, 3)), vm(rng.randint(0, 3)), lgkm(rng.randint(0, 2))),
                jump(rng.randint(-at - 2, size - at + 2), rng.choice(["s_branch", "s_cbranch_x"])),
            ]
        )
        for at in range(size)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_blame_adds_up_to_each_wait_s_samples(seed):
    rng = random.Random(seed)
    texts = random_program(rng, [LOAD, STORE, FLAT, LDS, SCALAR])
    counts = {
        at: rng.choice([1, 2, 7, 10**9 + 7]) for at in range(len(texts)) if rng.random() < 0.7
    }
    capture = handwritten(texts, counts)
    table = blame(capture)
    assert table.groupby(table["offset"] // 4, observed=True)["count"].sum().to_dict() == counts
    assert (table["count"] >= 0).all()
    assert lines(capture)["caused"].sum() == sum(counts.values())


def walked_back(texts, wait):
    """The in-order rule by another method: every path back from the wait, counting loads."""
    before = {at: [] for at in range(len(texts))}
    for at, text in enumerate(texts):
        targets = [] if text.startswith("s_branch") else [at + 1]
        if "branch" in text:
            targets.append((at + 1 + int(text.split()[1])) % 65536)
        for target in before.keys() & targets:
            before[target].append(at)
    allowed, causes = int(texts[wait][-2]), set()
    seen, paths = set(), [(at, 0, 64) for at in before[wait]]
    while paths:
        at, younger, room = state = paths.pop()
        if state in seen or younger >= room:
            continue
        seen.add(state)
        if texts[at] == LOAD:
            causes |= {at} if younger >= allowed else set()
            younger += 1
        elif "vmcnt" in texts[at]:
            room = min(room, younger + int(texts[at][-2]))
        paths += [(earlier, younger, room) for earlier in before[at]]
    return causes or {wait}


@pytest.mark.parametrize("seed", range(60))
def test_causes_equal_those_of_a_walk_back_along_every_path(seed):
    texts = [*random_program(random.Random(seed), [LOAD] * 3), vm(0)]
    waits = [at for at, text in enumerate(texts) if "vmcnt" in text]
    table = blame(handwritten(texts, dict.fromkeys(waits, 10)))
    found = {
        offset // 4: set(rows["cause_offset"] // 4)
        for offset, rows in table.groupby("offset", observed=True)
    }
    assert found == {wait: walked_back(texts, wait) for wait in waits}
