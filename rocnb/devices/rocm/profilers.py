"""The other profilers that may share this process and its rocprofiler-sdk."""

import sys
from collections.abc import Iterable
from pathlib import Path

from rocnb import _native

# By the start of a library's file name.
_NAMES = {
    "libtorch_cpu": "torch.profiler",
    "xla_rocm_plugin": "jax.profiler",
    "libproton": "Proton",
    "librocprofiler-sdk-tool": "rocprofv3",
    "librocprof-sys": "rocprof-sys",
}
# These export no entry point. They start the SDK themselves as they load.
_UNLISTED = ("xla_rocm_plugin", "libproton")
_ANY_TIME_SDK = (1, 3, 2)


def loaded_profilers() -> list[str]:
    return _names([*_native.rocm_other_tools(), *_unlisted()])


class LateProfilers:
    """Tells the user of a profiler that the SDK turned away, because it had started without it.

    It looks at each import, since that is how a profiler arrives, and finds no module itself.
    """

    def __init__(self) -> None:
        self._libraries_loaded = 0
        self._told: set[str] = set()

    def watch(self) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, *_: object, **__: object) -> None:
        self.check()

    def check(self) -> None:
        if (count := _native.libraries_loaded_so_far()) == self._libraries_loaded:
            return
        self._libraries_loaded = count
        refused = _native.rocm_admit_late_tools()
        state = _native.rocm_state()
        if state.joined and state.started_sdk and tuple(_native.rocm_load_sdk()[1]) < _ANY_TIME_SDK:
            refused += _unlisted()
        for name in _names(refused):
            if name not in self._told:
                self._told.add(name)
                print(
                    f"rocnb: {name} will see no GPU work in this process: it was loaded after the "
                    "first GPU call, and this rocprofiler-sdk admits no profiler that late. To use "
                    "it, restart and import it before the GPU is used. rocnb is not affected.",
                    file=sys.stderr,
                )


def _unlisted() -> list[str]:
    return [path for prefix in _UNLISTED for path in _native.loaded_libraries(prefix)]


def _names(paths: Iterable[str]) -> list[str]:
    files = (Path(path).name or "the program itself" for path in paths)
    named = (next((v for k, v in _NAMES.items() if file.startswith(k)), file) for file in files)
    return list(dict.fromkeys(named))
