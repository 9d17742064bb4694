"""Read many large captures on a Dask cluster, so that only their summaries travel."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rocnb.analysis.ranks.summary import reduced
from rocnb.capture import Capture, merge
from rocnb.cluster.dask_client import check_client
from rocnb.errors import FileError, RocnbError
from rocnb.formats.archive import from_bytes, to_bytes
from rocnb.formats.combine import PASS_FOLDER, combine
from rocnb.formats.format import Part
from rocnb.formats.search import Found, search
from rocnb.progress import Progress

# Joining costs by the capture, not by its size, so workers join batches of this many first.
_BATCH = 32
_MOST_NAMED = 8


def read_on_cluster(paths: Sequence[Path], client: Any, progress: Progress) -> Capture:
    """Only the workers need see the paths. A file that fails is named, and the others are kept."""
    check_client(client)
    with _submitting(client) as submit:
        progress("Waiting for a worker to list the files")
        # Workers have working folders of their own.
        groups, notes = _result(submit(_plan, [Path(p).expanduser().absolute() for p in paths]))
        reads = [submit(_reduce, Found(group)) for group in groups]
        batches, failures = [], []
        for start in range(0, len(reads), _BATCH):
            good = []
            for number, read in enumerate(reads[start : start + _BATCH], start):
                progress(f"Reducing capture {number + 1:,} of {len(reads):,} on the cluster")
                if error := read.exception():
                    failures.append(_failure(groups[number][0].path, error))
                else:
                    good.append(read)
            batches += [submit(_join, *good)] if good else []
        if not batches:
            raise FileError(failures[0])
        progress("Gathering the summaries")
        capture = merge([from_bytes(_result(batch)) for batch in batches])
    if more := failures[_MOST_NAMED:]:
        failures[_MOST_NAMED:] = [f"{len(more):,} more files could not be read."]
    return capture.with_notes(*notes, *(f"Left out. {failure}" for failure in failures))


@contextlib.contextmanager
def _submitting(client: Any) -> Iterator[Any]:
    """Leaves no task behind, whatever happens."""
    futures = []

    def submit(*call: Any) -> Any:
        futures.append(client.submit(*call, pure=False))
        return futures[-1]

    try:
        yield submit
    finally:
        for future in futures:
            future.release()


def _result(future: Any) -> Any:
    error = future.exception()
    if isinstance(error, RocnbError):
        raise type(error)(f"On the cluster: {error.cause}", error.remedy) from None
    if error:
        raise RocnbError(
            f"A worker failed with {error!r}.", "Check that it has the same version of rocnb."
        ) from error
    return future.result()


def _failure(path: Path, error: BaseException) -> str:
    if isinstance(error, RocnbError):
        return str(error)
    if type(error).__name__ == "KilledWorker":
        return f"Cannot read {path}: each worker that tried it died. Give the workers more memory."
    return f"Cannot read {path}: a worker failed with {error!r}."


def _plan(paths: list[Path]) -> tuple[list[list[Part]], list[str]]:
    """Parts that can be read apart. Counter passes and copies of a run must be read together."""
    found = search(paths)
    mixed = len({part.format for part in found.parts}) > 1
    folders = {name for part in found.parts for name in part.path.parts[-3:-1]}
    together = mixed or any(map(PASS_FOLDER.fullmatch, folders))
    return [found.parts] if together else [[part] for part in found.parts], found.notes


def _reduce(found: Found) -> bytes:
    return to_bytes(reduced(combine(found, lambda _: None)))


def _join(*summaries: bytes) -> bytes:
    return to_bytes(merge([from_bytes(summary) for summary in summaries]))
