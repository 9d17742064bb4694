"""Metrics that users give as formulas, and counters that they give by name."""

import difflib
from collections.abc import Collection, Iterable, Sequence

from rocnb.analysis.counters.machine import CONSTANTS, machines
from rocnb.analysis.counters.metrics import formula
from rocnb.analysis.counters.metrics.definitions import OWN, Metric, is_counter
from rocnb.analysis.counters.readings import LAUNCH_FACTS
from rocnb.arch.model import Arch
from rocnb.capture import Capture
from rocnb.errors import OptionError

Formulas = Sequence[tuple[str, str]]

_LONGEST = 1000  # characters; it bounds the depth too
_SYNTAX = "Use counters, numbers, + - * / %, brackets, min, max, floor, round and mean."


def own_metrics(formulas: Formulas, arch: Arch) -> list[Metric]:
    return [_metric(f"{OWN}.{n}", *named, arch) for n, named in enumerate(formulas)]


def _metric(metric_id: str, name: str, text: str, arch: Arch) -> Metric:
    def refusal(cause: str, remedy: str = _SYNTAX) -> OptionError:
        return OptionError(f"The formula of {name[:80]} {cause}.", remedy)

    if len(text) > _LONGEST:
        raise refusal(f"is longer than {_LONGEST:,} characters", "Split it into several.")
    try:
        if part := formula.unknown_part(formula.parse(text)):
            raise refusal(f"cannot hold {part}")
        parsed = formula.parse(text, arch.counters.expand if arch.counters else None)
    except (SyntaxError, ValueError, RecursionError):
        raise refusal(f"does not parse: {text!r}") from None
    words = (*LAUNCH_FACTS, *CONSTANTS)
    for word in formula.names(parsed):
        if not is_counter(word) and word not in words:
            close = difflib.get_close_matches(word, words, n=1)
            hint = f"Did you mean {close[0]}? " if close else "Counters start with a capital. "
            raise refusal(f"names the unknown {word}", f"{hint}The words are {', '.join(words)}.")
    apart = set(formula.names_outside_means(parsed)) - CONSTANTS.keys()
    if formula.has_nested_means(parsed) or (formula.takes_mean(parsed) and apart):
        raise refusal("mixes means with values of one launch", "Put each counter in one mean().")
    return Metric(metric_id, name, parsed, "", None, text)


def with_own_metrics(capture: Capture, formulas: Formulas) -> Capture:
    """For a finished profile, in which a counter that was not read is an error."""
    read = [*capture["counters"]["counter"].dropna().unique()]
    spellings = {name.removesuffix("_sum") + end for name in read for end in ("", "_sum")}
    for machine, _ in machines(capture):
        known = spellings | ({"SQ_WAVES"} if read and machine.arch.counters else set())
        for metric in own_metrics(formulas, machine.arch):
            assert metric.formula
            used = formula.names(
                formula.choose(metric.formula, {*known, *LAUNCH_FACTS, *CONSTANTS})
            )
            if absent := [name for name in used if is_counter(name) and name not in known]:
                raise no_such_counter(absent[0], read, "This profile", "Collect it with --pmc.")
    every = dict(capture.metadata.formulas) | dict(formulas)
    return capture.with_metadata(formulas=tuple(every.items()))


def no_such_counter(name: str, known: Collection[str], where: str, remedy: str) -> OptionError:
    nearest = ", ".join(_nearest(name, known))
    hint = f"The nearest: {nearest}. " if nearest else ""
    return OptionError(f"{where} has no counter {name}.", hint + remedy)


def _nearest(name: str, known: Iterable[str]) -> list[str]:
    by_case = {each.upper(): each for each in known}
    return [by_case[each] for each in difflib.get_close_matches(name.upper(), by_case, n=4)]
