"""Who waits for whom, on made-up jobs whose hosts have unrelated clocks."""

import pandas as pd
import pytest
from support.captures.made_up import capture, job, launches, shown

from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.ranks.members import members
from rocnb.analysis.ranks.straggler import straggler
from rocnb.analysis.ranks.summary import reduced
from rocnb.analysis.ranks.tables import collectives, ranks, steps
from rocnb.capture import merge
from rocnb.errors import RocnbError
from rocnb.formats.archive import from_bytes, to_bytes
from rocnb.views.result import ResultView
from rocnb.views.sections.ranks import heat_map
from rocnb.views.wording.findings import findings
from rocnb.views.wording.verdict import verdict


def named(parts):
    whole = merge(parts)
    found = straggler(whole)
    if isinstance(found, str):
        return found
    return sorted(members(whole)["rank"][[found.process, *found.others]]), found.cause


def text(parts):
    return ResultView(merge(parts)).text()


def without(part, keep):
    """The rank with only some of its launches."""
    rows = part["dispatches"]
    return part.replace(dispatches=rows[keep(rows["dispatch_id"])])


@pytest.mark.parametrize(
    ("plant", "cause"), [("slow", "slower_kernels"), ("busy", "more_work"), ("late", "late_host")]
)
@pytest.mark.parametrize("size", [2, 5])
def test_the_straggler_and_its_cause(plant, cause, size):
    assert named(job(size, **{plant: [1]})) == ([1], cause)


def test_it_leads_the_result():
    whole = merge(job(slow=[2]))
    first = findings(whole).iloc[0]
    assert (first["kind"], first["kernel"]) == ("straggler", "gemm")
    assert first["gain_ns"] == pytest.approx(19 * 1.2e6, rel=0.05)
    assert verdict(whole).startswith("Rank 2 on node1 is the straggler: its kernels were slower.")


@pytest.mark.parametrize("seed", range(4))
def test_equal_ranks_have_none(seed):
    assert named(job(2 + seed % 3, seed=seed)) == "no rank stands out from the others"


def test_a_slow_host_is_named_whole():
    parts = job(6, late=[2, 3])
    assert named(parts) == ([2, 3], "late_host")
    assert "About as late, on the same host: rank" in text(parts)


def test_transfer_and_waiting_are_what_was_planted():
    whole = merge(job(slow=[3]))
    table = collectives(whole)
    assert (table["transfer_ns"] == 200_000).all()
    assert (table["transfer_ns"] + table["waiting_ns"] == table["duration_ns"]).all()
    assert (
        table.groupby("collective", observed=True)["rank"].agg(list).tolist() == [[0, 1, 2, 3]] * 20
    )
    assert ranks(whole)["shortest"].tolist() == [0, 0, 0, 20]
    by_step = steps(whole)
    assert by_step["step"][:3].tolist() == ["step 1", "step 2", "step 3"]
    assert by_step["waiting_ns"].tolist() == table["waiting_ns"].tolist()


def test_collectives_match_only_within_their_group():
    parts = job(groups=["a", "a", "b", "b"], slow=[2])
    table = collectives(merge(parts))
    assert set(table.groupby("collective", observed=True)["rank"].agg(tuple)) == {(0, 1), (2, 3)}
    assert named(parts) == ([2], "slower_kernels")


def test_starting_late_is_not_straggling():
    parts = job()
    for rank in (0, 1, 2):
        rows = parts[rank]["dispatches"]
        earlier = 10**9 * (rows["dispatch_id"] <= 5)
        starts, ends = rows["start_ns"] - earlier, rows["end_ns"] - earlier * (rows.index < 4)
        parts[rank] = parts[rank].replace(dispatches=rows.assign(start_ns=starts, end_ns=ends))
    assert named(parts) == "no rank stands out from the others"


def test_missing_ranks_are_named_and_the_others_kept():
    parts = job(8, slow=[1], absent=[4, 5, 7])
    assert named(parts) == ([1], "slower_kernels")
    assert "Missing from this job of 8: ranks 4–5, 7." in text(parts)
    assert "A missing rank may be later still." in text(parts)


def test_few_ranks_need_group_data():
    absent = range(2, 8)
    assert "only 2 of 8 ranks" in named(job(8, slow=[1], absent=absent))
    assert named(job(8, slow=[1], absent=absent, groups=["0"] * 8)) == ([1], "slower_kernels")


