"""Each reader, on small files that follow its format's rules."""

import gzip
import json
import mmap

import pandas as pd
import pytest
from support.captures import foreign
from support.captures.foreign import SCALE, SUM, T0, TOTALS, process, sample

from rocnb.analysis.completeness import completeness
from rocnb.analysis.kernels.regions import markers
from rocnb.analysis.kernels.tables import dispatches, kernels
from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.samples import instructions, stalls
from rocnb.errors import FileError
from rocnb.formats import archive, read
from rocnb.formats.common import files
from rocnb.formats.common.allocations import memory_events
from rocnb.formats.kineto import pieces


def totals(capture):
    return {row.kernel: (row.calls, row.total_ns) for row in kernels(capture).itertuples()}


def values(column):
    return [None if pd.isna(value) else value for value in column]


def counter_totals(capture):
    return capture["counters"].groupby("counter", observed=True)["value"].sum().to_dict()


@pytest.mark.parametrize("format", foreign.TRACES)
def test_every_format_gives_the_same_run(tmp_path, format):
    capture = read([foreign.TRACES[format](tmp_path)])
    table = dispatches(capture)
    assert capture.metadata.origin == format
    assert totals(capture) == TOTALS
    assert table["start_ns"].tolist() == [T0 + 1001, T0 + 2003, T0 + 3000]
    assert table["launch_ns"].tolist() == [T0 + 110, T0 + 210, T0 + 510]
    assert table["gpu"].tolist() == [0, 1, 0]
    assert table["thread"].tolist() == table["process"].tolist() == [77] * 3
    assert values(table["region"]) == ["step", "inner", None]
    assert markers(capture).query("kind != 'mark'")["depth"].tolist() == [0, 1]
    assert capture["api_calls"]["name"].tolist() == ["hipLaunchKernel"] * 3
    assert capture.metadata.device == (None if format == "rpd" else "AMD Instinct MI300X")
    assert format == "rocpd" or table["grid_x"].tolist() == [1024] * 3


@pytest.mark.parametrize("format", foreign.WRITERS)
def test_gzipped_files_give_the_same(tmp_path, format):
    foreign.WRITERS[format](tmp_path)
    plain = archive.to_bytes(read([tmp_path]))
    for path in list(tmp_path.iterdir()):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert archive.to_bytes(read([tmp_path])) == plain
    for path in list(tmp_path.iterdir()):
        if path.suffix != ".gz":
            path.unlink()
    assert archive.to_bytes(read([tmp_path])) == plain


@pytest.mark.parametrize("format", foreign.TRACES)
def test_the_contents_decide_and_not_the_name(tmp_path, format):
    renamed = foreign.TRACES[format](tmp_path).rename(tmp_path / "what is this?#%.dat")
    assert totals(read([renamed])) == TOTALS


def test_a_file_too_large_for_memory_is_mapped(tmp_path, monkeypatch):
    monkeypatch.setattr("rocnb.formats.common.files._IN_MEMORY_BYTES", 100)
    plain = foreign.rocprofv3_json(tmp_path, process(stochastic=[sample()]))
    packed = tmp_path / "packed.gz"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    for path in (plain, packed, foreign.rocprofv3_csv(tmp_path)):
        assert isinstance(files.contents(path), mmap.mmap)
        assert totals(read([path])) == TOTALS


@pytest.mark.parametrize("format", ["rocprofv3-json", "rocpd"])
def test_counters_add_up_over_instances_and_add_no_launches(tmp_path, format):
    capture = read([foreign.TRACES[format](tmp_path)])
    assert capture["counters"]["value"].tolist() == [8.0] * 3
    assert capture.metadata.machine["gpu_model"] == "AMD Instinct MI300X"


def test_counter_records_stand_in_for_a_kernel_trace(tmp_path):
    entry = process()
    del entry["buffer_records"]["kernel_dispatch"]
    assert totals(read([foreign.rocprofv3_json(tmp_path, entry)])) == TOTALS


@pytest.mark.parametrize("format", ["rocprofv3-json", "rpd", "kineto"])
def test_a_copy_has_its_direction_and_gpu(tmp_path, format):
    copy = read([foreign.TRACES[format](tmp_path)])["copies"].iloc[0]
    assert (copy["kind"], copy["gpu"], copy["start_ns"]) == ("host_to_device", 1, T0 + 50)


