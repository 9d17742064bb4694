"""The variables that put the collector into another process."""

import re
from collections.abc import Mapping

from rocnb.collect.runners.settings import encoded
from rocnb.devices.device import Device, Settings
from rocnb.devices.rocm.stack import NATIVE_FOLDER
from rocnb.errors import DeviceError

LAUNCH_LIBRARY = NATIVE_FOLDER / "librocnb_launch.so"
_LIBRARIES = (str(NATIVE_FOLDER / "librocnb_collector.so"), str(LAUNCH_LIBRARY))


def collector_variables(
    device: Device, settings: Settings, environment: Mapping[str, str]
) -> dict[str, str]:
    """What to add to `environment`."""
    if any(character in "".join(_LIBRARIES) for character in " :"):
        raise DeviceError(
            f"LD_PRELOAD cannot name {NATIVE_FOLDER}, which has a space or a colon in it.",
            "Install rocnb in another folder to profile programs.",
        )
    theirs = without_collector(environment.get("LD_PRELOAD", ""))
    return {
        # The user's own come first, as sanitizers require.
        "LD_PRELOAD": ":".join(filter(None, [theirs, *_LIBRARIES])),
        "ROCNB_LAUNCH": encoded(settings | {"launched": ["1"]}),
        "ROCNB_DEVICE": device.kind,
    }


def without_collector(preload: str) -> str:
    return ":".join(one for one in re.split("[ :]", preload) if one and one not in _LIBRARIES)
