"""Short names for kernels that stay distinct, however long and alike the full names are."""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from rocnb.analysis.common import cached, cells, integers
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
        self._with_backticks = [name for name in self._short if "`" in name]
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
        variants = frame["variant"].tolist() if "variant" in frame else itertools.repeat(None)
        keys: Iterable[Any] = zip(frame["kernel"].tolist(), variants, strict=False)
        return [self._labels.get(key) or self.label(*key) for key in keys]

    def shorten(self, sentence: str) -> str:
        """A sentence with each `full name` in backticks made short."""
        for name in (*sentence.split("`")[1:-1], *self._with_backticks):
            if name in self._short:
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


@cached
def kernel_labels(capture: Capture) -> list[str]:
    """By kernel id, and last for no kernel."""
    return [*kernel_names(capture).labels(distinct_kernels(capture)), UNKNOWN]


def keys_of(frame: pd.DataFrame) -> list[Key]:
    variants = integers(frame["variant"], 0).tolist() if "variant" in frame else [0] * len(frame)
    keys = zip(cells(frame["kernel"]), variants, strict=True)
    return [key for key in keys if key[0] is not None]


# Long names share most of their template arguments, so each of those is looked at once.
@functools.lru_cache(maxsize=4096)
def _unqualified(argument: str) -> str:
    return _QUALIFIER.sub("", argument)


@functools.lru_cache(maxsize=4096)
def _bare_words(argument: str) -> list[str]:
    return _WORD.findall(_unqualified(argument))


def _simplified(name: str) -> str:
    bare = ",".join(map(_unqualified, readable(printable(name).removeprefix("void ")).split(",")))
    if bare.endswith(")"):
        depth = 0
        for bracket in reversed(list(re.finditer(r"[()]", bare))):
            depth += 1 if bracket[0] == ")" else -1
            if depth == 0:
                return bare[: bracket.start()].rstrip() or bare
    return bare


def _differences(names: list[str]) -> dict[str, list[str]]:
    """For each name, its word at each place where it parts from the others."""
    arguments = (name.removeprefix("void ").split(",") for name in names)
    words = [(*itertools.chain.from_iterable(map(_bare_words, own)), "") for own in arguments]
    if len(set(words)) < len(names):
        words = [(*_WORD.findall(name), "") for name in names]
    # In sorted order, the first and the last of a group part no later than any two others.
    order = sorted(range(len(names)), key=words.__getitem__)
    found: list[list[str]] = [[] for _ in names]
    pending = [(order, 0)]
    while pending:
        group, place = pending.pop()
        first, last = words[group[0]], words[group[-1]]
        while place < len(first) and first[place] == last[place]:
            place += 1
        if place == len(first):
            continue
        word_of = {row: words[row][place] for row in group}
        for word, rows in itertools.groupby(group, word_of.__getitem__):
            branch = list(rows)
            for row in branch if word else ():
                found[row].append(word)
            if len(branch) > 1:
                pending.append((branch, place + 1))
    return dict(zip(names, found, strict=True))


def _numbered(labels: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    for label in labels:
        free = label
        while free in taken:
            free = f"{label} #{next(numbers[label])}"
        taken[free] = None
    return list(taken)
