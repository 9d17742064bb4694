"""Packages outside site-packages. Only the run's machine can tell them from the user's code."""

import functools
import os
from collections.abc import Iterable

from rocnb import _native
from rocnb.capture import Capture
from rocnb.capture.frames import is_library, parse_frames, user_frame


def with_installed(capture: Capture, files: Iterable[str]) -> Capture:
    known = capture.metadata.installed
    every = tuple(dict.fromkeys((*known, *_packages_of(files))))
    return capture if every == known else capture.with_metadata(installed=every)


@functools.lru_cache(maxsize=16384)
def local_user_frame(chain: str) -> tuple[str | None, int | None]:
    """`user_frame`, for files of this machine."""
    return user_frame(chain, _packages_of(file for file, _ in parse_frames(chain)))


def _packages_of(files: Iterable[str]) -> tuple[str, ...]:
    found = (_native.installed_package(os.fsencode(file)) for file in files if not is_library(file))
    return tuple(f"{os.fsdecode(package)}/" for package in found if package)
