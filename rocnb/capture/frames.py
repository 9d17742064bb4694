"""Chains of inlined frames, such as "a.h:308 -> app.cpp:36", innermost first."""

import functools
import re
from collections.abc import Iterable

Frame = tuple[str, int | None]

_SEPARATOR = " -> "
_FRAME = re.compile(r"(.*?)(?::(\d+|\?)(?::\d+)?)?(?: \(discriminator \d+\))?", re.DOTALL)
_LIBRARY = re.compile(
    r"""
    /(site|dist)-packages/ | /lib(64)?/python3 | ^<(frozen|string)
    | ^/opt/rocm[^/]*/ | ^/usr/(local/)?(include|lib|lib64|cuda[^/]*)/
    | /include/(hip|hsa|c\+\+|ck|ck_tile|rocprim|hipcub|rocwmma|rocrand|hiprand|thrust|cub)/
    | /lib/clang/[^/]+/include/ | /(rocm-)?device-libs/
    | /triton/language/ | /rocnb/hip/include/ | (^|/)hiprtc_runtime\.h$
    """,
    re.VERBOSE,
)
_GENERATED = re.compile(r"/torchinductor_|(^|/)c[a-z2-7]{51}(\.debug/\w+)?\.py$|^<eval_with_key")


def parse_frames(chain: str) -> list[Frame]:
    """The frames that name a file. A line of 0 or "?" is unknown."""
    frames: list[Frame] = []
    for part in chain.split(_SEPARATOR):
        match = _FRAME.fullmatch(part.strip())
        if match and match[1] not in ("", "??", "N/A"):
            line = match[2] or "?"
            # A line past 32 bits is no line, and would not fit the listing.
            frames.append((match[1], int(line) or None if line != "?" and len(line) < 10 else None))
    return frames


def format_frames(frames: Iterable[Frame]) -> str:
    return _SEPARATOR.join(f"{file}:{line or '?'}" for file, line in frames)


def is_library(file: str, installed: tuple[str, ...] = ()) -> bool:
    """Whether a file is not the user's own: a toolchain's, an installed package's or Python's.

    `installed` is that of the capture's metadata.
    """
    return bool(_LIBRARY.search(file)) or is_generated(file) or f"{file}/".startswith(installed)


def is_generated(file: str) -> bool:
    """Whether torch.compile wrote a file. Its cache may be anywhere, but names files by a hash."""
    return _GENERATED.search(file) is not None


def is_python(file: str) -> bool:
    """Code with no file, such as a cell's, has a name in angle brackets."""
    return file.endswith((".py", ">"))


@functools.lru_cache(maxsize=16384)
def user_frame(chain: str, installed: tuple[str, ...] = ()) -> tuple[str | None, int | None]:
    """The innermost frame in the user's own code. A library's own kernel gives its outermost."""
    frames = parse_frames(chain)
    candidates = [frame for frame in frames if not is_library(frame[0], installed)] or frames[::-1]
    if not candidates:
        return None, None
    return next((frame for frame in candidates if frame[1] is not None), candidates[0])
