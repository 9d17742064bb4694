"""Whose code a kernel is, and in what language."""

import re

import numpy as np

from rocnb.analysis.common import cached, matching
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_ids
from rocnb.analysis.source import source_lines
from rocnb.capture import Capture
from rocnb.capture.frames import is_library

_LIBRARY_NAME = re.compile(
    r"""
    \b(at|c10|ck|ck_tile|cub|cutlass\w*|cudnn\w*|thrust|rocprim|rocrand\w*|hipcub|aiter|flash|xla)::
    | ^(void\ )?( Cijk_ | Custom_Cijk | nvjet | sm\d+_xmma | (ampere|turing|volta)_ | cutlass
      | cudnn | cublas | rocblas | rocfft | miopen | MIOpen | igemm_ | naive_conv
      | SubTensorOp | Im\dd2Col | [nr]ccl | __amd_rocclr | triton_(poi|red|per|tem|for)_ | cupy_
      | attn_fwd$ | bwd_kernel_d | batched_transpose
      | gemm_fusion_ | (loop|input)_\w*fusion | wrapped_[a-z_]+\d*$ )
    """,
    re.VERBOSE,
)
# A framework's general kernels take tensors and indices as they come. The others choose their own.
_GENERAL = re.compile(r"at::native::.*(elementwise_kernel|[Ii]ndex|[Ss]catter|Histogram)|^cupy_")
_DEFINITION = re.compile(r"\s*(def )|.*\b(__global__|__device__)\b")


def is_library_kernel(capture: Capture, kernel_id: int) -> bool:
    """Whether the user can change how a kernel is called, but not its code."""
    return kernel_id in _library_kernels(capture)


def follows_its_caller(name: str) -> bool:
    """Whether a library's kernel gets its addresses from the strides and indices it is given."""
    return _GENERAL.search(name) is not None


@cached
def _library_kernels(capture: Capture) -> set[int]:
    """Line tables decide. A kernel without them is known by its name or by what launched it."""
    names = distinct_kernels(capture)["kernel"].tolist()
    found = {at for at, name in enumerate(names) if _LIBRARY_NAME.search(name)}
    built_in = matching(capture["dispatches"]["operator"], "aten::")
    found |= set(np.unique(dispatch_kernel_ids(capture)[built_in]).tolist())
    if capture["listing"].empty:
        return found - {-1}
    places = capture["listing"][["process", "symbol_id", "file"]].dropna().drop_duplicates()
    owners = kernel_ids(capture, places).tolist()
    own = {
        owner
        for owner, file in zip(owners, places["file"], strict=True)
        if not is_library(file, capture.metadata.installed)
    }
    # Whoever traces one kernel alone is working on its code.
    traced = set(kernel_ids(capture, capture["traced"]).tolist())
    own |= traced if len(traced) == 1 else set()
    generated = {at for at, name in enumerate(names) if name.startswith("triton_")} & found
    return (found | set(owners)) - (own - generated) - {-1}


def is_triton_kernel(capture: Capture, name: str) -> bool | None:
    """For a kernel with no instructions. None where a file does not tell."""
    ids = kernel_ids(capture, capture["configurations"])
    known = name in set(distinct_kernels(capture)["kernel"].iloc[ids[ids >= 0]])
    return known or (False if len(ids) or "(" in name else None)


def is_triton(capture: Capture, file: str, line: int) -> bool:
    """A cell or a Python file may hold either language, so the definition around a line decides."""
    for text in reversed(source_lines(capture).get(file, [])[:line]):
        if definition := _DEFINITION.match(text):
            return bool(definition[1])
    return file.endswith(".py")
