"""The names of libraries' kernels, cut down to what tells them apart."""

import re

# Tensile says how each operand is laid out, where BLAS says whether it is transposed.
_TENSILE = re.compile(r"Cijk_A(\w{3,4})_B(\w{3,4})_([A-Z0-9]+)_.*?MT(\d+x\d+x\d+)")
_TRANSPOSED = {"ilk": "N", "lik": "T", "ljk": "N", "jlk": "T"}
_CUTLASS = re.compile(r"cutlass\w*::(?:Kernel2?|device_kernel)<(cutlass3?x?_\w+)>")
_XMMA = re.compile(
    r"sm\d+_xmma_([a-z]+)\w*?_((?:b?f\d+|tf32|e\dm\d|i8)+_(?:b?f\d+|tf32|e\dm\d|i\d+)+)_"
    r"\w*?(?:([nt]{2})_\w*?)?tilesize(\d+x\d+x\d+)"
)
_CUTLASS_TILE = re.compile(
    r"cutlass\w*?_([a-z0-9]*(?:gemm|fprop|dgrad|wgrad))\w*?_(\d+x\d+(?:[_x]\d+)*(?:x\d+)?)_?(\w*)"
)
_MIOPEN = re.compile(r"igemm_(fwd|bwd|wrw)_gtc\w*?_(nhwc|nchw)_(\w+?)_\w*?bt(\d+x\d+x\d+)")
_COMPOSABLE = re.compile(r"ck(?:_tile)?::(?:kentry<\d+, (?:\d+, )?ck_tile::)?(?:[\w() ]+::)*(\w+)<")
_ELEMENTWISE = re.compile(r"at::native::(\w*elementwise_kernel\w*)<")
_FUNCTOR = re.compile(
    r"\b(?!gpu_kernel|\w*elementwise_kernel|[AB]?Unary|Binary)\w*(?:Functor|_kernel|Kernel|launch_)\w*"
)
_TYPE = re.compile(r"\b(?:BFloat16|Half|float|double|long|bool)\b")
# Numba's mangling leaves tags on a name, and writes other characters as their codes.
_TAG = re.compile(r"\[abi:[^\]]*\]|^cudapy::|\w*_3clocals_3e::")


def readable(name: str) -> str:
    """A name of no known form is returned as it is."""
    if match := _TENSILE.match(name):
        a, b, types, tile = match.groups()
        return f"Tensile GEMM {tile} {_TRANSPOSED.get(a, a)}{_TRANSPOSED.get(b, b)} {types}"
    if match := _XMMA.match(name):
        kind, types, layout, tile = match.groups()
        return " ".join(filter(None, ("xmma", kind, tile, (layout or "").upper(), types)))
    if (inner := _CUTLASS.match(name)) and (match := _CUTLASS_TILE.match(inner[1])):
        return " ".join(filter(None, ("CUTLASS", *match.groups())))
    if match := _MIOPEN.match(name):
        direction, layout, types, tile = match.groups()
        return f"MIOpen igemm {direction} {tile} {layout} {types}"
    if match := _COMPOSABLE.match(name):
        return f"CK {match[1].removeprefix('kernel_')}"
    if (match := _ELEMENTWISE.match(name)) and (functor := _FUNCTOR.search(name)):
        return f"{match[1]}<{', '.join([functor[0], *_TYPE.findall(name)[:1]])}>"
    return _TAG.sub("", name)
