"""Every option, declared once for the magics, the Python keywords and the command line."""

from rocnb.options.declared import DOMAINS, Mode, Options, describe, flag_of, help_text
from rocnb.options.values import BLOCKS, PC_SAMPLING, StrPath
from rocnb.options.words import parse_line, parse_words

__all__ = [
    "BLOCKS",
    "DOMAINS",
    "PC_SAMPLING",
    "Mode",
    "Options",
    "StrPath",
    "describe",
    "flag_of",
    "help_text",
    "parse_line",
    "parse_words",
]
