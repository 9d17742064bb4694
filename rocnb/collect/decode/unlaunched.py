"""Compiled kernels as a capture that has their code and resources, and no launches."""

import hashlib
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from rocnb.arch import isa
from rocnb.arch.isa.hsaco.resources import resources
from rocnb.arch.lookup import arch_named
from rocnb.capture import Capture, Metadata
from rocnb.capture.names import kernel_name
from rocnb.collect.decode.edits import ran_here
from rocnb.collect.decode.listing import Listings, SampledFunction
from rocnb.collect.triton.compiled import with_compiled, with_ir
from rocnb.errors import OptionError
from rocnb.progress import Progress


class Compiled(NamedTuple):
    image: bytes
    only: str | None = None  # the mangled name of the one kernel that is wanted
    triton: Any = None  # its CompiledKernel


def unlaunched(
    compiled: Sequence[Compiled], progress: Progress
) -> tuple[Capture, dict[int, int | None]]:
    """Also returns, by symbol, the workgroup size that its code states."""
    process, functions, triton = os.getpid(), [], {}
    rows: list[dict[str, Any]] = []
    threads: dict[int, int | None] = {}
    images = [isa.read_image(one.image) for one in compiled]
    for load, (one, image) in enumerate(zip(compiled, images, strict=True)):
        code_hash, known = hashlib.sha256(one.image).hexdigest(), resources(image)
        for function in image.functions:
            if function.name not in known or one.only not in (None, function.name):
                continue
            symbol, own = len(rows), known[function.name]
            threads[symbol] = own.pop("threads")
            if one.triton:
                triton[symbol], about = one.triton, one.triton.metadata
                threads[symbol] = about.num_warps * about.target.warp_size
                own["lds_bytes"] = (own["lds_bytes"] or 0) + about.shared
            place = {"symbol_id": symbol, "code_object_id": load, "offset": function.start}
            names = {"name": kernel_name(function.name), "entry": image.entry(function)}
            rows.append({"process": process, "code_hash": code_hash, **place, **names, **own})
            owners = {(process, load): symbol}
            functions.append(SampledFunction(code_hash, image.excerpt(function), owners=owners))
    targets = list(dict.fromkeys(image.target.partition(":")[0] for image in images))
    if len(targets) > 1:
        raise OptionError(f"These kernels are for {' and '.join(targets)}.", "Give one target's.")
    capture = Capture.build(
        Metadata("compiled", device=targets[0], vendor=arch_named(targets[0]).vendor),
        processes={"process": [process]},
        gpus={"process": [process], "gpu": 0, "arch": targets[0]},
        symbols=pd.DataFrame(rows, dtype=object),
    )
    if triton:
        capture = with_ir(with_compiled(capture, triton), triton)
    return Listings(capture, functions, ran_here()).added(capture, functions, progress), threads
