"""Files whose records are lost, repeated or cannot be true."""

import copy
import shutil

import pytest
from support.captures import foreign
from support.captures.foreign import SCALE, SUM, TOTALS, event, write_csv, write_json

from rocnb.analysis.completeness import completeness
from rocnb.analysis.gaps import known_gaps
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.ranks.straggler import straggler
from rocnb.formats import read
from rocnb.formats.export import export

US = 1000


def totals(capture):
    return {row.kernel: (row.calls, row.total_ns) for row in kernels(capture).itertuples()}


def idle_ns(capture):
    return sum(int(gpu.gaps.lengths.sum()) for gpu in known_gaps(capture))


def call(name, at, correlation, pid=77, tid=77):
    return event("cuda_runtime", name, at, at + 100, pid, tid, correlation=correlation)


def steady(count=10, at=0, first=1, pid=77, length=99 * US, name="k"):
    """A call and its kernel for each launch, with a microsecond between kernels."""
    events = []
    for n in range(count):
        start = at + 10 * US + n * (length + US)
        events.append(call("hipLaunchKernel", at + 200 * n, first + n, pid))
        events.append(event("kernel", name, start, start + length, 2, 0, correlation=first + n))
    return events


def trace(path, events, rank=None, base=10**18):
    about = {"distributedInfo": {"rank": rank}, "baseTimeNanoseconds": base}
    return write_json(path, about | {"traceEvents": events})


def opened(folder, events):
    return read([trace(folder / "trace.json", events)])


@pytest.mark.parametrize(("lost", "idle_us"), [((3, 4, 5), 5), ((8, 9), 7), ((0,), 8)])
def test_calls_with_no_kernel_are_dropped_and_their_time_is_not_idle(tmp_path, lost, idle_us):
    events = [one for n, one in enumerate(steady()) if n % 2 == 0 or n // 2 not in lost]
    capture = opened(tmp_path, events)
    assert (completeness(capture).launched, completeness(capture).dropped) == (10, len(lost))
    assert idle_ns(capture) == idle_us * US


@pytest.mark.parametrize(("prefix", "began"), [("hip", True), ("cuda", True), ("hip", False)])
def test_launches_into_a_graph_are_not_dropped(tmp_path, prefix, began):
    captured = [call(f"{prefix}LaunchKernel", -900 + n, 50 + n, tid=77 + n) for n in range(3)]
    edges = [call(f"{prefix}StreamEndCapture", -500, 60), call("hipModuleLaunchKernel", -9, 61)]
    edges += [call(f"{prefix}StreamBeginCapture", -999, 49)] * began
    assert completeness(opened(tmp_path, captured + edges + steady())).dropped == 1


def test_a_graph_with_no_kernels_is_dropped_but_not_one_whose_kernels_name_no_call(tmp_path):
    events = [*steady(), call("hipGraphLaunch", 5000, 40)]
    assert completeness(opened(tmp_path, events)).dropped == 1
    events.append(event("kernel", "node", 2000 * US, 2001 * US, 2, 0, correlation=0))
    assert completeness(opened(tmp_path, events)).dropped == 0


def test_rocprofv3_s_lost_kernels_are_dropped_unless_none_was_traced(tmp_path):
    path = write_csv(foreign.rocprofv3_csv(tmp_path), foreign.kernel_rows()[:2])
    assert completeness(read([tmp_path])).dropped == 1
    path.unlink()
    assert completeness(read([tmp_path])).dropped == 0


@pytest.mark.parametrize("length", [0, 99, 7 * 10**12])
def test_a_kernel_at_time_0_is_set_aside(tmp_path, length):
    events = steady()
    events[-1] |= {"ts": 0, "dur": length}
    capture = opened(tmp_path, events)
    assert (totals(capture), idle_ns(capture)) == ({"k": (9, 9 * 99 * US)}, 8 * US)
    assert (completeness(capture).launched, completeness(capture).dropped) == (10, 1)


def test_a_csv_s_kernel_with_no_start_is_set_aside(tmp_path):
    rows = foreign.kernel_rows()
    rows[0]["Start_Timestamp"] = 0
    capture = read([write_csv(tmp_path / "k.csv", rows)])
    assert (totals(capture), completeness(capture).dropped) == ({SCALE: TOTALS[SCALE]}, 1)


def test_a_trace_that_begins_at_0_loses_nothing(tmp_path):
    events = [one | {"ts": 100 * n} for n, one in enumerate(steady()[1::2])]
    assert totals(opened(tmp_path, events)) == {"k": (10, 990 * US)}


@pytest.mark.parametrize("place", [0, 8])
def test_a_kernel_that_outlasts_later_ones_of_its_stream_is_clipped(tmp_path, place):
    events = steady()
    events[2 * place + 1]["dur"] = 1_500_000
    capture = opened(tmp_path, events)
    assert (totals(capture), completeness(capture).repaired) == ({"k": (10, 991 * US)}, 1)


def test_an_overrun_before_a_long_gap_is_set_aside(tmp_path):
    events = steady(5) + steady(5, at=10**9, first=6)
    events[9]["dur"] = 1_500_000
    capture = opened(tmp_path, events)
    assert (totals(capture), completeness(capture).dropped) == ({"k": (9, 9 * 99 * US)}, 1)


@pytest.mark.parametrize("beside", [{"tid": 1}, {"args": {"correlation": 1}}])
def test_a_long_kernel_on_another_stream_or_branch_of_a_graph_is_true(tmp_path, beside):
    long = event("kernel", "long", 5 * US, 900 * US, 2, 0, correlation=99) | beside
    assert totals(opened(tmp_path, [long, *steady()]))["long"] == (1, 895 * US)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("MEMORY_COPY_DEVICE_TO_HOST", "device_to_host"),
        ("CopyHostToDevice", "host_to_device"),
        ("Memcpy DtoD (Device -> Device)", "device_to_device"),
        ("Memset (Device)", "fill"),
    ],
)
def test_a_copy_filed_as_a_kernel_is_a_copy(tmp_path, name, kind):
    moved = event("kernel", name, 0, 5000, 2, 0, bytes=64)
    capture = opened(tmp_path, [moved, *steady(name="Memcpy_kernel")])
    assert (list(totals(capture)), completeness(capture).repaired) == (["Memcpy_kernel"], 1)
    assert capture["copies"][["kind", "bytes"]].to_numpy().tolist() == [[kind, 64]]


