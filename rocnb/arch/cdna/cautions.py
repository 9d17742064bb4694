"""Metrics that equal rocprof-compute's and mislead, by a pattern for their block and name."""

CAUTIONS = {
    r"16 Coalescing|3 VL1 Coalesce": (
        "Contiguous 8-byte accesses also read 25%, like scattered ones."
    ),
    r"\d+ Spill/Stack .*": (
        "Counts all buffer instructions, which Triton and libraries use for ordinary memory. "
        "Only a kernel with scratch memory spills."
    ),
    r"(2|11) VALU FLOPs": (
        "The peak is that of unpacked instructions. Packed ones can pass it; block 4 has a "
        "ceiling for each type."
    ),
}
# From gfx942 on, a line of L1 has 128 bytes.
WIDE_LINE_CAUTIONS = CAUTIONS | {
    r"2 vL1D Cache BW|16 Cache BW": (
        "Counts 128 bytes for a lookup, where a plain copy moves 64 or fewer."
    ),
    r"4 L2 Cache Bandwidth": (
        "Counts 64 bytes for a read of 128, so the true rate is up to twice as high."
    ),
    r"4 AI L2": "Counts 64 bytes for a read of 128, so the true intensity may be half of this.",
}
