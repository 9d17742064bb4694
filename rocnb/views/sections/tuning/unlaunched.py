"""The page of kernels that are compiled, and have not run."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.sampling.listing import listing
from rocnb.analysis.sampling.pressure import live_registers
from rocnb.analysis.source import locations, source_lines
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.names import kernel_names
from rocnb.views.model.parts import Column, Section, Table
from rocnb.views.page import Page
from rocnb.views.sections.sampling.listings import listings, whole_listings
from rocnb.views.sections.tuning.columns import RESOURCES
from rocnb.views.sections.tuning.compiler import LIVE_HELP


def unlaunched_page(capture: Capture, table: pd.DataFrame, assumed: int | None) -> Page:
    """`assumed` is the workgroup size that stood in where nothing stated one."""
    names = kernel_names(capture)
    steps = [_next_step(row) for row in table.to_dict("records")]
    frame = table.assign(step=pd.Series(steps, dtype=object))
    sgprs = Column("sgprs", "SGPRs", formats.count, help="Scalar registers for each wave")
    counts = [*RESOURCES[:2], sgprs, *RESOURCES[2:-1]]
    columns = [
        Column("kernel", "Kernel"),
        *(column for column in counts if frame[column.key].notna().any()),
        Column("workgroup_size", "Threads", formats.count, help="In each workgroup"),
        RESOURCES[-1],
        Column("step", "Next step", style="prose", missing=""),
    ]
    notes = [
        f"Without `__launch_bounds__`, occupancy is for workgroups of {assumed} threads. "
        "`rocnb.inspect(module, threads=…, lds_bytes=…)` gives it for another launch."
    ] * bool(assumed)
    kernels = Section("kernels", "Kernels", notes, [Table(frame, columns, rows=20)])
    return Page(
        [_headline(frame, names.labels(frame), str(capture.metadata.device))],
        [kernels, *_source(capture)] if len(frame) else [],
        facts=["From the compiled code alone: nothing ran"],
        notes=capture.metadata.notes,
        kernel_names=names,
    )


def _headline(frame: pd.DataFrame, labels: list[str], target: str) -> str:
    spilling = [f"`{name}`" for name, n in zip(labels, frame["spills"].fillna(0), strict=True) if n]
    if len(frame) != 1:
        spills = f" Registers spill in {', '.join(spilling[:3])}{', …' * (len(spilling) > 3)}."
        return f"{formats.plural(len(frame), 'kernel')} for {target}.{spills * bool(spilling)}"
    row = frame.iloc[0]
    if pd.isna(row["occupancy"]):
        return f"`{labels[0]}` for {target}, whose occupancy rocnb does not know."
    spills = f" It spills {formats.plural(row['spills'], 'register')}." if spilling else ""
    waves = f"{row['occupancy']} of {row['most_occupancy']} waves on each SIMD"
    return f"`{labels[0]}` fits {waves} of {target}.{spills} {row['step'] or ''}".strip()


def _next_step(row: dict[Any, Any]) -> str | None:
    if pd.isna(row["occupancy"]):
        return None
    if not row["occupancy"]:
        return f"It cannot launch with more than {formats.size(row['next_lds_bytes'])} of LDS."
    if pd.isna(row["next_occupancy"]):
        full = row["occupancy_limit"] == "none"
        return "" if full else "Only another workgroup size would fit more."
    both = " and AGPRs together" if pd.notna(row["agprs"]) and row["agprs"] else ""
    cuts = (("vgprs", f"VGPRs{both}"), ("sgprs", "SGPRs"), ("lds_bytes", "bytes of LDS"))
    needs = [f"{row[f'next_{k}']:,} {noun}" for k, noun in cuts if pd.notna(row[f"next_{k}"])]
    return f"{row['next_occupancy']} waves need at most {' and '.join(needs)}."


def _source(capture: Capture) -> Iterator[Section]:
    if capture["listing"].empty:
        return
    code, texts = listing(capture), source_lines(capture)
    code = code.assign(live=code["row"].map(live_registers(capture, code["row"])))
    keys = ["kernel", "variant", "file", "line"]
    lines = code.groupby(keys, observed=True, as_index=False).agg(
        instructions=("row", "size"), live=("live", "max")
    )
    places = zip(lines["file"], lines["line"], strict=True)
    source = ["".join(texts.get(file, [])[line - 1 : line]).strip() for file, line in places]
    lines = lines.assign(location=locations(capture, lines), source=source)
    columns = [
        Column("location", "Line"),
        Column("instructions", "Instructions", formats.count, bar=True),
        Column("live", "Live registers", formats.count, help=LIVE_HELP),
        Column("source", "Source", style="code"),
    ]
    # The front end lists the instructions beside these lines itself.
    yield Section(
        "source",
        "Source",
        tables=[Table(lines, columns, rows=40, limit=0, follows_kernel=True)] if len(lines) else [],
        live=lambda detail: listings(capture, detail),
        pieces=lambda: whole_listings(capture),
    )
