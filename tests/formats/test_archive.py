"""The saved file."""

import dataclasses
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.captures.recorded import SAVED, arbitrary, small_run

from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.sampling.blame import blame
from rocnb.capture import SCHEMA, Settings
from rocnb.capture.columns import cells
from rocnb.errors import FileError
from rocnb.formats import archive, read


def assert_same(found, expected):
    assert found.metadata == expected.metadata
    for name in SCHEMA:
        pd.testing.assert_frame_equal(
            found[name], expected[name], check_exact=True, check_categorical=False, obj=name
        )


@pytest.mark.parametrize("seed", range(15))
def test_saving_and_opening_gives_equal_tables(tmp_path, seed):
    capture = arbitrary(seed)
    archive.save(capture, tmp_path / "run.rocnb")
    assert_same(read([tmp_path / "run.rocnb"]), capture)
    assert archive.to_bytes(capture) == (tmp_path / "run.rocnb").read_bytes()


def test_bytes_come_back_as_the_capture():
    assert_same(archive.from_bytes(archive.to_bytes(small_run())), small_run())


@pytest.mark.parametrize("version", range(1, archive.VERSION + 1))
def test_every_format_version_still_opens(version):
    path = SAVED / f"version-{version}.rocnb"
    capture = read([path])
    with zipfile.ZipFile(path) as file:
        manifest = json.loads(file.read("manifest.json"))
        for name in manifest["tables"]:
            stored = pq.read_table(pa.BufferReader(file.read(f"tables/{name}.parquet")))
            for column, values in stored.to_pydict().items():
                if (version, name, column) == (1, "sources", "label"):
                    assert [f"Cell [{cell}]" for cell in capture[name]["cell"]] == values
                else:
                    assert cells(capture[name][column]) == values, (name, column)
    metadata = json.loads(json.dumps(dataclasses.asdict(capture.metadata)))
    assert metadata["settings"].items() >= manifest["metadata"].pop("settings").items()
    assert metadata.items() >= manifest["metadata"].items()
    assert kernels(capture).loc[0, ["kernel", "total_ns"]].tolist() == ["=scale(1)", 1027]
    sampled = capture.replace(traced={})  # its made-up row would make this a thread trace
    assert blame(sampled).loc[0, ["cause_location", "count"]].tolist() == ["Cell [3], line 1", 7]


def test_a_simulated_file_says_so():
    assert b"SIMULATED" in archive.to_bytes(small_run())
    assert b"SIMULATED" not in archive.to_bytes(small_run().with_metadata(simulated=False))


def handmade(path, version, metadata=None, **tables):
    metadata = {"origin": "cell", "season": "spring", **(metadata or {})}
    manifest = {"format": "rocnb", "version": version, "tables": list(tables)}
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("manifest.json", json.dumps(manifest | {"metadata": metadata}))
        for name, columns in tables.items():
            with file.open(f"tables/{name}.parquet", "w") as member:
                pq.write_table(pa.table(columns), member)
    return path


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (
            {"--domains": "kernel_dispatch,marker_api"},
            {"domains": ("kernel_dispatch", "marker_api")},
        ),
        ({"--regions": "a,b", "--kernel": "gemm"}, {"regions": ("a", "b"), "kernel": ("gemm",)}),
        ({"--dispatch": "1:1,3:9"}, {"dispatch": ((1, 1), (3, 9))}),
        ({"--gpu-id": "0,2", "--sample-clock": "cpu"}, {"gpu_id": (0, 2), "sample_clock": "cpu"}),
        ({"--threads": "on", "--cluster": "dask"}, {"threads": True, "cluster": True}),
        (
            {"--regions": "$ROCPROFSYS_SELECTED_REGIONS"},
            {"from_environment": (("regions", "ROCPROFSYS_SELECTED_REGIONS"),)},
        ),
    ],
)
def test_the_flags_of_version_1_become_typed_settings(tmp_path, flags, expected):
    capture = read([handmade(tmp_path / "a.rocnb", 1, {"settings": flags})])
    assert capture.metadata.settings == Settings(**expected)
    assert_same(archive.from_bytes(archive.to_bytes(capture)), capture)


def test_the_labels_of_version_1_become_cell_numbers(tmp_path):
    sources = {"file": ["1.py", "a.hip", "b.hip"], "label": ["Cell [12]", "a.hip", None]}
    capture = read([handmade(tmp_path / "a.rocnb", 1, sources=sources)])
    assert cells(capture["sources"]["cell"]) == [12, None, None]
    assert not capture.metadata.notes


def test_a_newer_file_says_to_upgrade(tmp_path):
    with pytest.raises(FileError, match=r"new\.rocnb: a newer rocnb .* --upgrade rocnb"):
        read([handmade(tmp_path / "new.rocnb", archive.VERSION + 1)])


def test_tables_columns_and_metadata_may_come_and_go(tmp_path):
    processes = {"process": [5], "mood": ["fine"]}
    capture = read([handmade(tmp_path / "a.rocnb", 1, processes=processes, weather={"a": [1]})])
    assert capture["processes"]["process"].tolist() == [5]
    assert capture["processes"]["rank"].isna().all()
    assert list(capture["dispatches"]) == list(SCHEMA["dispatches"])
    assert capture.metadata.notes[0].startswith("A newer rocnb also saved weather, processes.mood.")


def test_a_damaged_table_is_noticed(tmp_path):
    data = bytearray(archive.to_bytes(small_run()))
    data[data.index(b"PAR1") + 40] ^= 1
    with pytest.raises(FileError, match="damaged"):
        archive.from_bytes(bytes(data))


def test_text_that_was_filtered_out_is_not_saved():
    capture = small_run()
    kept = capture.replace(markers=capture["markers"].query("name == 'step'"))
    assert list(archive.from_bytes(archive.to_bytes(kept))["markers"]["name"].cat.categories) == [
        "step"
    ]
