"""Mistakes in a magic show as a short message, not as a traceback."""

import contextlib
import shlex
from collections.abc import Iterator

from IPython.core.error import UsageError

from rocnb.errors import RocnbError


@contextlib.contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except RocnbError as error:
        raise UsageError(str(error)) from None


def split_words(text: str, what: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(f"{what} does not parse: {error}. Check its quotes.") from None
