"""Calls to a Dask cluster's workers that neither a dead nor a frozen worker can hang."""

import asyncio
import concurrent.futures
import re
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any

from rocnb.errors import OptionError, RocnbError

DIED = "died or left the cluster"
_POLL_SECONDS = 0.5
_SCHEDULER_SECONDS = 30


class Gone(RocnbError):
    """Why a worker gave no answer, as a phrase."""


def check_client(client: Any) -> None:
    distributed = sys.modules.get("distributed")
    if not (distributed and isinstance(client, distributed.Client)):
        raise OptionError(
            f"The cluster must be given as a Dask client, not a {type(client).__name__}.",
            "Install rocnb[dask], and make one with distributed.Client(...).",
        )
    if client.asynchronous:
        raise OptionError(
            "This Dask client is asynchronous.", "Make one without asynchronous=True."
        )
    if client.status != "running":
        raise OptionError(f"This Dask client is {client.status}.", "Connect a new one.")


def workers(client: Any) -> dict[str, str]:
    """The name of each worker by its address, with worker-2 before worker-10."""
    found = on_scheduler(
        client, lambda dask_scheduler: {a: str(w.name) for a, w in dask_scheduler.workers.items()}
    )

    def natural(address: str) -> list[str]:
        parts = re.split(r"(\d+)", found[address])
        return [part.zfill(20) if part.isdecimal() else part for part in parts]

    return {address: found[address] for address in sorted(found, key=natural)}


def on_scheduler(client: Any, function: Callable[..., Any]) -> Any:
    """`function` must be a lambda, so that the scheduler need not have rocnb."""

    async def call() -> Any:
        return await client.run_on_scheduler(function)

    try:
        check_client(client)
        return _submit(client, call).result(_SCHEDULER_SECONDS)
    except (OSError, OptionError, concurrent.futures.CancelledError) as error:
        raise RocnbError(
            "The Dask scheduler does not answer.", "Check the cluster, and connect again."
        ) from error


def send(client: Any, address: str, *call: Any) -> "concurrent.futures.Future[Any]":
    """Start `call`, a function and its arguments, on one worker."""

    async def run() -> Any:
        return (await client.run(*call, workers=[address]))[address]

    return _submit(client, run)


def ask(
    client: Any,
    addresses: Collection[str],
    call: tuple[Any, ...],
    seconds: float,
    interrupted: threading.Event,
    progress: Callable[[int], None],
) -> Iterator[tuple[str, Any]]:
    """Each worker's answer, or its error, as it arrives. Gives up after `seconds` with none."""
    pending = {send(client, address, *call): address for address in addresses}
    since = time.monotonic()
    while pending:
        progress(len(pending))
        done, _ = concurrent.futures.wait(pending, _POLL_SECONDS)
        for future in done:
            yield pending.pop(future), _outcome(future)
            since = time.monotonic()
        if interrupted.is_set():
            gone = dict.fromkeys(pending, "had not answered at the interrupt")
        elif time.monotonic() - since > seconds:
            gone = dict.fromkeys(pending, f"did not answer in {seconds:.0f} s")
        else:
            gone = {} if done else _departed(client, pending)
        for future, reason in gone.items():
            yield pending.pop(future), _outcome(future) if future.done() else Gone(reason)


def _outcome(future: "concurrent.futures.Future[Any]") -> Any:
    closed = sys.modules["distributed.comm"].CommClosedError
    lost = (ConnectionError, TimeoutError, asyncio.TimeoutError, closed)
    if future.cancelled() or isinstance(future.exception(), lost):
        return Gone(DIED)
    return future.exception() or future.result()


def _departed(client: Any, pending: dict[Any, str]) -> dict[Any, str]:
    try:
        alive, reason = workers(client), DIED
    except RocnbError:
        alive, reason = {}, "could not be reached, as the scheduler is gone"
    return {future: reason for future, address in pending.items() if address not in alive}


def _submit(client: Any, call: Callable[[], Any]) -> "concurrent.futures.Future[Any]":
    # On the client's own loop its methods are coroutines, so all workers are asked at once.
    return asyncio.run_coroutine_threadsafe(call(), client.loop.asyncio_loop)
