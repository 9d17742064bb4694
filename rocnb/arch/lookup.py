"""Finds the `Arch` of a target's name, of each GPU in a capture, and of each listed instruction."""

import functools
import importlib
import pkgutil
from dataclasses import replace

import numpy as np
import pandas as pd

from rocnb.arch import nvidia, rdna, targets
from rocnb.arch.amd import AMD
from rocnb.arch.cdna.family import CDNA
from rocnb.arch.model import Arch
from rocnb.capture import Capture
from rocnb.capture.columns import cells
from rocnb.capture.rows import rows_by

_VENDORS = {arch.vendor: arch for arch in (AMD, nvidia.NVIDIA)}
_UNCLEAR = Arch(missing="Blame is missing for code that could have run on GPUs of several kinds.")


@functools.cache
def known_archs() -> dict[str, Arch]:
    """Every architecture that has a file in arch/targets, by name."""
    files = pkgutil.iter_modules(targets.__path__, f"{targets.__name__}.")
    modules = (importlib.import_module(file.name) for file in files)
    return {arch.name: arch for module in modules for arch in module.ARCHS}


def arch_named(target: object, vendor: str | None = None) -> Arch:
    """The `Arch` of a target such as "gfx942:xnack-". Without a target, only `vendor` is known."""
    if not isinstance(target, str) or not target:
        return _VENDORS.get(vendor, Arch())
    name = target.partition(":")[0]
    if name in known_archs():
        return known_archs()[name]
    if rdna.NAME.fullmatch(name):
        return rdna.family_named(name)
    if numbered := nvidia.NAME.fullmatch(name):
        return nvidia.arch_of(name, int(numbered[1]))
    missing = f"Blame and occupancy are missing for {name}, which rocnb does not know."
    return replace(AMD if name.startswith("gfx") else Arch(), name=name, missing=missing)


def gpu_archs(capture: Capture) -> list[Arch]:
    """One for each row of the raw table `gpus`."""
    return [
        arch_named(target, capture.metadata.vendor)
        for target in cells(capture.arrays["gpus"]["arch"])
    ]


def gpus_with_archs(capture: Capture) -> pd.DataFrame:
    """The `process`, `gpu` and `arch` of each GPU."""
    return capture["gpus"][["process", "gpu"]].assign(arch=np.array(gpu_archs(capture), object))


def capture_archs(capture: Capture) -> list[Arch]:
    """The distinct ones in a capture. One that lists no GPU has its vendor's."""
    return list(dict.fromkeys(gpu_archs(capture))) or [arch_named(None, capture.metadata.vendor)]


def vendors(capture: Capture) -> set[str]:
    return {arch.vendor for arch in capture_archs(capture) if arch.vendor}


def listing_archs(capture: Capture) -> list[Arch]:
    """One for each row of the raw table `listing`: that of the GPU on which its code ran."""
    listing, every = capture.arrays["listing"], gpu_archs(capture)
    gpus_of, found = rows_by(capture.arrays["gpus"]["process"]), np.empty(len(listing), object)
    for process, rows in rows_by(listing["process"]).items():
        own = {every[gpu] for gpu in gpus_of.get(process, ())}
        if len(own) > 1:
            gpus = gpus_with_archs(capture).take(gpus_of[process])
            found[rows] = _by_launches(capture, capture["listing"].take(rows), gpus)
        elif (arch := next(iter(own), arch_named(None, capture.metadata.vendor))) in (AMD, Arch()):
            found[rows] = _family_of(listing["instruction"][rows])
        else:
            found[rows] = arch
    return list(found)


def _by_launches(capture: Capture, code: pd.DataFrame, gpus: pd.DataFrame) -> list[Arch]:
    """For a process with unlike GPUs. A code object is built for one architecture."""
    launched = [
        capture[name][["process", "symbol_id", "gpu"]] for name in ("dispatches", "overflow")
    ]
    ran = pd.concat(launched).drop_duplicates().merge(gpus)
    ran = ran.merge(capture["symbols"][["process", "symbol_id", "code_object_id"]])
    found = pd.Series(None, code.index, object)
    for key in ("symbol_id", "code_object_id"):
        pairs = ran[[key, "arch"]].dropna().drop_duplicates().drop_duplicates(key, keep=False)
        found = found.where(found.notna(), code[key].map(pairs.set_index(key)["arch"]))
    return found.where(found.notna(), _UNCLEAR).tolist()


def _family_of(instructions: "pd.Categorical[str]") -> Arch:
    """Some files name no target. Their instructions still show the family."""
    texts = instructions.dropna().unique().tolist()
    if family := rdna.family_of(texts):
        return family
    return CDNA if any(text.startswith(("s_", "v_")) for text in texts) else Arch()


def runtime_names(capture: Capture) -> dict[str, str]:
    """For advice: how the runtime's functions begin, and the one that gives pinned memory."""
    if vendors(capture) == {"nvidia"}:
        return {"api": "cuda", "pinned": "cudaMallocHost"}
    return {"api": "hip", "pinned": "hipHostMalloc"}
