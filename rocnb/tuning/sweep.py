"""`Sweep`: the ranked configurations of one function."""

import functools
import numbers
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from typing_extensions import Self

from rocnb.analysis.tuning.results import Results
from rocnb.capture import Capture
from rocnb.capture.compat import user_copy
from rocnb.displayed import Displayed
from rocnb.errors import OptionError, RocnbError
from rocnb.formats.archive import sweeps
from rocnb.options import Options, StrPath
from rocnb.result import Profile
from rocnb.tuning.plan import Keywords, label
from rocnb.views.digest.plain import ROWS
from rocnb.views.wording.sweep import configuration_name, sweep_verdict

if TYPE_CHECKING:
    from rocnb.views.page import Page


class Sweep(Displayed):
    """What `rocnb.sweep` returns. docs/tuning.md describes its table.

    Example:
        >>> s = rocnb.sweep(launch, BLOCK=[64, 128, 256])
        >>> launch(**s.best())
    """

    def __init__(
        self,
        results: Results,
        captures: Sequence[Callable[[], Capture | None]],
        keywords: Sequence[Keywords] | None = None,
        options: Options | None = None,
    ) -> None:
        self._results, self._captures, self._keywords = results, captures, keywords
        self._options = options or Options()
        self._profiles: dict[int, Profile] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        """For `rocnb.open`."""
        return cls(*sweeps.read(path))

    @property
    def table(self) -> pd.DataFrame:
        """One row for each configuration: size by size, the quickest first, and failures last."""
        return user_copy(self._results.axes.join(self._results.figures, rsuffix="_measured"))

    @property
    def verdict(self) -> str:
        """The line or two that lead the result."""
        return sweep_verdict(self._results)

    @property
    def simulated(self) -> bool:
        """Whether it came from a simulated device."""
        return self._results.about.simulated

    @property
    def interrupted(self) -> bool:
        """Whether an interrupt ended it early."""
        return self._results.about.interrupted

    def best(self, /, **axes: Any) -> Keywords:
        """The arguments of the quickest configuration. An opened file has only their labels.

        Args:
            **axes: The problem size, if the sweep has several. Other axes narrow the choice.

        Example:
            >>> matmul(**s.best(n=4096))
        """
        row = self._quickest(axes)
        if self._keywords:
            return dict(self._keywords[row])
        labels = {str(name): own.iloc[row] for name, own in self._results.axes.items()}
        return {name: label(own) for name, own in labels.items() if not pd.isna(own)}

    def profile(self, row: int | None = None, /, **axes: Any) -> Profile:
        """The profile of one configuration. By default, of the quickest.

        Args:
            row: Its index in `table`.
            **axes: Or the quickest with these values.

        Example:
            >>> rocnb.compare(s.profile(BLOCK=64), s.profile())
        """
        count = len(self._captures)
        if row is None:
            row = self._quickest(axes)
        elif axes or not isinstance(row, numbers.Integral) or not -count <= row < count:
            raise OptionError(
                f"This sweep has the rows 0 to {count - 1}.", "Give one of them, or else axes."
            )
        if (row := int(row) % count) not in self._profiles:
            name = configuration_name(self._results.axes, row)
            if (capture := self._captures[row]()) is None:
                error = self._results.figures["error"].fillna("It was not reached.").iloc[row]
                raise RocnbError(f"{name} has no profile. {error}")
            self._profiles[row] = Profile(capture.with_metadata(name=name), self._options)
        return self._profiles[row]

    def to_dict(self, rows: int = ROWS) -> dict[str, Any]:
        """The verdict, each size's best and the first rows, as a few kilobytes of JSON's types.

        Args:
            rows: How many configurations, and failures, to give. `left_out` counts the rest.

        Example:
            >>> s.to_dict()["best"]
        """
        from rocnb.views.digest.sweeps import sweep_digest

        return sweep_digest(self._results, rows)

    def save(self, path: StrPath) -> None:
        """Write a `.rocnb` file with the table and every profile, which `rocnb.open` reads.

        Args:
            path: The file. One that exists is replaced only once the new one is whole.

        Example:
            >>> s.save("blocks.rocnb")
        """
        sweeps.save(self._results, (make() for make in self._captures), Path(path))

    @functools.cached_property
    def view(self) -> "Page":
        from rocnb.views.sections.tuning.sweep import sweep_page

        return sweep_page(self._results)

    def _quickest(self, axes: Keywords) -> int:
        frame, figures, about = self._results.axes, self._results.figures, self._results.about
        for name, value in axes.items():
            if name not in frame:
                raise OptionError(
                    f"There is no axis {name}.", f"Choose from {', '.join(frame.columns)}."
                )
            own = [
                row
                for row in frame.index
                if self._keywords and self._keywords[row].get(name) is value
            ]
            alike = frame[name].isin([label(value), str(label(value))])
            frame = frame[alike | frame.index.isin(own)]
        if frame.index.empty:
            raise OptionError("No configuration has these values.", "See .table.")
        if sizes := [size for size in about.sizes if frame[size].nunique(dropna=False) > 1]:
            raise OptionError(
                "Each size has its own best configuration.",
                f"Name one, such as {sizes[0]}={label(frame[sizes[0]].iloc[0])!r}.",
            )
        row = int(frame.index[0])
        if pd.isna(figures[about.ranked_by].iloc[row]):
            error = figures["error"].fillna("It was not reached.").iloc[row]
            raise RocnbError(f"No such configuration was timed. The first: {error}")
        return row
