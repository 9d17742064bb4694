"""A profiler for AMD GPUs that lives in Jupyter. Start with `%load_ext rocnb`."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

# At the top of a clone Python finds this folder first. The built parts are in the installed one.
__path__ = pkgutil.extend_path(__path__, __name__)

from rocnb.api import (
    attach,
    compare,
    doctor,
    follow_children,
    inspect,
    launch,
    list_counters,
    list_metrics,
    measure_ceilings,
    open,
    profile,
    sweep,
)
from rocnb.devices.arming import arm
from rocnb.devices.markers import mark, pause, region, resume, start_region
from rocnb.devices.rocm.machine import has_amd_gpu
from rocnb.errors import (
    CompileError,
    DeviceError,
    FileError,
    OptionError,
    ProgramError,
    RegressionError,
    RocnbError,
)
from rocnb.job import last

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from rocnb import hip
    from rocnb.comparison import Comparison
    from rocnb.inspection import Inspection
    from rocnb.result import Profile
    from rocnb.tuning.sweep import Sweep

__all__ = [
    "Comparison",
    "CompileError",
    "DeviceError",
    "FileError",
    "Inspection",
    "OptionError",
    "Profile",
    "ProgramError",
    "RegressionError",
    "RocnbError",
    "Sweep",
    "arm",
    "attach",
    "compare",
    "doctor",
    "follow_children",
    "has_amd_gpu",
    "hip",
    "inspect",
    "last",
    "launch",
    "list_counters",
    "list_metrics",
    "mark",
    "measure_ceilings",
    "open",
    "pause",
    "profile",
    "region",
    "resume",
    "start_region",
    "sweep",
]


def __getattr__(name: str) -> Any:
    """What needs NumPy or pandas is imported on first use."""
    if name == "hip":
        return importlib.import_module("rocnb.hip")
    if name == "Profile":
        return importlib.import_module("rocnb.result").Profile
    if name == "Comparison":
        return importlib.import_module("rocnb.comparison").Comparison
    if name == "Inspection":
        return importlib.import_module("rocnb.inspection").Inspection
    if name == "Sweep":
        return importlib.import_module("rocnb.tuning.sweep").Sweep
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("rocnb")
    raise AttributeError(f"module 'rocnb' has no attribute {name!r}")


def load_ipython_extension(shell: "InteractiveShell") -> None:
    from rocnb.notebook.extension import load

    load(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    from rocnb.notebook.extension import unload

    unload(shell)
