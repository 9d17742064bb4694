"""Perfetto's protobuf traces."""

from rocnb.formats.format import Format, Writer
from rocnb.formats.perfetto.writer import write

_SUFFIXES = (".pftrace", ".perfetto-trace", ".perfetto", ".proto")

FORMATS = [Format("perfetto", writer=Writer("perfetto", write, _SUFFIXES))]
