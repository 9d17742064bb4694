"""Options as they are typed, in a magic or on the command line."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from rocnb.errors import OptionError
from rocnb.options.declared import DECLARED, flag_of, no_such_option
from rocnb.options.values import looks_like_blocks, looks_like_counters

_NAME_OF_FLAG = {flag_of(name): name for name in DECLARED} | {
    declared["short"]: name for name, declared in DECLARED.items() if declared["short"]
}
_GOES_ON = {"block": looks_like_blocks, "pmc": looks_like_counters}


def parse_words(words: Sequence[str]) -> tuple[dict[str, Any], int]:
    """Read leading options into keywords. Also gives the number of words that they took."""
    keywords: dict[str, Any] = {}
    position = 0
    while position < len(words) and re.match(r"--?[A-Za-z]", words[position]):
        flag, equals, value = words[position].partition("=")
        position += 1
        if flag not in _NAME_OF_FLAG:
            raise no_such_option(flag, [known for known in _NAME_OF_FLAG if known.startswith("--")])
        name = _NAME_OF_FLAG[flag]
        placeholder = DECLARED[name]["value"]
        if placeholder is None:
            if equals:
                raise OptionError(f"{flag} takes no value.", "Write it alone.")
            keywords[name] = True
            continue
        if not equals:
            following = words[position] if position < len(words) else "--"
            if following.startswith("--") or following in _NAME_OF_FLAG:
                raise OptionError(f"{flag} needs a value: {flag} {placeholder}.")
            value = following
            position += 1
        while name in _GOES_ON and position < len(words) and _GOES_ON[name](words[position]):
            value += "," + words[position]
            position += 1
        if name == "path":
            keywords.setdefault(name, []).append(value)
            continue
        if name in keywords and placeholder not in ("LIST", "BLOCK..."):
            raise OptionError(f"{flag} is given twice.", "Keep one.")
        keywords[name] = f"{keywords[name]},{value}" if name in keywords else value
    return keywords, position


def parse_line(line: str) -> tuple[dict[str, Any], str]:
    """Read leading options into keywords, and leave the rest of the line untouched."""
    words = list(_words(line))
    keywords, taken = parse_words([word for word, _ in words])
    return keywords, line[words[taken - 1][1] if taken else 0 :].strip()


def _words(line: str) -> Iterator[tuple[str, int]]:
    """Shell words with their ends, as far as the line parses: a statement need not."""
    for match in re.finditer(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\])+|\S""", line):
        try:
            yield "".join(shlex.split(match[0])), match.end()
        except ValueError:
            return