def test_a_lost_collective_shifts_no_other():
    parts = job(slow=[3])
    parts[0] = without(parts[0], lambda ids: ids != 15)
    table = collectives(merge(parts))
    assert (table["transfer_ns"] == 200_000).all()
    assert named(parts) == ([3], "slower_kernels")


def test_without_steps_a_rank_with_other_collectives_is_not_matched():
    parts = [part.replace(markers={}) for part in job(slow=[3])]
    parts[0] = without(parts[0], lambda ids: ids != 15)
    assert ranks(merge(parts))["matched"].fillna(0).tolist() == [0, 20, 20, 20]
    assert "19 collective kernels match no other rank's, on rank 0." in text(parts)


def test_a_broadcasts_root_is_no_straggler():
    parts = [
        part.replace(collectives=part["collectives"].assign(name="broadcast"))
        for part in job(slow=[0], groups=["0"] * 4)
    ]
    assert "a sender need not wait" in named(parts)


def test_two_jobs_at_once_name_none():
    assert "several processes are rank 0" in named([*job(slow=[1]), *job(seed=1)])


def test_ranks_without_collectives_compare_their_kernel_time():
    def independent(*counts):
        return [
            capture(launches("k", [1e6] * count), process=rank, processes={"rank": rank})
            for rank, count in enumerate(counts)
        ]

    assert named(independent(10, 11, 20, 10)) == ([2], "more_work")
    assert named(independent(10, 11, 10, 10)) == "no rank stands out from the others"


def test_processes_without_ranks_go_by_their_ids():
    parts = [
        part.replace(processes=part["processes"].assign(rank=None)) for part in job(2, slow=[1])
    ]
    assert "Process 101 is the straggler" in text(parts)


def test_a_reduced_job_gives_the_same_tables():
    parts = job(busy=[1], groups=["0"] * 4)
    whole = merge(parts)
    small = merge([from_bytes(to_bytes(reduced(part))) for part in parts])
    mixed = merge([reduced(parts[0]), *parts[1:]])
    assert small["dispatches"].empty
    for other in (small, mixed, reduced(small)):
        for table in (ranks, steps, collectives):
            pd.testing.assert_frame_equal(table(other), table(whole))
        assert straggler(other) == straggler(whole)
        pd.testing.assert_frame_equal(
            kernels(other).drop(columns="median_ns"), kernels(whole).drop(columns="median_ns")
        )
    shown = ResultView(small).text()
    assert "Rank 1 on node0 is the straggler: it had more work." in shown
    assert "memory budget" not in shown


def test_the_heat_map_is_bounded_and_keeps_the_straggler_visible(monkeypatch):
    monkeypatch.setattr("rocnb.views.sections.ranks._MOST_ROWS", 4)
    whole = merge(job(6, steps=50, slow=[3]))
    cells = pd.DataFrame(heat_map(whole).to_dict()["datasets"].popitem()[1])
    assert len(cells) == 3 * 25
    assert cells.groupby("rank")["time"].max().idxmin() == "rank 2 to rank 3"
    assert set(cells.loc[cells["straggler"], "rank"]) == {"rank 2 to rank 3"}
    shade = heat_map(whole).spec["encoding"]["color"]["field"]
    assert cells.groupby("rank")[shade].min().idxmax() == "rank 2 to rank 3", "the darkest row"


def test_a_heat_map_with_no_data_says_why():
    alone = [capture(launches("k", [1e5] * 9), process=process) for process in (1, 2)]
    with pytest.raises(RocnbError, match=r"no collective could be matched.*can show kernel_ns"):
        heat_map(merge(alone), "waiting_ns")


@pytest.mark.parametrize("pattern", ["nccl", "gemm"])
def test_a_filter_leaves_idle_time_and_the_cause_unknown(pattern):
    whole = shown(merge(job(slow=[2]))).filter(kernel=pattern).capture
    for run in (whole, reduced(whole)):
        assert ranks(run)["idle_ns"].isna().all()
        assert named([run]) == ([2], None)
        assert "Rank 2 on node1 is the straggler." in findings(run)["message"].tolist()


@pytest.mark.parametrize(("later", "cause"), [(0, "slower_kernels"), (10**9, None)])
def test_processes_without_ranks_must_have_run_together(later, cause):
    starts = pd.RangeIndex(9) * 10**6
    first = capture(launches("k", [1e5] * 9, start_ns=starts))
    second = capture(launches("k", [5e5] * 9, start_ns=starts + later), process=2)
    found = straggler(merge([first, second]))
    assert found.cause == cause if cause else "not known to have run together" in found
