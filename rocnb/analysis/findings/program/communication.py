"""The finding that the job waits for collectives, with no compute beside them."""

from collections.abc import Iterator

import numpy as np

from rocnb.analysis.common import durations
from rocnb.analysis.elapsed.graph import shows_waits
from rocnb.analysis.elapsed.job import job
from rocnb.analysis.elapsed.saving import launch_saving
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.fixes import KEPT, main_site
from rocnb.analysis.model.communication import communication
from rocnb.analysis.ranks.summary import collective_launches
from rocnb.capture import Capture


def rule(capture: Capture) -> Iterator[Finding]:
    whole, collective = job(capture), collective_launches(capture)
    if whole is None or not collective.any():
        return
    lengths = durations(capture["dispatches"]) * collective
    gain_ns = launch_saving(capture, lengths)
    if not shows_waits(capture) and not whole.waits_in_collectives:
        # The host may have been waiting for them, where the model takes it to be at work.
        gain_ns = max(gain_ns, int(communication(capture)["exposed_ns"].min()))
    if gain_ns < max(KEPT * whole.unprofiled_ns, 1):
        return
    means = communication(capture)[["compute_ns", "overlapped_ns", "exposed_ns"]].mean()
    exposed = np.zeros(len(lengths) + len(capture["copies"]))
    for graph, replay in whole.unprofiled.items():
        np.add.at(exposed, graph.link_work, replay.lengths)
    rows = np.flatnonzero(collective)
    site = main_site(capture, rows, exposed[rows])
    facts = (
        site | means.to_dict() | {"collectives": len(rows), "matched": whole.waits_in_collectives}
    )
    # Only compute that hides nothing yet can hide more.
    estimate_ns = min(gain_ns, round(means["compute_ns"] - means["overlapped_ns"]))
    place = {"file": site["file"], "line": site["line"]}
    yield Finding("exposed_communication", gain_ns, facts, **place, estimate_ns=estimate_ns)
