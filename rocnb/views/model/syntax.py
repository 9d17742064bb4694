"""Source text as coloured tokens."""

import pygments.lexers
from pygments.token import Token

from rocnb.views.model.formats import printable

Tokens = list[tuple[str, str]]

_LONGEST_LINE = 240
_KINDS = (
    (Token.Comment.Preproc, "keyword"),
    (Token.Comment, "comment"),
    (Token.Keyword.Type, "type"),
    (Token.Name.Builtin, "type"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Decorator, "keyword"),
    (Token.Number, "number"),
    (Token.String, "string"),
)


def highlighted(file: str, lines: list[str]) -> list[Tokens]:
    """For each line, the kind and text of its tokens. What is not Python is taken for HIP."""
    language = "python" if file.endswith(".py") or file.startswith("<ipython") else "cuda"
    lexer = pygments.lexers.get_lexer_by_name(language, stripnl=False)
    found: list[Tokens] = [[]]
    for token, text in lexer.get_tokens("".join(printable(line) + "\n" for line in lines)):
        kind = next((kind for parent, kind in _KINDS if token in parent), "")
        for index, part in enumerate(text.split("\n")):
            if index:
                found.append([])
            found[-1].append((kind, part))
    return [_joined(tokens) for tokens in found[: len(lines)]]


def _joined(tokens: Tokens) -> Tokens:
    joined: Tokens = []
    room = _LONGEST_LINE
    for kind, whole in tokens:
        text, room = whole[:room], room - len(whole)
        if joined and joined[-1][0] == kind:
            joined[-1] = kind, joined[-1][1] + text
        elif text:
            joined.append((kind, text))
        if room < 0:
            return [*joined, ("comment", "…")]
    return joined
