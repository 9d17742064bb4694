"""The one spelling of kernel names, and what marks a device as simulated."""

import fnmatch
import re

import pydemumble

_DESCRIPTOR_SUFFIX = re.compile(r"(\.kd| \[clone \.kd\]| \(\.kd\))$")


def kernel_name(stored: str) -> str:
    """The full demangled name, without the suffix of a kernel descriptor."""
    name = _DESCRIPTOR_SUFFIX.sub("", stored)
    if not name.startswith("_Z"):
        return name
    try:
        return pydemumble.demangle(name) or name
    except TypeError:  # a name that is not valid Unicode
        return name


def matches(name: str, pattern: str) -> bool:
    """A pattern is any part of a name, in which `*` and `?` are wildcards."""
    return fnmatch.fnmatchcase(name, "*" + pattern.replace("[", "[[]") + "*")


def is_simulated(product_name: str | None) -> bool:
    """Both the simulated device and nullgpu say so in their product name."""
    return "(simulated)" in (product_name or "")
