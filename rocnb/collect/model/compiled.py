"""The operators, lines and source of each kernel that torch.compile generated."""

import functools
import gc
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from rocnb.capture import Capture
from rocnb.capture.frames import is_generated
from rocnb.pytorch.generated import NAME, definitions, node_lines

_COLUMNS = ["name", "library_file", "operators", "python_file", "python_line", "source"]


def generated_table(capture: Capture, *, in_process: bool) -> dict[str, Any]:
    """The raw table `generated`. Only the process that compiled a kernel knows its lines."""
    symbols = capture["symbols"]
    names = [name for name in symbols["name"].cat.categories if NAME.fullmatch(name)]
    if not names:
        return {}
    launched = capture["dispatches"][["symbol_id", "library_file"]].drop_duplicates()
    launched = launched.merge(symbols.loc[symbols["name"].isin(names), ["symbol_id", "name"]])
    graphs = _compiled_graphs() if in_process else {}
    defined = functools.cache(lambda key, file: definitions(_code(graphs.get(key), file)))
    lines = functools.cache(
        lambda key: node_lines(getattr(graphs.get(key), "inductor_post_grad_graph_str", None) or "")
    )
    rows = []
    for name, file in launched[["name", "library_file"]].drop_duplicates().itertuples(index=False):
        called = pd.notna(file) and is_generated(file)
        # A replayed kernel was not seen being called, and is known only if its name is unique.
        keys = [Path(file).stem] if called else [k for k in graphs if name in defined(k, None)]
        own = defined(keys[0], file if called else None).get(name) if len(keys) == 1 else None
        if own:
            places: list[Any] = sorted(
                {lines(keys[0])[node] for node in own.nodes if node in lines(keys[0])}
            )
            rows += [
                (name, file, own.operators, *place, own.source) for place in places or [(None,) * 2]
            ]
    return {name: [row[place] for row in rows] for place, name in enumerate(_COLUMNS)}


def _compiled_graphs() -> dict[str, Any]:
    """By the name of the file that holds their code. PyTorch keeps no list of them."""
    kind = getattr(sys.modules.get("torch._inductor.output_code"), "CompiledFxGraph", None)
    found = [one for one in gc.get_referrers(kind) if type(one) is kind] if kind else []
    return {one.cache_key: one for one in found if hasattr(one, "cache_key")}


def _code(graph: Any, file: str | None) -> str:
    try:
        return getattr(graph, "source_code", "") or (Path(file).read_text("utf-8") if file else "")
    except (OSError, ValueError):  # the cache has been cleared
        return ""