def test_marks_count_and_other_roctx_calls_do_not(tmp_path):
    table = markers(read([foreign.rocprofv3_json(tmp_path)]))
    assert table[["name", "kind", "depth"]].to_numpy().tolist() == [
        ["step", "push_pop", 0],
        ["inner", "push_pop", 1],
        ["=go", "mark", 2],
    ]


def test_without_hip_calls_a_kernel_has_its_range_s_id(tmp_path):
    entry = process()
    entry["buffer_records"]["hip_api"] = []
    entry["buffer_records"]["kernel_dispatch"][0]["correlation_id"]["internal"] = 0
    capture = read([foreign.rocprofv3_json(tmp_path, entry)])
    assert values(dispatches(capture)["region"]) == [None, "inner", None]


def test_unknown_agents_and_symbols_stay_missing(tmp_path):
    entry = process()
    entry["buffer_records"]["kernel_dispatch"][0]["dispatch_info"] |= {
        "agent_id": {"handle": 1},
        "kernel_id": 0,
    }
    table = dispatches(read([foreign.rocprofv3_json(tmp_path, entry)]))
    assert values(table["gpu"]) == [0, None, 0]
    assert values(table["kernel"]) == [SCALE, None, SCALE]


def test_a_launch_that_never_finished_is_counted_as_dropped(tmp_path):
    entry = process()
    entry["buffer_records"]["kernel_dispatch"][0]["end_timestamp"] = 0
    state = completeness(read([foreign.rocprofv3_json(tmp_path, entry)]))
    assert (state.launched, state.recorded, state.dropped) == (3, 2, 1)


def test_one_name_with_other_code_is_a_variant(tmp_path):
    entry = process()
    entry["kernel_symbols"][1]["formatted_kernel_name"] = SCALE
    table = kernels(read([foreign.rocprofv3_json(tmp_path, entry)]))
    assert table["kernel"].tolist() == [SCALE, SCALE]


def test_a_capture_may_have_no_kernels(tmp_path):
    for path in (
        foreign.rocprofv3_json(tmp_path, {}),
        foreign.write_json(tmp_path / "idle.json", {"traceEvents": []}),
    ):
        assert kernels(read([path])).empty


def test_samples_of_every_kind(tmp_path):
    stochastic = [
        *[sample()] * 3,
        sample(dispatch=3),
        sample(reason="FROM_THE_FUTURE"),
        sample(reason=None),
        sample(offset=4104, index=1, issued=True, reason="OTHER_WAIT"),
        sample(dispatch=2, offset=8192, index=-1),
        sample(dispatch=99, offset=8196, index=50),
        sample(offset=None),
        {"record": sample()["record"]},
    ]
    entry = process(stochastic=stochastic, host_trap=[sample(2, 8200, 1, issued=None)])
    capture = read([foreign.rocprofv3_json(tmp_path, entry)])
    table = instructions(capture).sort_values("offset")
    assert capture.metadata.sampling_method == "stochastic"
    assert table["offset"].tolist() == [4104, 4108, 8192, 8196, 8200]
    assert table["count"].tolist() == [1, 6, 1, 1, 1]
    assert values(table["kernel"]) == [SCALE, SCALE, SUM, None, SUM]
    assert values(table["issued"]) == [1, 0, 0, 0, None]
    assert values(table["line"]) == [3, 4, None, None, 3]
    assert values(table["instruction"])[2:4] == [None, None]
    assert table["stall_reasons"].tolist()[:2] == [{}, {"WAITCNT": 4, "FROM_THE_FUTURE": 1}]
    assert completeness(capture).samples_left_out == 2
    assert set(capture["samples"]["pipes_stalled"].dropna()) == {0b100}


def test_the_full_isa_joins_by_address_and_gives_blame(tmp_path):
    foreign.disassembly(tmp_path)
    foreign.rocprofv3_json(tmp_path, process(stochastic=[sample()] * 5))
    capture = read([tmp_path])
    assert capture["listing"]["offset"].tolist() == [4096, 4104, 4108, 4112]
    assert blame(capture)[["cause_file", "cause_line", "count"]].to_numpy().tolist() == [
        ["/src/app.hip", 2, 5]
    ]


