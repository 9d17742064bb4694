"""From a sweep's axes to its configurations."""

import inspect
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from rocnb.errors import OptionError

Keywords = dict[str, Any]
_Choice = dict[str, tuple[Any, Any]]  # each axis's label and value

_MOST = 100_000


class Plan:
    """`keywords` has each configuration's arguments, and `labels` what a table shows of them."""

    def __init__(
        self,
        function: Callable[..., Any],
        listed: Iterable[Mapping[str, Any]] | None,
        axes: Keywords,
        sizes: str | Iterable[str],
    ) -> None:
        if not callable(function):
            raise OptionError(
                f"A sweep calls a function, and this is a {type(function).__name__}.",
                "Write rocnb.sweep(lambda BLOCK: launch(BLOCK), BLOCK=[64, 128]).",
            )
        # Anything else, such as a tensor, is passed to every call as it is.
        fixed = {
            name: one for name, one in axes.items() if not _is_axis(one) and not _is_plain(one)
        }
        factors = [_choices(name, one) for name, one in axes.items() if name not in fixed]
        if listed is not None:
            factors.insert(0, _listed(listed, axes))
        if np.prod([len(factor) for factor in factors], dtype=float) > _MOST:
            raise OptionError(f"These axes have over {_MOST:,} combinations.", "Sweep fewer.")
        choices = [
            {name: pair for part in parts for name, pair in part.items()}
            for parts in itertools.product(*factors)
        ]
        self.keywords = [fixed | {name: pair[1] for name, pair in one.items()} for one in choices]
        names = dict.fromkeys(name for one in choices for name in one)
        self.labels = pd.DataFrame(
            {name: _column([one.get(name, (None,))[0] for one in choices]) for name in names},
            pd.RangeIndex(len(choices)),
        )
        self.sizes = (sizes,) if isinstance(sizes, str) else tuple(sizes)
        if unknown := [size for size in self.sizes if size not in list(names)]:
            raise OptionError(
                f"sizes names axes, and {unknown[0]!r} is none.",
                f"The axes are {', '.join(names) or 'not given'}. Write n=[256, 512], sizes='n'.",
            )
        for keywords in {tuple(own): own for own in self.keywords}.values():
            _check_call(function, keywords)
        groups: dict[str, list[int]] = {}
        for row, one in enumerate(choices):
            groups.setdefault(repr([one.get(n, (None,))[0] for n in self.sizes]), []).append(row)
        self.groups = list(groups.values())

    def name(self, row: int) -> str:
        labels = ((name, own.iloc[row]) for name, own in self.labels.items())
        return ", ".join(f"{name}={label}" for name, label in labels if not pd.isna(label))


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter] | None:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # some built-in functions do not say
        return None


def label(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if _is_plain(value):
        return value
    if hasattr(value, "dtype") and hasattr(value, "shape") and not isinstance(value, type):
        return f"{value.dtype}{list(value.shape)}"
    names = (getattr(value, kind, None) for kind in ("__name__", "name"))
    return next((name for name in names if isinstance(name, str)), None) or str(value)[:200]


def _is_plain(value: Any) -> bool:
    return value is None or type(value) in (bool, int, float, str) or isinstance(value, np.generic)


def _is_axis(value: Any) -> bool:
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        return value.ndim == 1
    many = isinstance(value, Sequence | Set | Mapping | Iterator | type({}.values()))
    return many and not isinstance(value, str | bytes)


def _choices(name: str, given: Any) -> list[_Choice]:
    if isinstance(given, Mapping):
        labels, values = list(map(label, given)), list(given.values())
    else:
        # Triton takes Python's numbers, and not NumPy's.
        given = given.tolist() if hasattr(given, "tolist") else given
        values = list(itertools.islice(given, _MOST + 1)) if _is_axis(given) else [given]
        labels = _distinct(values)
    if not values:
        raise OptionError(f"The axis {name} has no values.", "Give it at least one.")
    return [{name: pair} for pair in zip(labels, values, strict=True)]


def _distinct(values: Sequence[Any]) -> list[Any]:
    """Two versions of a function often have one name."""
    labels = list(map(label, values))
    counts = Counter(labels)
    return [
        f"{own} #{place}" if counts[own] > 1 and not _is_plain(value) else own
        for place, (own, value) in enumerate(zip(labels, values, strict=True))
    ]


def _listed(listed: Any, axes: Keywords) -> list[_Choice]:
    each = list(listed) if _is_axis(listed) else []
    # As a triton.Config gives them.
    each = [one.all_kwargs() if hasattr(one, "all_kwargs") else one for one in each]
    if not each or not all(isinstance(one, Mapping) for one in each):
        raise OptionError(
            "A sweep's second argument is a list of configurations, each a dict.",
            "Give axes as keywords, such as BLOCK=[64, 128].",
        )
    if twice := [name for one in each for name in one if name in axes]:
        raise OptionError(f"{twice[0]} is both an axis and in a configuration.", "Give it once.")
    return [{name: (label(value), value) for name, value in one.items()} for one in each]


def _column(labels: list[Any]) -> Any:
    known = [own for own in labels if own is not None]
    kinds = {type(own) for own in known}
    numeric = kinds == {bool} or (
        bool not in kinds
        and all(isinstance(own, int | float) and abs(own) < 2**63 for own in known)
    )
    if not (known and numeric):
        return pd.array([None if own is None else str(own) for own in labels], "string[python]")
    return labels if len(known) == len(labels) else pd.array(labels)


def _check_call(function: Callable[..., Any], keywords: Keywords) -> None:
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise OptionError("A call of this function would not run it.", "Sweep a plain function.")
    try:
        if parameters(function) is not None:
            inspect.signature(function, follow_wrapped=False).bind(**keywords)
    except TypeError as error:
        raise OptionError(
            f"The function cannot be called with ({', '.join(keywords)}): {error}.",
            "Give it one parameter for each axis, of the same name.",
        ) from None
