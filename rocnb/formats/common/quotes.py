"""rocprofv3 puts quotes round a name in CSV, and does not escape those inside it."""

import re

_CELL = rb'(?:"[^"\r\n]*"|[^",\r\n]*)'


def with_quotes_escaped(data: bytes, column: int, columns: int) -> bytes | None:
    """The file as true CSV, or None if it already is. Only `column` holds free text."""
    before = rb'(?:%s,){%d}"' % (_CELL, column)
    # A name may hold a line break, but a row that was cut must not swallow the next.
    name = rb"(?:[^\r\n]|[\r\n](?!%s))*?" % before
    after = rb'"(?:,%s){%d}(?![^\r\n])' % (_CELL, columns - column - 1)
    row = re.compile(rb"(?<![^\r\n])(%s)(%s)(?=%s)" % (before, name, after))
    if not any(b'"' in found[2].replace(b'""', b"") for found in row.finditer(data)):
        return None
    return row.sub(lambda found: found[1] + found[2].replace(b'"', b'""'), data)