def test_csv_samples_group_by_kernel_text_and_source(tmp_path):
    rows = [
        {"Sample_Timestamp": T0, "Dispatch_Id": dispatch, "Instruction": "s_nop 0"}
        | {"Instruction_Comment": f"a.hip:{line}"}
        for dispatch, line in [(1, 5), (3, 5), (2, 5), (1, 6)]
    ]
    foreign.rocprofv3_csv(tmp_path)
    capture = read([foreign.write_csv(tmp_path / "my_run_pc_sampling_host_trap.csv", rows)])
    table = instructions(capture)
    assert capture.metadata.sampling_method == "host_trap"
    assert sorted(table[["kernel", "line", "count"]].to_numpy().tolist()) == [
        [SCALE, 5, 2],
        [SCALE, 6, 1],
        [SUM, 5, 1],
    ]
    assert table[["offset", "issued", "stalled"]].isna().all(axis=None)


def test_csv_from_rocpd_keeps_its_processes_apart(tmp_path):
    rows = [{"Guid": guid, **row} for guid in "ab" for row in foreign.kernel_rows()]
    table = dispatches(read([foreign.write_csv(tmp_path / "out_kernel_trace.csv", rows)]))
    assert table.groupby("process")["dispatch_id"].nunique().tolist() == [3, 3]


def test_csv_counters_fill_in_for_launches_that_were_not_traced(tmp_path):
    rows = [row | {"Counter_Name": "SQ_WAVES", "Counter_Value": 8} for row in foreign.kernel_rows()]
    foreign.write_csv(tmp_path / "a_counter_collection.csv", rows)
    foreign.write_csv(tmp_path / "a_kernel_trace.csv", foreign.kernel_rows()[:1])
    assert totals(read([tmp_path])) == TOTALS


def test_the_viewer_s_output(tmp_path):
    capture = read([foreign.viewer(tmp_path)])
    assert capture.metadata.sampling_method == "stochastic"
    assert stalls(capture)[["kernel", "reason", "count"]].to_numpy().tolist() == [
        [SCALE, "WAITCNT", 5],
        [SCALE, "REASON_10", 1],
    ]
    assert blame(capture)["cause_offset"].tolist() == [4096]


@pytest.mark.parametrize("layout", ["omniperf", "wide", "long"])
def test_every_workload_layout_gives_the_same(tmp_path, layout):
    capture = read([foreign.workload(tmp_path, layout)])
    metadata = capture.metadata
    assert totals(capture) == TOTALS
    assert counter_totals(capture) == {
        "SQ_WAVES": 24,
        "TCC_HIT[5]": 4.5,
        "SQ_LEVEL_WAVES_ACCUM": 210,
    }
    assert metadata.machine == {"gpu_arch": "gfx942", "gpu_model": "MI300X_A1", "cu_per_gpu": 304}
    assert metadata.peaks == {"HBMBw": 4000.5}
    assert not metadata.has_timeline


def test_averaged_timestamps_keep_their_durations(tmp_path):
    row = {"Dispatch_ID": 0, "Kernel_Name": "k", "GPU_ID": 0, "Grid_Size": 64}
    row |= {"Start_Timestamp": f"{T0}.75", "End_Timestamp": f"{T0 + 11}.0"}
    assert totals(read([foreign.write_csv(tmp_path / "pmc_perf.csv", [row])])) == {"k": (1, 10)}


def test_a_workload_s_passes_need_not_be_merged(tmp_path):
    table = pd.read_csv(foreign.workload(tmp_path, "long") / "pmc_perf.csv")
    (tmp_path / "pmc_perf.csv").unlink()
    for number, (_, rows) in enumerate(table.groupby(table["Counter_Value"] == 70, observed=True)):
        rows.to_csv(tmp_path / f"results_pmc_perf_{number}.csv", index=False)
    capture = read([tmp_path])
    assert totals(capture) == TOTALS
    assert len(counter_totals(capture)) == 3


