"""Kineto writes users' text between quotes as it is, so a quote in it breaks the JSON."""

import re

from rocnb.formats.common.files import escaped_for_json

# The rest of a string that needs no mending, and what may follow one.
_SOUND = rb'(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_NEXT = rb'(?:,\s*"[\w ]+"\s*:|\s*\}\s*(?:[}\]]|,\s*[{"]))'
_IDS = rb',\s*"pid"\s*:\s*(?:-?\d+|"[^"]*")\s*,\s*"tid"\s*:'
_LINE_END = rb"[ ,}\r]*$"
# Each finds what leads up to a broken string, and the string. None holds a line break.
_BROKEN = [
    re.compile(
        rb'(%s)(?!%s(?:%s))(.*?)(?="%s)' % (before, _SOUND, after_sound, after), re.MULTILINE
    )
    for before, after_sound, after in (
        (rb'"ph":\s*"[^M]",[^{}]*?"name":\s*"', _NEXT, _IDS),  # an event's name
        (rb'"args":\s*\{\s*"name":\s*"', _NEXT, rb"\s*\}\s*\}"),  # a thread's
        (rb'^[ \t]*(?:\],)?"[^"\n]+": *"', _NEXT + b"|" + _LINE_END, _LINE_END),  # metadata
    )
]
# It also prints a rate of something that took no time as inf or nan.
_NO_NUMBER = re.compile(rb'(?<=[^\\]": )-?(?:inf|nan|Infinity|NaN)(?=\s*[,}])')
_INPUTS = re.compile(rb'("Concrete Inputs":\s*\[")(.*?)(?="\]\s*(?:,\s*"|\}))')
_SOUND_LIST = re.compile(rb'%s(?:,\s*"%s)*' % (_SOUND, _SOUND))


def mended(text: bytes) -> bytes:
    """With every broken string escaped, so that it decodes to what the user wrote."""
    for pattern in _BROKEN:
        text = pattern.sub(lambda found: found[1] + escaped_for_json(found[2]), text)
    return _INPUTS.sub(_inputs, _NO_NUMBER.sub(b"null", text))


def _inputs(found: re.Match[bytes]) -> bytes:
    if _SOUND_LIST.fullmatch(found[2] + b'"'):
        return found[0]
    return found[1] + b'", "'.join(map(escaped_for_json, found[2].split(b'", "')))
