"""The counters that a GPU has, from the files in which rocprofiler-sdk defines them.

The SDK itself lists them only once it has started, which a process that launches others never does.
"""

import functools
import re
from pathlib import Path
from typing import Any

from rocnb.devices.device import KnownCounter
from rocnb.errors import DeviceError

COUNTER_DEFINITIONS = Path(__file__).with_name("counters.yaml")
_SIMULATED = Path(__file__).parents[2] / "sim_counters.txt"


def simulated_counters() -> dict[str, KnownCounter]:
    names = _SIMULATED.read_text(encoding="utf-8").split()
    return {
        name: KnownCounter(name.partition("_")[0], "Its value is made up.", (name,))
        for name in names
    }


@functools.cache
def defined_counters(folder: Path, arch: str) -> dict[str, KnownCounter]:
    own = {
        counter["name"]: {"description": counter.get("description") or "", **definition}
        for path in sorted(folder.glob("*.yaml"))
        for counter in _counters_in(path)
        for definition in counter.get("definitions") or ()
        if arch in definition.get("architectures", ())
    }
    if not own:
        raise DeviceError(
            f"This ROCm defines no counters for {arch}, in {folder}.", "A newer release may."
        )

    def sources(name: str, above: frozenset[str] = frozenset()) -> set[str]:
        if "expression" not in own[name]:
            return {name}
        words = set(re.findall(r"\w+", str(own[name]["expression"]))) & own.keys() - above
        return {raw for word in words for raw in sources(word, above | {name})}

    known = {
        name: KnownCounter(
            entry.get("block"), " ".join(entry["description"].split()), (*sources(name),)
        )
        for name, entry in own.items()
    }
    return known | {
        counter["name"]: KnownCounter(None, counter["description"], (counter["name"],))
        for counter in _counters_in(COUNTER_DEFINITIONS)
        if arch in counter["definitions"][0]["architectures"]
    }


def _counters_in(path: Path) -> list[dict[str, Any]]:
    import yaml

    try:
        document = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return list((document.get("rocprofiler-sdk") or {}).get("counters") or ())
    except (OSError, yaml.YAMLError, AttributeError) as error:
        raise DeviceError(
            f"The counter definitions in {path} cannot be read: {error}.", "Reinstall that ROCm."
        ) from None
