"""rocprofiler-register, which knows the runtimes that started before rocnb was armed."""

import ctypes

from rocnb.devices.rocm.stack import REGISTER, Stack


class _Registration(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("common_name", ctypes.c_char_p))


_Visitor = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(_Registration), ctypes.c_void_p)


def _register(stack: Stack) -> ctypes.CDLL | None:
    return ctypes.CDLL(str(stack.library(REGISTER))) if stack.is_loaded(REGISTER) else None


def started_runtimes(stack: Stack) -> set[str]:
    """Such as "hip", "hsa" and "roctx"."""
    names: set[str] = set()

    def visit(registration: "ctypes._Pointer[_Registration]", _: object) -> int:
        names.add(registration.contents.common_name.decode())
        return 0

    if iterate := getattr(_register(stack), "rocprofiler_register_iterate_registration_info", None):
        iterate(_Visitor(visit), None)
    return names


def announce_again(stack: Stack) -> None:
    """Hands the started runtimes to the SDK. Queues that they already have stay invisible."""
    name = "rocprofiler_register_invoke_nonpropagated_registrations"
    if announce := getattr(_register(stack), name, None):
        announce()
