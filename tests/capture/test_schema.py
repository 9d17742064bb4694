"""What the schema says of a column decides what merging and filtering do with it."""

from support.captures.recorded import small_run, with_every_table

from rocnb.capture import SCHEMA, merge
from rocnb.capture.filter import filter_launches
from rocnb.capture.schema import RAW_TABLES, Role, columns_meaning, tables_of


def test_every_key_leads_to_a_column_of_its_table():
    for table in RAW_TABLES.values():
        for name, column in table.columns.items():
            if column.meaning not in (None, "time", "file", "frames"):
                assert {"process", name} <= SCHEMA[column.meaning].keys() & table.columns.keys()


def test_no_time_or_file_is_left_undeclared():
    meanings = {"start_ns": "time", "end_ns": "time", "file": "file", "python_file": "file"}
    for name, columns in SCHEMA.items():
        for column in meanings.keys() & columns.keys():
            assert (name, column) in columns_meaning(meanings[column])


def test_a_filter_by_gpu_reaches_every_table_that_leads_to_one():
    capture = with_every_table(small_run())
    kept = filter_launches(capture, gpus=[99])
    left_alone = tables_of(Role.LOOKUP, Role.SUMMARY)
    for name, _ in (*columns_meaning("gpus"), *columns_meaning("dispatches")):
        assert len(kept[name]) == (len(capture[name]) if name in left_alone else 0), name


def test_a_renamed_source_file_is_renamed_in_every_table():
    first = with_every_table(small_run()).map_columns("file", lambda *_: "a.py")
    second = first.replace(sources=first["sources"].assign(text="edited"))
    merged = merge([first, second])
    for name, column in columns_meaning("file"):
        assert set(merged[name][column]) == {"a.py", "version 2 of a.py"}, name
