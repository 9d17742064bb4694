"""Compares a profile with the log of what the device really did."""

from collections import Counter

import pandas as pd


def assert_matches_log(p, truth):
    logged = {line["id"]: line for line in truth if line["type"] == "dispatch"}
    fields = ["gpu", "kernel", "start_ns", "end_ns"]
    key_of = {id_: tuple(line[name] for name in fields) for id_, line in logged.items()}
    ours = {row[0]: tuple(row[1:]) for row in p.dispatches[["dispatch_id", *fields]].to_numpy()}
    assert sorted(ours.values()) == sorted(key_of.values())

    expected = Counter(
        (key_of[line["dispatch"]], line["offset"], line.get("outcome"))
        for line in truth
        if line["type"] == "sample"
    )
    samples = p.capture["samples"].merge(p.capture["listing"][["instruction_id", "offset"]])
    found = Counter()
    for dispatch, offset, issued, reason, count in samples[
        ["dispatch_id", "offset", "issued", "reason", "count"]
    ].itertuples(index=False):
        outcome = None if issued is pd.NA else "issued" if issued else reason.lower()
        found[ours.get(dispatch), offset, outcome] += count
    if p.capture.metadata.sampling_method == "host_trap":
        expected = Counter((*key[:2], None) for key in expected.elements())
    assert found.total() == expected.total()
    assert found == expected
    assert p.instructions["count"].sum() == p.completeness.samples == expected.total()
    return expected.total()
