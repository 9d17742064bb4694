"""`--save` and `--output-format`: the files that a run is to leave."""

import json
import os
import platform
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocnb.errors import FileError
from rocnb.options import Options

if TYPE_CHECKING:
    from rocnb.result import Profile


def check_outputs(options: Options) -> None:
    """Before the run, so that a mistyped folder does not cost its result."""
    for name in filter(None, (options.save, options.output_name)):
        nearest = next(filter(os.path.exists, Path(name).absolute().parents))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise FileError(
                f"Cannot write {name}: {nearest} is no writable folder.", "Choose another."
            )
    inputs = {os.path.realpath(path) for path in options.path}
    for name in filter(None, (options.save, _export_name(options))):
        if os.path.realpath(name) in inputs:
            raise FileError(f"{name} is the capture that is being read.", "Choose another name.")
    if options.save and os.path.isdir(options.save):
        raise FileError(f"{options.save} is a folder.", "Give --save a name such as run.rocnb.")


def write_outputs(profile: "Profile") -> None:
    options = profile.options
    if options.save:
        profile.save(_filled_in(options.save, profile))
    if not (name := _export_name(options)):
        return
    path = Path(_filled_in(name, profile))
    if options.output_format == "txt":
        write_text(path, repr(profile))
    elif options.output_format == "json":
        write_text(path, json_of(profile.to_dict()))
    else:
        profile.export(path, options.output_format)


def json_of(digest: dict[str, Any]) -> str:
    """On one line, so that it can be told from what a profiled program prints."""
    return json.dumps(digest, allow_nan=False, separators=(",", ":"))


def write_text(path: Path, text: str) -> None:
    from rocnb.formats.common.writing.atomic import replacing

    with replacing(path) as draft:
        draft.write_text(f"{text}\n", encoding="utf-8")


def _export_name(options: Options) -> str | None:
    if options.output_format in (None, "stdout"):
        return None
    from rocnb.formats.export import writer_named

    name, format = options.output_name or "rocnb-profile", options.output_format
    suffixes = (f".{format}",) if format in ("txt", "json") else writer_named(format).suffixes
    return name + suffixes[0] if suffixes and not name.endswith(suffixes) else name


def _filled_in(name: str, profile: "Profile") -> str:
    """%r, %h and %p keep apart the files of ranks that share a folder."""
    ranks = profile.capture["processes"]["rank"].dropna()
    # With no rank to tell processes apart, the process id does.
    rank = ranks.min() if len(ranks) else f"pid{os.getpid()}"
    values = {"r": rank, "h": platform.node(), "p": os.getpid(), "%": "%"}
    return re.sub("%([rhp%])", lambda field: str(values[field[1]]), name)
