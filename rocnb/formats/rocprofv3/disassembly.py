"""The whole ISA, which rocprof-compute writes beside its samples as `<pid>_code_obj_info.json`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import Raw, Struct

from rocnb.formats.common import files
from rocnb.formats.common.columns import integers, texts
from rocnb.formats.rocprofv3.records import CodeObject, Symbol

SUFFIX = "_code_obj_info.json"


class _Instruction(Struct, gc=False):
    virtual_address: int  # `code_obj_offset` is a place in the ELF file, not a sample's offset
    name: str | None = None
    comment: str | None = None


class _Function(Struct):
    instructions: Raw  # most functions never ran
    name: str = ""
    virtual_address: int | None = None


class _Listed(Struct):
    id: int
    symbols: list[_Function] = []


class _Disassembly(Struct):
    code_objects: list[_Listed]


def read_disassembly(
    results: Path, pid: int | None, symbols: Sequence[Symbol], objects: Mapping[Any, CodeObject]
) -> pd.DataFrame:
    """Every instruction of `symbols`, or no rows where there is no such file."""
    names = [f"{prefix}{SUFFIX}" for prefix in (pid, results.name.split("_")[0])]
    candidates = [results.with_name(name + suffix) for name in names for suffix in ("", ".gz")]
    path = next((path for path in candidates if path.is_file()), None)
    instructions: list[_Instruction] = []
    owners: list[tuple[int, int, int]] = []
    by_name = {(s.code_object_id, s.kernel_name.removesuffix(".kd")): s for s in symbols}
    by_address = {(s.code_object_id, s.kernel_address.handle or -1): s for s in symbols}
    with files.reading(path or results):
        for listed in files.decode_json(path, _Disassembly).code_objects if path else []:
            base = objects.get(listed.id, CodeObject()).load_base
            for function in listed.symbols:
                symbol = by_address.get((listed.id, function.virtual_address or 0))
                symbol = symbol or by_name.get((listed.id, function.name or "?"))
                if symbol and base is not None:
                    own = msgspec.json.decode(function.instructions, type=list[_Instruction])
                    instructions += own
                    owners += [(symbol.kernel_id, listed.id, base)] * len(own)
    symbol_ids, object_ids, bases = np.array(owners, dtype=np.int64).reshape(-1, 3).T
    return pd.DataFrame(
        {
            "symbol_id": pd.array(symbol_ids, dtype="Int64"),
            "code_object_id": object_ids,
            "offset": integers(instructions, "virtual_address") - bases,
            "instruction": texts(instructions, "name"),
            "comment": texts(instructions, "comment"),
        }
    )