@pytest.mark.parametrize("format", foreign.WRITERS)
def test_a_copied_capture_counts_once(tmp_path, format):
    (tmp_path / "run").mkdir()
    foreign.WRITERS[format](tmp_path / "run")
    shutil.copytree(tmp_path / "run", tmp_path / "run (1)")
    capture = read([tmp_path])
    assert (totals(capture), len(capture["processes"])) == (TOTALS, 1)
    assert "counted once" in " ".join(capture.metadata.notes)


def test_a_part_of_a_trace_and_its_doubled_events_count_once(tmp_path):
    trace(tmp_path / "a.json", steady()[:14] * 2)
    trace(tmp_path / "b.json", steady()[6:])
    trace(tmp_path / "c.json", steady()[8:12])
    capture = read([tmp_path])
    assert (totals(capture), len(capture["api_calls"])) == ({"k": (10, 990 * US)}, 10)
    assert capture["dispatches"]["dispatch_id"].is_unique


@pytest.mark.parametrize("other", [{"name": "other"}, {"pid": 3}])
def test_other_launches_at_the_same_times_are_no_copy(tmp_path, other):
    trace(tmp_path / "a.json", steady()[1::2])
    trace(tmp_path / "b.json", [one | other for one in steady()[1::2]])
    assert len(read([tmp_path])["dispatches"]) == 20


def merged(tool, ranks):
    def marked(one, rank):
        if tool == "sglang":
            return one | {"pid": f"[TP{rank % 2:02}-PP{rank // 2:02}] {one['pid']}"}
        return one | {"args": one["args"] | {"rank": rank, "pid_raw": one["pid"]}}

    return [marked(one, rank) for rank, events in enumerate(ranks) for one in events]


@pytest.mark.parametrize("tool", ["sglang", "tracelens"])
@pytest.mark.parametrize("beside", [(), (1,), (0, 1, 2, 3)])
def test_a_merged_trace_gives_its_ranks_once(tmp_path, tool, beside):
    ranks = [steady(pid=70 + rank, length=(9 + rank) * US) for rank in range(4)]
    trace(tmp_path / "merged.json", merged(tool, ranks), base=0)
    for rank in beside:
        trace(tmp_path / f"rank{rank}.json", ranks[rank], rank)
    capture = read([tmp_path])
    assert totals(capture) == {"k": (40, 420 * US)}
    pids = capture["processes"].sort_values("rank")[["rank", "pid"]]
    assert pids.to_numpy().tolist() == [[rank, 70 + rank] for rank in range(4)]


def test_cycles_of_a_process_are_one_process_and_keep_their_straggler(tmp_path):
    for cycle, name in enumerate("ab"):
        for rank in range(3):
            length = (99 if rank == 2 else 49) * US
            events = steady(10, cycle * 10**10, 1 + 50 * cycle, 70 + rank, length, name)
            trace(tmp_path / f"{cycle}/rank{rank}.json", events, rank)
    capture = read([tmp_path])
    assert totals(capture) == dict.fromkeys("ab", (30, 1970 * US))
    assert (len(capture["processes"]), idle_ns(capture)) == (3, 6 * 9 * US)
    assert straggler(capture).process == 72


