"""Programs with a known fault, or with none, on which diagnosis.py scores the findings.

Each folder here is a set with a score of its own, and each file in it runs in its own process. A
case does its setting up, and returns the function to time and profile. That is called several
times, first to warm up, so it must do the same work each time. The harness waits for PyTorch's
GPU work afterwards; other code waits for its own.

    @fault("synchronisation")
    def logs_each_loss(fixed):
        model = ...

        def run():
            for batch in batches:
                loss = step(model, batch)
                losses.append(loss if fixed else loss.item())  # cause: logs_each_loss

        return run

    @healthy()
    def large_gemms():
        ...
        return run

The comment `cause: NAME` marks each line that a finding may rightly name, in any file of the
folder. A case with two faults gives the kind of the larger, and its twin fixes only that one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    name: str
    kind: str | None  # of the right first finding; None for a healthy program
    build: Callable[..., Callable[[], object]]
    options: dict[str, Any]  # for rocnb.profile
    judged: bool = True  # whether its findings are scored, beside its time


def fault(kind: str, **options: Any) -> Callable[[Callable[[bool], Any]], Case]:
    """Declares a case whose function takes `fixed`. `options` are such as `block=21`."""
    return lambda build: Case(build.__name__, kind, build, options)


def healthy(**options: Any) -> Callable[[Callable[[], Any]], Case]:
    """Declares a case with nothing worth fixing, whose function takes no argument."""
    return lambda build: Case(build.__name__, None, build, options)


def timing() -> Callable[[Callable[[], Any]], Case]:
    """Declares a case with no twin, for which only the estimate of its time is scored."""
    return lambda build: Case(build.__name__, None, build, {}, judged=False)
