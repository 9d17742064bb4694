"""Advice, with its evidence and its line."""

from collections.abc import Iterator

import pandas as pd

from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table, ViewSettings
from rocnb.views.sections.evidence import evidence_sections
from rocnb.views.wording.findings import findings

_COLUMNS = (
    Column("gain_ns", "Gain at most", formats.duration),
    Column("message", "Finding", style="prose", detail="evidence"),
    Column("advice", "What to try", style="prose"),
)


def finding_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    return sections_of(findings(capture))


def sections_of(frame: pd.DataFrame) -> Iterator[Section]:
    frame = frame.assign(jumps=evidence_sections(frame))
    tables = [
        Table(part, _COLUMNS, rows=5, limit=50, caption=caption, jumps="jumps")
        for caption, part in (
            ("", frame[~frame["one_off"]]),
            ("One-off costs", frame[frame["one_off"]]),
        )
        if len(part)
    ]
    if tables:
        yield Section("findings", "Findings", tables=tables)
