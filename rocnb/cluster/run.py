"""Profile every worker of a Dask cluster, between `start` and `finish`."""

import dataclasses
import threading
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from rocnb.capture import Capture, merge
from rocnb.cluster import dask_client
from rocnb.cluster import worker as cluster_worker
from rocnb.cluster.dask_client import Gone
from rocnb.collect.runners.protocol import Deliver
from rocnb.devices.arming import current_device
from rocnb.errors import RocnbError
from rocnb.formats.archive import from_bytes
from rocnb.interrupts import postponed_interrupt
from rocnb.options import Options
from rocnb.progress import Progress

# Beyond the wait for its GPU, a worker may have to load ROCm, or disassemble its kernels.
_GRACE_SECONDS = 120
_MOST_NAMED = 8

_profiling: set[str] = set()  # ids of clients


class ClusterRun:
    """`deliver` gets the workers' captures as one, even when `finish` then raises an interrupt."""

    def __init__(self, client: Any, options: Options, progress: Progress, deliver: Deliver) -> None:
        dask_client.check_client(client)
        self._client, self._progress, self._deliver = client, progress, deliver
        self._options = dataclasses.replace(options, cluster=None, baseline=None)
        self._token = uuid.uuid4().hex
        self._names: dict[str, str] = {}  # by address
        self._ranks: dict[str, int] = {}
        self._lost: dict[str, str] = {}

    def start(self) -> None:
        if self._client.id in _profiling:
            raise RocnbError(
                "A profile of this cluster is already running, and profiles do not nest.",
                "Mark the inner part with rocnb.region(name) instead.",
            )
        self._names = dask_client.workers(self._client)
        if not self._names:
            raise RocnbError(
                "This Dask cluster has no workers.",
                "Scale it up, and wait for them with client.wait_for_workers(n).",
            )
        try:
            self._start_workers()
        except BaseException:
            self._abandon(self._names)
            raise
        _profiling.add(self._client.id)

    def close(self) -> None:
        for address in self._ranks.keys() - self._lost.keys():
            dask_client.send(self._client, address, cluster_worker.close, self._token)

    def finish(self) -> None:
        _profiling.discard(self._client.id)
        with postponed_interrupt() as interrupted:
            alive = dask_client.workers(self._client)
            self._abandon(self._lost.keys() & alive.keys())  # it may have started late
            self._lost |= dict.fromkeys(self._ranks.keys() - alive.keys(), dask_client.DIED)
            asked = [address for address in self._ranks if address not in self._lost]
            call, captures = (cluster_worker.finish, self._token, True), {}
            for address, answer in self._ask(asked, call, "Gathering from", interrupted):
                if isinstance(answer, bytes):
                    captures[address] = from_bytes(answer)
                else:
                    self._lost[address] = _reason(answer)
            if not captures:
                raise RocnbError("No worker's profile arrived.", self._listed(self._lost))
            self._deliver(self._joined(captures, len(alive.keys() - self._names.keys())))

    def _start_workers(self) -> None:
        clients = dask_client.on_scheduler(
            self._client, lambda dask_scheduler: list(dask_scheduler.clients)
        )
        request = cluster_worker.Request(
            token=self._token,
            client=self._client.id,
            other_clients=frozenset(clients) - {self._client.id},
            options=self._options,
            # Otherwise each worker finds its own GPU, which the notebook's machine may lack.
            device="sim" if current_device().kind == "sim" else None,
        )
        with postponed_interrupt() as interrupted:
            call = cluster_worker.start, request
            answers = dict(self._ask(self._names, call, "Starting", interrupted))
        failed = {a: answer for a, answer in answers.items() if isinstance(answer, Exception)}
        self._lost = {address: _reason(error) for address, error in failed.items()}
        # Workers that are threads of one process make one profile.
        own = [address for address in self._names if answers[address] is not False]
        self._ranks = {address: rank for rank, address in enumerate(own)}
        if len(failed) == len(own) or not all(isinstance(e, Gone) for e in failed.values()):
            raise RocnbError("Nothing was run.", self._listed(self._lost))

    def _ask(
        self, addresses: Collection[str], call: Any, doing: str, interrupted: threading.Event
    ) -> Iterator[tuple[str, Any]]:
        def progress(left: int) -> None:
            self._progress(f"{doing} the workers: {left:,} of {len(addresses):,} left")

        options, ends = self._options, call[0] is cluster_worker.finish
        seconds = (options.kernel_wait_seconds if ends else options.wait_seconds) + _GRACE_SECONDS
        return dask_client.ask(self._client, addresses, call, seconds, interrupted, progress)

    def _abandon(self, addresses: Collection[str]) -> None:
        for address in addresses:
            dask_client.send(self._client, address, cluster_worker.finish, self._token, False)

    def _joined(self, captures: dict[str, Capture], newcomers: int) -> Capture:
        ordered = {address: captures[address] for address in self._ranks if address in captures}
        own = [capture["processes"]["rank"].dropna().tolist() for capture in ordered.values()]
        by_torch = len({rank for ranks in own for rank in ranks}) == len(ordered)
        parts = [
            capture
            if by_torch
            else capture.replace(
                processes=capture["processes"].assign(
                    rank=self._ranks[address], world_size=len(self._ranks)
                )
            )
            for address, capture in ordered.items()
        ]
        joined = merge(parts)
        notes = []
        if self._lost:
            lost = self._listed(self._lost, ranked=not by_torch)
            notes.append(f"{lost} The other workers are kept.")
        if newcomers:
            notes.append(f"Not recorded: {newcomers:,} of the workers joined during the profile.")
        settings = dataclasses.replace(joined.metadata.settings, cluster=True)
        return joined.with_metadata(settings=settings).with_notes(*notes)

    def _listed(self, reasons: dict[str, str], *, ranked: bool = False) -> str:
        alike = defaultdict(list)
        for address in self._ranks:
            if address in reasons:
                rank = f" (rank {self._ranks[address]})" if ranked else ""
                alike[reasons[address]].append(self._names[address] + rank)
        sentences = []
        for reason, names in list(alike.items())[:_MOST_NAMED]:
            more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
            noun = "Workers" if len(names) > 1 else "Worker"
            who = f"{noun} {', '.join(names[:_MOST_NAMED])}{more}"
            sentences.append(f"{who} {reason.rstrip('.')}.")
        return " ".join(sentences)


def _reason(answer: Any) -> str:
    if isinstance(answer, Gone):
        return str(answer)
    if answer is None:
        return "was taken over by another profile"
    if isinstance(answer, RocnbError):
        return f"could not record: {answer}"
    return f"failed with {answer!r}. Check that it has the same version of rocnb"
