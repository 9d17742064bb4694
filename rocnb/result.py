"""`Profile`: the tables, charts and files of one run."""

import functools
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import pandas as pd
from typing_extensions import Self

from rocnb.analysis.common import cached
from rocnb.analysis.completeness import Completeness, completeness
from rocnb.analysis.elapsed.summary import Elapsed, elapsed
from rocnb.analysis.filter import apply_options
from rocnb.capture import Capture
from rocnb.capture.compat import user_copy
from rocnb.capture.model import UserCapture
from rocnb.displayed import Displayed
from rocnb.errors import RocnbError
from rocnb.options import Options, StrPath
from rocnb.progress import working
from rocnb.views.catalog import TABLES
from rocnb.views.digest.plain import ROWS
from rocnb.views.wording.verdict import verdict

if TYPE_CHECKING:
    from rocnb.comparison import Comparison
    from rocnb.views.page import Output
    from rocnb.views.result import ResultView


# The tables that read instructions, and so wait until every sampled kernel is disassembled.
_NEED_CODE = ("instructions", "lines", "blame", "instruction_mix", "findings")

_for_users = cached(UserCapture.like)


class _Table:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        self.__doc__ = TABLES[name].__doc__  # for `help()`

    @overload
    def __get__(self, profile: None, owner: type) -> Self: ...
    @overload
    def __get__(self, profile: "Profile", owner: type) -> pd.DataFrame: ...
    def __get__(self, profile: "Profile | None", owner: type) -> "pd.DataFrame | Self":
        if profile is None:
            return self
        capture = profile._whole if self._name in _NEED_CODE else profile._so_far
        return user_copy(TABLES[self._name](capture))


