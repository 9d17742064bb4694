"""The finding that one rank holds up the others."""

from collections.abc import Iterator

from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.ranks.members import members, missing_ranks
from rocnb.analysis.ranks.straggler import straggler
from rocnb.analysis.ranks.summary import summary
from rocnb.analysis.ranks.waiting import split
from rocnb.capture import Capture


def rule(capture: Capture) -> Iterator[Finding]:
    if (
        len(capture["processes"]) < 2
        or len(table := members(capture)) < 2
        or isinstance(found := straggler(capture), str)
    ):
        return
    own = split(capture)[split(capture)["process"] == found.process]
    facts = vars(found) | {
        "members": table,
        "collectives": summary(capture)["rank_collectives"]["name"][own.index],
        "shortest": own["last"].sum(),
        "ranks_are_missing": bool(missing_ranks(capture)),
    }
    yield Finding("straggler", found.late_ns, facts, found.kernel, estimate_ns=found.late_ns)