def test_a_workload_s_samples_join_its_kernels_and_add_no_launches(tmp_path):
    foreign.workload(tmp_path)
    foreign.disassembly(tmp_path)
    entry = process(stochastic=[sample()] * 5)
    foreign.rocprofv3_json(tmp_path, entry, name="77_ps_file_results.json")
    capture = read([tmp_path])
    assert totals(capture) == TOTALS
    assert counter_totals(capture)["SQ_WAVES"] == 24
    assert blame(capture)[["kernel", "variant", "count"]].to_numpy().tolist() == [[SCALE, 0, 5]]
    assert capture.metadata.peaks == {"HBMBw": 4000.5}
    assert len(capture["processes"]) == 1


def test_pytorch_s_operators_and_python_lines(tmp_path):
    capture = read([foreign.kineto(tmp_path)])
    for table in (dispatches(capture), capture["api_calls"]):
        assert values(table["operator"]) == ["aten::mul", "aten::sum", None]
        assert values(table["python_file"]) == ["train.py", "train.py", None]
        assert values(table["python_line"]) == [12, 12, None]
    assert capture["copies"]["kind"].tolist() == ["host_to_device", "fill"]
    assert set(markers(capture)["thread_name"]) == {"main"}


@pytest.mark.parametrize(
    ("call", "grid", "block", "from_sdk"),
    [
        ("hipLaunchKernel", 4, 256, False),
        ("hipExtModuleLaunchKernel", 1024, 256, False),
        ("hipLaunchKernel", 256, 1024, True),
    ],
)
def test_pytorch_s_grids_become_work_items(tmp_path, call, grid, block, from_sdk):
    sizes = {"correlation": 1, "grid": [grid, 1, 1], "block": [block, 1, 1]}
    events = [foreign.event("cuda_runtime", call, 0, 1, **sizes)]
    events.append(foreign.event("kernel", "k", 2, 3, **sizes))
    trace = {"traceEvents": events, **({"rocprofiler-sdk_version": 1.0} if from_sdk else {})}
    launch = read([foreign.write_json(tmp_path / "t.json", trace)])["dispatches"].iloc[0]
    assert (launch["grid_x"], launch["workgroup_x"]) == (1024, 256)


def test_ranks_in_files_and_merged_are_the_same(tmp_path):
    merged = []
    for rank in (0, 1):
        trace = foreign.trace(rank)
        about = {"Collective name": "allreduce", "In msg nelems": 10, "dtype": "BFloat16"}
        trace["traceEvents"][-1]["args"] |= about | {"Group size": 2, "Process Group Name": "0"}
        foreign.write_json(tmp_path / "apart" / f"rank{rank}.json", trace)
        for event in json.loads(json.dumps(trace["traceEvents"])):
            merged.append(event | {"args": event.get("args", {}) | {"rank": rank}})
    together = foreign.write_json(tmp_path / "merged.json", {"traceEvents": merged})
    for capture in (read([tmp_path / "apart"]), read([together])):
        table = dispatches(capture).sort_values("rank", kind="stable")
        assert table["rank"].tolist() == [0, 0, 0, 1, 1, 1]
        assert values(table["region"]) == ["step", "inner", None] * 2
        assert table["process"].nunique() == 2
        collectives = capture["collectives"].drop(columns="process")
        assert collectives.to_numpy().tolist() == [[3, "allreduce", "0", 2, 20]] * 2
    assert read([tmp_path / "apart"])["processes"]["world_size"].tolist() == [8, 8]


@pytest.mark.parametrize("size", [1, 50, 170, 333, 1000])
@pytest.mark.parametrize("events_first", [False, True])
def test_a_trace_read_in_pieces_gives_the_same(tmp_path, monkeypatch, size, events_first):
    trace = foreign.trace()
    trace["traceEvents"][0]["name"] = '}, {"traceEvents": [{}, {'
    trace["traceEvents"][5]["args"]["inputs"] = [{"name": "a"}] * 30
    trace = dict(reversed(trace.items())) if events_first else trace
    path = foreign.write_json(tmp_path / "t.json", trace)
    whole = pieces.decode_trace(path)
    monkeypatch.setattr(files, "_CHUNK_BYTES", size)
    monkeypatch.setattr(pieces, "_PIECE_BYTES", size)
    assert pieces.decode_trace(path) == whole
    path.write_text(path.read_text().replace('"aten::mul"', "aten::mul"))
    with pytest.raises(FileError, match="damaged"):
        read([path])


