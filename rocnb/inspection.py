"""`Inspection`: what the compiler made of some kernels, before any launch."""

import functools
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from rocnb.analysis.sampling.listing import listing
from rocnb.analysis.sampling.pressure import live_registers
from rocnb.analysis.tuning.headroom import compiled_kernels
from rocnb.capture.compat import user_copy
from rocnb.collect.decode.unlaunched import Compiled, unlaunched
from rocnb.collect.triton import offline
from rocnb.displayed import Displayed
from rocnb.errors import OptionError
from rocnb.progress import working

if TYPE_CHECKING:
    from rocnb.views.page import Page

_USUAL_THREADS = 256


class Inspection(Displayed):
    """What `rocnb.inspect` returns. docs/tuning.md describes its tables.

    Example:
        >>> rocnb.inspect(module).kernels
    """

    def __init__(
        self, compiled: Sequence[Compiled], threads: int | None = None, lds_bytes: int = 0
    ) -> None:
        for name, value, least, most in (
            ("threads", threads, 1, 1024),
            ("lds_bytes", lds_bytes, 0, 1 << 30),
        ):
            if value is not None and not (
                isinstance(value, numbers.Integral) and least <= int(value) <= most
            ):
                raise OptionError(
                    f"{name}={value!r} is not possible.", f"Give {least} to {most:,}."
                )
        with working("Reading the kernels") as progress:
            capture, stated = unlaunched(compiled, progress)
        symbols = capture["symbols"]
        more = symbols["lds_bytes"] + (lds_bytes or 0)
        self._capture = capture.replace(symbols=symbols.assign(lds_bytes=more))
        self._assumed = _USUAL_THREADS if not threads and None in stated.values() else None
        sizes = {symbol: threads or own or _USUAL_THREADS for symbol, own in stated.items()}
        self._kernels = compiled_kernels(self._capture, sizes)

    @property
    def kernels(self) -> pd.DataFrame:
        """One row for each kernel: its resources, its occupancy, and what the next step needs."""
        return user_copy(self._kernels)

    @property
    def instructions(self) -> pd.DataFrame:
        """One row for each instruction, with its source line and the registers live at it."""
        code = listing(self._capture)
        live = code["row"].map(live_registers(self._capture, code["row"])).astype("Int32")
        columns = ["kernel", "variant", "offset", "instruction", "category", "file", "line"]
        return user_copy(code[columns].assign(live_registers=live))

    @functools.cached_property
    def view(self) -> "Page":
        from rocnb.views.sections.tuning.unlaunched import unlaunched_page

        return unlaunched_page(self._capture, self._kernels, self._assumed)


def inspect_triton(
    kernel: Any, arguments: tuple[Any, ...], arch: str | None, keywords: dict[str, Any]
) -> Inspection:
    given = bool(arguments or keywords or arch)
    if offline.is_function(kernel):
        made = (
            offline.compiled_for(kernel, arch, arguments, keywords)
            if given
            else offline.compiled_so_far(kernel)
        )
        if not made:
            raise OptionError(
                "This Triton kernel has not been compiled yet.",
                'Give the arguments of a launch: rocnb.inspect(kernel, "*fp16", 1024, BLOCK=64).',
            )
    else:
        made = list(kernel) if isinstance(kernel, list | tuple) else [kernel]
        if not made or not all(map(offline.is_compiled, made)):
            raise OptionError(
                f"A {type(kernel).__name__} cannot be inspected.",
                "Give a %%hip module or one of its kernels, or a Triton kernel.",
            )
        if given:
            raise OptionError("This kernel is compiled already.", "Give it no other arguments.")
    return Inspection([Compiled(one.kernel, triton=one) for one in made])
