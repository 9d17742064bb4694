"""Short names for kernels that stay distinct, however long and alike the full names are."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.kernels.ids import distinct_kernels
from rocnb.analysis.kernels.variants import chosen, differences, spelt
from rocnb.capture import Capture
from rocnb.views.model.formats import clip, printable
from rocnb.views.model.libraries import readable

UNKNOWN = "(unknown kernel)"
Key = tuple[str | None, int]  # full name and variant

_LIMIT, _MOST_DETAIL = 56, 140
_QUALIFIER = re.compile(r"\(anonymous namespace\)::|\b\w+::")
_WORD = re.compile(r"\b\w{1,24}\b|[^\W_]{1,20}")


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Each name without its namespaces and arguments, plus the words that set it apart."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[clip(_simplified(name), _LIMIT)].append(name)
    short = {}
    for label, group in alike.items():
        if len(group) == 1:
            short[group[0]] = label
            continue
        for name, words in _differences(group).items():
            hint = clip(", ".join(words if len(words) < 3 else (words[0], words[-1])), 34)
            short[name] = f"{clip(label, _LIMIT - len(hint))} [{hint}]" if hint else label
    return dict(zip(short, _numbered(short.values()), strict=True))


class KernelNames:
    """The label of each kernel and variant. Views use it to refer to one another's kernels."""

    def __init__(self, keys: Iterable[Key], details: Mapping[Key, str] | None = None) -> None:
        """`details` say what sets a variant apart, in place of its number."""
        details = details or {}
        distinct = list(dict.fromkeys(keys))
        self._short = short_names(name for name, _ in distinct if name is not None)
        variants = Counter(name for name, _ in distinct)
        labels = [
            self._short[name]
            + (f" ({details.get((name, variant), f'variant {variant}')})" * (variants[name] > 1))
            if name is not None
            else UNKNOWN
            for name, variant in distinct
        ]
        self._labels = dict(zip(distinct, _numbered(labels), strict=True))
        self.keys = {label: key for key, label in self._labels.items()}

    def label(self, name: Any, variant: Any = None) -> str:
        if pd.isna(name):
            return UNKNOWN
        if not pd.isna(variant) and (name, variant) in self._labels:
            return self._labels[name, variant]
        return self._short.get(name) or short_names([name])[name]

    def labels(self, frame: pd.DataFrame) -> list[str]:
        """For each row of a frame with `kernel` and, perhaps, `variant`."""
        variants = frame["variant"] if "variant" in frame else itertools.repeat(None)
        return [self.label(*key) for key in zip(frame["kernel"], variants, strict=False)]

    def shorten(self, sentence: str) -> str:
        """A sentence with each `full name` in backticks made short."""
        for name in self._short:
            if name in sentence:
                sentence = sentence.replace(f"`{name}`", f"`{self._short[name]}`")
        return sentence


@cached
def kernel_names(capture: Capture) -> KernelNames:
    keys, differing, picked = (
        keys_of(distinct_kernels(capture)),
        differences(capture),
        chosen(capture),
    )
    details = {
        key: "chosen: " * int(picked[kernel])
        + (printable(clip(spelt(differing.get(kernel, {})), _MOST_DETAIL)) or f"variant {key[1]}")
        for kernel, key in enumerate(keys)
        if kernel in differing or picked[kernel]
    }
    return KernelNames(keys, details)


def keys_of(frame: pd.DataFrame) -> list[Key]:
    named = frame[frame["kernel"].notna()]
    variants = named["variant"].fillna(0) if "variant" in named else [0] * len(named)
    return [(name, int(variant)) for name, variant in zip(named["kernel"], variants, strict=True)]


def _simplified(name: str) -> str:
    bare = _QUALIFIER.sub("", readable(printable(name).removeprefix("void ")))
    if bare.endswith(")"):
        depth = 0
        for bracket in reversed(list(re.finditer(r"[()]", bare))):
            depth += 1 if bracket[0] == ")" else -1
            if depth == 0:
                return bare[: bracket.start()].rstrip() or bare
    return bare


def _differences(names: list[str]) -> dict[str, list[str]]:
    """For each name, its word at each place where it parts from the others."""
    words = {name: _WORD.findall(_QUALIFIER.sub("", name.removeprefix("void "))) for name in names}
    if len({tuple(own) for own in words.values()}) < len(names):
        words = {name: _WORD.findall(name) for name in names}
    found: dict[str, list[str]] = {name: [] for name in names}
    pending = [(names, 0)]
    while pending:
        group, start = pending.pop()
        columns = itertools.zip_longest(*(words[name][start:] for name in group))
        for place, column in enumerate(columns, start):
            if len(set(column)) == 1:
                continue
            branches = defaultdict(list)
            for name, word in zip(group, column, strict=True):
                branches[word].append(name)
                found[name] += [word] if word else []
            pending += [(branch, place + 1) for branch in branches.values() if len(branch) > 1]
            break
    return found


def _numbered(labels: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    for label in labels:
        free = label
        while free in taken:
            free = f"{label} #{next(numbers[label])}"
        taken[free] = None
    return list(taken)
