"""The one spelling of kernel names, and what the name of a kernel or a device tells."""

import fnmatch
import re

import pydemumble

_DESCRIPTOR_SUFFIX = re.compile(r"(\.kd| \[clone \.kd\]| \(\.kd\))$")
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
NOTABLE_LIBRARY_SHARE = 0.05  # of the samples; a library's kernel with less is not judged


def kernel_name(stored: str) -> str:
    """The full demangled name, without the suffix of a kernel descriptor."""
    name = _DESCRIPTOR_SUFFIX.sub("", stored)
    if not name.startswith("_Z"):
        return name
    try:
        return pydemumble.demangle(name) or name
    except TypeError:  # a name that is not valid Unicode
        return name


def is_library_name(name: str) -> bool:
    return _LIBRARY_NAME.search(name) is not None


def follows_its_caller(name: str) -> bool:
    """Whether a library's kernel gets its addresses from the strides and indices it is given."""
    return _GENERAL.search(name) is not None


def matches(name: str, pattern: str) -> bool:
    """A pattern is any part of a name, in which `*` and `?` are wildcards."""
    return fnmatch.fnmatchcase(name, "*" + pattern.replace("[", "[[]") + "*")


def is_simulated(product_name: str | None) -> bool:
    """Both the simulated device and nullgpu say so in their product name."""
    return "(simulated)" in (product_name or "")