def test_an_old_trace_with_text_for_ids(tmp_path):
    events = [
        foreign.event("Runtime", "cudaLaunchKernel", 0, 1, tid="77", correlation=1),
        foreign.event("Kernel", "k", 2, 3, pid=0, tid="stream 7", correlation=1),
    ]
    capture = read([foreign.write_json(tmp_path / "t.json", {"traceEvents": events})])
    assert capture["dispatches"][["stream", "thread"]].to_numpy().tolist() == [[7, 77]]
    assert capture.metadata.vendor == "nvidia"


def test_an_analysis_database_of_the_latest_layout(tmp_path):
    tables = {
        "workload": {"workload_id": 1, "name": "w", "sys_info_extdata": None},
        "kernel": {"kernel_uuid": 4, "workload_id": 1, "kernel_name": "k.kd"},
        "dispatch": {"kernel_uuid": 4, "dispatch_id": 0, "gpu_id": 0, "start_timestamp": T0},
        "code_object_store": {"code_object_uuid": 1, "workload_id": 1, "code_object_id": 2},
        "kernel_symbol": {"kernel_symbol_uuid": 1, "code_object_uuid": 1, "kernel_uuid": 4},
        "instruction_line": {"instruction_uuid": 9, "kernel_symbol_uuid": 1},
        "source_file": {"source_file_uuid": 1, "workload_id": 1, "file_path": "/a.hip"},
        "source_line": {"source_line_uuid": 1, "source_file_uuid": 1, "line_number": 2},
        "instruction_source_line": {"instruction_uuid": 9, "source_line_uuid": 1, "frame_index": 0},
        "pc_sample_state": {"pc_sample_state_uuid": 1, "instruction_uuid": 9, "total_count": 5},
    }
    tables["workload"]["roofline_bench_extdata"] = '{"HBMBw": 5.0}'
    tables["dispatch"]["end_timestamp"] = T0 + 7
    tables["instruction_line"] |= {"code_object_offset": 16, "instruction": "s_nop 0"}
    tables["source_line"]["content"] = "x++;"
    tables["pc_sample_state"] |= {"issue_count": 2, "stall_count": 3}
    for name, text, count in [
        ("pc_sample_stall_reason", "WAITCNT", 3),
        ("instruction_sample", "VALU", 2),
    ]:
        tables[name] = {"pc_sample_state_uuid": 1, f"{name}_lookup_uuid": 1, "count": count}
        tables[f"{name}_lookup"] = {f"{name}_lookup_uuid": 1, "text": text}
    schema = "".join(f"CREATE TABLE compute_{n} ({', '.join(row)});" for n, row in tables.items())
    with foreign.database(tmp_path / "a.db", schema) as add:
        for name, row in tables.items():
            add(f"compute_{name}", **row)
    capture = read([tmp_path / "a.db"])
    line = instructions(capture).iloc[0]
    assert totals(capture) == {"k": (1, 7)}
    assert line[["file", "line", "count", "issued"]].tolist() == ["/a.hip", 2, 5, 2]
    assert line["stall_reasons"] == {"WAITCNT": 3}
    assert capture["sources"]["text"].tolist() == ["\nx++;\n"]


def test_a_release_takes_the_size_and_gpu_of_the_last_allocation_at_its_address():
    rows = [
        (4, None, 16, 0),  # released twice
        (1, 0, 16, 100),
        (2, None, 32, 50),  # the host's
        (3, None, 16, None),
        (5, 1, 16, 7),
        (6, None, 32, 0),
        (7, None, 16, 0),
        (8, None, 48, 0),  # never allocated
    ]
    events = memory_events(*map(list, zip(*rows, strict=True)))
    found = zip(*(events[name].tolist() for name in ("time_ns", "gpu", "bytes")), strict=True)
    assert list(found) == [(1, 0, 100), (3, 0, -100), (5, 1, 7), (7, 1, -7)]
