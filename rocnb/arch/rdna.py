"""RDNA: Radeons and their relatives. Their wait counters differ from CDNA's, so blame is off."""

import re
from dataclasses import replace

from rocnb.arch.amd import AMD, AmdInstructions

NAME = re.compile(r"gfx1[0-2][0-9a-f]{2}|gfx1[0-2](-\d)?-generic")
# Only this family has these instructions, and the compiler puts some of them in every kernel.
OWN_INSTRUCTIONS = re.compile(r"s_(clause|code_end|delay_alu|load_b\d|wait_|waitcnt_)")
RDNA = replace(
    AMD,
    instructions=AmdInstructions(),
    missing="Blame and occupancy are missing for RDNA GPUs, whose rules rocnb does not have.",
)