class Profile(Displayed):
    """One run. Its tables are plain DataFrames, described in docs/reference.md.

    Get one from `%%rocprof -o p`, `rocnb.profile`, `rocnb.launch`, `rocnb.attach` or `rocnb.open`.

    Example:
        >>> p = rocnb.open("run.rocnb")
        >>> p.kernels.head()
    """

    dispatches = _Table()
    kernels = _Table()
    kernel_sizes = _Table()
    operators = _Table()
    modules = _Table()
    markers = _Table()
    regions = _Table()
    copies = _Table()
    api_calls = _Table()
    instructions = _Table()
    stalls = _Table()
    lines = _Table()
    blame = _Table()
    instruction_mix = _Table()
    pipes = _Table()
    waves = _Table()
    iterations = _Table()
    findings = _Table()
    counters = _Table()
    metrics = _Table()
    idle = _Table()
    idle_lines = _Table()
    gaps = _Table()
    python_lines = _Table()
    library_lines = _Table()
    generated_kernels = _Table()
    stacks = _Table()
    sampled_functions = _Table()
    calls = _Table()
    functions = _Table()
    locks = _Table()
    gpu_metrics = _Table()
    overhead = _Table()
    processes = _Table()
    ranks = _Table()
    steps = _Table()
    collectives = _Table()
    communication = _Table()
    memory = _Table()
    allocations = _Table()

    def __init__(
        self, capture: Capture | None, options: Options, baseline: "Profile | None" = None
    ) -> None:
        self._capture = Capture.like(capture) if capture else None
        self._baseline = baseline
        self._views: dict[Capture, ResultView] = {}  # the first result, and then the whole one
        self.options = options

    def fill(self, capture: Capture) -> None:
        """Called when the profiled block ends."""
        self._capture = Capture.like(capture)

    @property
    def finished(self) -> bool:
        """False while its block is still running."""
        return self._capture is not None

    @property
    def capture(self) -> Capture:
        """A copy of the raw tables, whose columns may change between releases."""
        return _for_users(self._whole)

    @property
    def capture_so_far(self) -> Capture:
        """The raw tables at once. Of many sampled kernels, some may have no instructions yet."""
        return _for_users(self._so_far)

    @property
    def _whole(self) -> Capture:
        self._capture = self._so_far.whole()
        return self._capture

    @property
    def _so_far(self) -> Capture:
        if self._capture is None:
            raise RocnbError("This profile is still running.", "Read it after its block has ended.")
        return self._capture

    @property
    def name(self) -> str | None:
        """As given by `--name`."""
        return self.options.name or self._so_far.metadata.name

    @property
    def device(self) -> str | None:
        """What it ran on."""
        return self._so_far.metadata.device

    @property
    def simulated(self) -> bool:
        """Whether it came from a simulated device."""
        return self._so_far.metadata.simulated

    @property
    def completeness(self) -> Completeness:
        """How much of what happened is in the tables."""
        return completeness(self._so_far)

    @property
    def elapsed(self) -> Elapsed:
        """How long the run took as recorded, and an estimate of that with no profiler."""
        return elapsed(self._so_far)

    @property
    def verdict(self) -> str:
        """The line or two that lead the result."""
        return verdict(self._so_far)

    @functools.cached_property
    def comparison(self) -> "Comparison | None":
        """Against `--baseline`, if that was given."""
        from rocnb.comparison import Comparison

        return Comparison(self._baseline, self, dict(self.options.pair)) if self._baseline else None

    def filter(self, **options: Any) -> "Profile":
        """A narrower profile, by `kernel`, `dispatch` or `gpu_id`, or one shown another way.

        Args:
            **options: `kernel` takes parts of names, or positions in the kernel table. `dispatch`
                takes dispatch ids, and `gpu_id` GPU numbers. Options for display, such as
                `pc_sampling_rows`, apply too.

        Example:
            >>> p.filter(kernel="gemm", gpu_id=0)
        """
        checked = Options.from_keywords("filter", options)
        return Profile(apply_options(self._so_far, checked).whole(), checked)

    @property
    def view(self) -> "ResultView":
        """The result with every section: `.text()` and `.html()`."""
        from rocnb.views.model.parts import ViewSettings
        from rocnb.views.result import ResultView

        settings = ViewSettings(
            sorting=self.options.pc_sampling_sorting_type,
            rows=self.options.pc_sampling_rows,
            list_stats=self.options.list_stats,
            show=self.options.show,
        )
        capture = self._so_far
        if capture not in self._views:
            selected = next((view.selected for view in self._views.values()), None)
            self._views[capture] = ResultView(capture, settings, selected)
        return self._views[capture]

    def to_dict(self, rows: int = ROWS) -> dict[str, Any]:
        """The verdict, completeness, findings and top tables, as a few kilobytes of JSON's types.

        docs/agents.md describes the keys. With a baseline, `comparison` holds that too.

        Args:
            rows: How many findings, and rows of each table, to give. `left_out` counts the rest.

        Example:
            >>> p.to_dict()["findings"][0]["advice"]
        """
        from rocnb.views.digest.runs import profile_digest

        digest = profile_digest(self._whole, self.name, rows)
        return digest | ({"comparison": self.comparison.to_dict(rows)} if self.comparison else {})

    def save(self, path: StrPath) -> None:
        """Write a `.rocnb` file, which `rocnb.open` reads on any machine.

        Args:
            path: The file. One that exists is replaced only once the new one is whole.

        Example:
            >>> p.save("run.rocnb")
        """
        from rocnb.formats.archive import save

        save(self._whole.with_metadata(name=self.name), Path(path))

    def export(self, path: StrPath, format: str | None = None) -> tuple[str, ...]:
        """Write "perfetto", "rocpd", "db", "html" or "csv". Says what that format cannot hold.

        Args:
            path: The file, or for "csv" the folder.
            format: By default the name decides: .pftrace, .rocpd, .db, .html, or a folder.

        Example:
            >>> p.export("run.pftrace")
        """
        from rocnb.formats.export import export

        with working(f"Writing {Path(path).name}"):
            left_out = export(self._whole, Path(path), format)
        for sentence in left_out:
            warnings.warn(sentence, stacklevel=2)
        return left_out

    def _answer(self) -> "ResultView | None":
        from rocnb.views.result import answer_alone

        # Under a comparison it is not what the user reads first.
        is_first = not (self._views or self._baseline or self.options.list_stats)
        return answer_alone(self._so_far) if is_first else None

    def __repr__(self) -> str:
        return super().__repr__() if self.finished else "<rocnb.Profile, still running>"

    def _repr_mimebundle_(self, pictures: bool = True, **_: object) -> "Output":
        return super()._repr_mimebundle_(pictures) if self.finished else {"text/plain": repr(self)}