def test_two_runs_that_had_one_pid_stay_two(tmp_path):
    for run in range(2):
        trace(tmp_path / f"{run}.json", steady(at=run * 10**10), rank=0)
    assert len(read([tmp_path])["processes"]) == 2


def counter_rows(*readings, longer=0, later=0):
    def shifted(row):
        start, end = row["Start_Timestamp"] + later, row["End_Timestamp"] + later + longer
        return row | {"Start_Timestamp": start, "End_Timestamp": end}

    return [
        shifted(row) | {"Counter_Name": name, "Counter_Value": value}
        for row in foreign.kernel_rows()
        for name, value in readings
    ]


def counted(capture):
    return capture["counters"].groupby("counter", observed=True)["value"].sum().to_dict()


def test_a_replayed_kernel_s_passes_are_one_launch_in_csv(tmp_path):
    rows = counter_rows(("A", 1), ("SQ_WAVES", 8), longer=-5)
    rows += counter_rows(("B", 2), ("SQ_WAVES", 8), longer=5, later=9000)
    capture = read([write_csv(tmp_path / "7_counter_collection.csv", rows)])
    assert (totals(capture), counted(capture)) == (TOTALS, {"A": 3, "B": 6, "SQ_WAVES": 24})


def test_a_replayed_kernel_s_passes_are_one_launch_in_json(tmp_path):
    entry = foreign.process()
    for records in (entry["buffer_records"], entry["callback_records"]):
        own = records.get("kernel_dispatch") or records["counter_collection"]
        for again in copy.deepcopy(own):
            for edge in ("start_timestamp", "end_timestamp"):
                again.get("dispatch_data", again)[edge] += 9000
            own.append(again)
    capture = read([foreign.rocprofv3_json(tmp_path, entry)])
    assert (totals(capture), counted(capture)) == (TOTALS, {"SQ_WAVES": 24})


def test_a_replayed_kernel_s_passes_are_one_launch_in_rocpd(tmp_path):
    with foreign.database(path := foreign.rocpd(tmp_path), "") as add:
        add("rocpd_info_pmc_0a_1b", guid="g", id=2, name="B")
        for counter in (2, 1, 1, 1, 1):
            add("rocpd_pmc_event_0a_1b", guid="g", event_id=3, pmc_id=counter, value=2.0)
    assert counted(read([path])) == {"B": 2, "SQ_WAVES": 24}


@pytest.mark.parametrize("name", ["my_run_spm_counter_collection.csv", "my_run_extract.csv"])
def test_another_file_with_the_same_launches_adds_only_its_counters(tmp_path, name):
    foreign.rocprofv3_csv(tmp_path)
    write_csv(tmp_path / name, counter_rows(("A", 1), ("B", 2)))
    capture = read([tmp_path])
    assert (totals(capture), counted(capture)) == (TOTALS, {"A": 3, "B": 6})
    assert len(capture["markers"]) == 2


def test_a_graph_s_kernels_are_no_replay_where_a_trace_has_no_dispatch_ids(tmp_path):
    rows = [row | {"Correlation_Id": 5} for row in foreign.kernel_rows()]
    for row in rows:
        del row["Dispatch_Id"]
    capture = read([write_csv(tmp_path / "k.csv", rows)])
    assert totals(capture) == {SCALE: TOTALS[SCALE], SUM: TOTALS[SUM]}
    assert capture["dispatches"]["dispatch_id"].is_unique


def test_an_export_does_not_call_the_time_between_cycles_idle(tmp_path):
    for cycle in range(2):
        trace(tmp_path / f"{cycle}.json", steady(at=cycle * 10**10, first=1 + 50 * cycle))
    export(read([tmp_path]), tmp_path / "run.rocpd")
    assert known_gaps(read([tmp_path / "run.rocpd"])) == []


@pytest.mark.parametrize(("devices", "numbers"), [((4, 6), [0, 1]), ((0, 1, 2), [2, 3, 4])])
def test_an_rpd_s_readings_are_never_given_to_the_wrong_gpu(tmp_path, devices, numbers):
    schema = "CREATE TABLE rocpd_monitor (deviceType, deviceId, monitorType, start, value)"
    with foreign.database(path := foreign.rpd(tmp_path), schema) as add:
        for device in devices:
            row = {"deviceType": "gpu", "deviceId": device, "monitorType": "sclk"}
            add("rocpd_monitor", **row, start=foreign.T0, value="1")
    assert read([path])["gpu_metrics"]["gpu"].tolist() == numbers
