"""Which framework a run's GPU work came from."""

import re

from rocnb.analysis.common import cached, matching
from rocnb.capture import Capture

_XLA_KERNEL = r"^(?:loop|input|wrapped|gemm)_\w*(?:fusion|add|multiply|broadcast)"
_BY_SOURCE = {"jax": r"^\s*(?:import|from) jax\b|\bjnp\.", "cupy": r"\bcupy\b"}


@cached
def framework(capture: Capture) -> str | None:
    """One of "pytorch", "jax" and "cupy", or None for code that calls the runtime itself."""
    launched = matching(capture["dispatches"]["operator"], "^aten::")
    if capture.metadata.origin == "kineto" or launched.any():
        return "pytorch"
    kernels = capture["symbols"]["name"]
    if matching(kernels, _XLA_KERNEL).any():
        return "jax"
    if matching(kernels, "at::native").any():
        return "pytorch"
    if matching(kernels, "^cupy_").any():
        return "cupy"
    text = "\n".join(capture["sources"]["text"].dropna())
    patterns = {**_BY_SOURCE, "pytorch": r"\btorch\."}
    named = [name for name, own in patterns.items() if re.search(own, text, re.M)]
    imported = capture.metadata.imported
    return next(iter(named), imported[0] if len(imported) == 1 else None)
