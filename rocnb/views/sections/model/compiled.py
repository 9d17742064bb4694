"""What torch.compile made each of its kernels from."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.host.idle import python_locations
from rocnb.analysis.model.compiled import generated_kernels
from rocnb.analysis.source import source_texts
from rocnb.capture import Capture
from rocnb.pytorch.generated import NAME
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table, ViewSettings

_MOST_KERNELS, _MOST_LINES = 12, 150


def compiled_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    names = capture["symbols"]["name"].cat.categories
    if not any(map(NAME.fullmatch, names)) or (frame := generated_kernels(capture)).empty:
        return
    fused = [
        Column("kernel", "Kernel"),
        Column("kernel_ns", "Total", formats.duration, bar=True),
        Column("operators", "Fuses", style="prose", missing=""),
    ]
    tables = [Table(frame.assign(operators=frame["operators"].str.replace("aten::", "")), fused)]
    top = frame.head(_MOST_KERNELS)
    places = capture["generated"].rename(columns={"name": "kernel"}).dropna(subset="python_line")
    places = places[["kernel", "python_file", "python_line"]].astype({"kernel": "string"})
    places = top[["kernel"]].drop_duplicates().merge(places.drop_duplicates())
    if len(places):
        text = source_texts(capture, places["python_file"], places["python_line"])
        places = places.assign(
            location=python_locations(capture, places), source=pd.Series(text).str.strip()
        )
        columns = [Column("location", "Line"), Column("source", "Source", style="code", missing="")]
        tables.append(Table(places, columns, caption="The lines behind", follows_kernel=True))
    code = top[["kernel"]].assign(code=top["source"].str.split("\n").str[:_MOST_LINES])
    if len(code := code.dropna().explode("code")):
        columns = [Column("code", "Source", style="code")]
        tables.append(Table(code, columns, 25, len(code), "Generated for", follows_kernel=True))
    notes = []
    if frame["source"].isna().all():
        notes = ["Operators are read from kernels' names. A live profile has lines and source too."]
    yield Section("compiled", "Compiled kernels", notes, tables)
