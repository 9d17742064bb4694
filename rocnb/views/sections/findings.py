"""Advice, with its evidence and its line."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.findings.finding import LIMITS
from rocnb.analysis.findings.ranking import may_be_notable, ranked
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table, ViewSettings
from rocnb.views.sections.evidence import evidence_sections
from rocnb.views.wording.findings import findings

_SHOWN = 3
_ESTIMATE = Column(
    "estimate_ns",
    "Saves about",
    formats.duration,
    help="The elapsed time, with no profiler, that the fix is expected to save",
)
_BOUND = Column("gain_ns", "Gain at most", formats.duration)
_TEXTS = (
    Column("message", "Finding", style="prose", detail="evidence"),
    Column("advice", "What to try", style="prose"),
)


def finding_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    return iter(_sections(capture))


@cached
def _sections(capture: Capture) -> list[Section]:
    """What is known to be small is only counted."""
    shown = [may_be_notable(capture, one) or one.kind in LIMITS for one in ranked(capture)]
    smaller = formats.plural(shown.count(False), "finding is", "findings are")
    notes = [f"{smaller} worth under 5% of the time: see p.findings."] * (not all(shown))
    offsets = pd.array([one.facts.get("offset") for one in ranked(capture)], "Int64")
    return list(
        sections_of(findings(capture).assign(offset=offsets).take(np.flatnonzero(shown)), notes)
    )


def sections_of(frame: pd.DataFrame, notes: Sequence[str] = ()) -> Iterator[Section]:
    frame = frame.assign(jumps=evidence_sections(frame))
    faults, once = (frame.take(np.flatnonzero(frame["one_off"].values == own)) for own in (0, 1))
    columns = [one for one in (_ESTIMATE, _BOUND) if frame[one.key].count()]
    room = _SHOWN - bool(len(once))
    tables = [
        Table(part, (*columns, *_TEXTS), rows=rows, limit=50, caption=caption, jumps="jumps")
        for caption, part, rows in (
            ("", faults, room),
            ("One-off costs", once, _SHOWN - min(len(faults), room)),
        )
        if len(part)
    ]
    if tables:
        yield Section("findings", "Findings", notes=list(notes), tables=tables)
