"""The compiled forms of a `@triton.jit` function, made for any target and with no GPU."""

import sys
from types import SimpleNamespace
from typing import Any

from rocnb.arch.lookup import arch_named, known_archs
from rocnb.errors import CompileError, OptionError

_TARGETS = f"a target, such as {', '.join(known_archs())}."


def is_compiled(value: object) -> bool:
    return _is(value, "triton.compiler.compiler", "CompiledKernel")


def is_function(value: object) -> bool:
    return _is(value, "triton.runtime.jit", "KernelInterface")


def compiled_so_far(function: Any) -> list[Any]:
    caches = _innermost(function).device_caches.values()
    return [kernel for cache, *_ in caches for kernel in cache.values()]


def compiled_for(
    function: Any, arch: str | None, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> list[Any]:
    """As a launch with these arguments would compile it. An autotuner gives every configuration."""
    import triton

    drivers, key = triton.runtime.driver, object()
    active, caches = drivers._active, _innermost(function).device_caches
    if arch:
        target = _target(arch)
        stand_in = SimpleNamespace(get_current_target=lambda: target)
        stand_in.get_current_device, stand_in.get_current_stream = lambda: key, lambda _: 0
        drivers.set_active(stand_in)
    try:
        made = function.warmup(*map(_mocked, arguments), grid=(1,), **keywords)
    except Exception as error:
        remedy = "" if arch or drivers._active else f"With no GPU, give arch= {_TARGETS}"
        raise CompileError(
            f"Triton did not compile it. {type(error).__name__}: {error}\n", remedy
        ) from error
    finally:
        caches.pop(key, None)
        if arch:
            drivers.set_active(active)
    return made if isinstance(made, list) else [made]


def _target(name: str) -> Any:
    from triton.backends.compiler import GPUTarget

    arch = arch_named(name)
    if not arch.limits or not arch.triton_target:
        raise OptionError(f"rocnb does not know the target {name!r}.", f"Give {_TARGETS}")
    return GPUTarget(*arch.triton_target(name), arch.limits.wave_size)


def _mocked(value: Any) -> Any:
    """A text such as "*fp16" stands for an aligned array of that type."""
    import triton

    if isinstance(value, str) and value.startswith("*"):
        return triton.runtime.jit.MockTensor(triton.language.str_to_ty(value[1:], None))
    return value


def _innermost(function: Any) -> Any:
    while not hasattr(function, "device_caches"):  # through autotune and heuristics
        function = function.fn
    return function


def _is(value: object, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))
