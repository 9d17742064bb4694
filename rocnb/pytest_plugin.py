"""The `rocnb_guard` fixture, which checks a test's GPU work against a saved baseline.

pytest imports this in every session, so it loads nothing heavy until a test uses it.
"""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import rocnb
from rocnb.devices.arming import current_device
from rocnb.options import StrPath

if TYPE_CHECKING:
    from rocnb.analysis.compare.matching import Pairs

_SAVE = "--rocnb-save"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("rocnb").addoption(
        _SAVE, action="store_true", help="save rocnb_guard's baselines instead of checking them"
    )


def pytest_collection_finish(session: pytest.Session) -> None:
    """The collector must be in place before any test's first GPU call."""
    if any("rocnb_guard" in getattr(item, "fixturenames", ()) for item in session.items):
        # An error here is raised again by the test that needs the device.
        with contextlib.suppress(rocnb.RocnbError):
            current_device()


class Guard:
    """`with rocnb_guard(slower="5%"):` profiles the block, and checks it when it ends."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request = request
        self._blocks = 0
        self.comparison: rocnb.Comparison | None = None  # the newest

    @contextlib.contextmanager
    def __call__(
        self,
        baseline: StrPath | None = None,
        *,
        pairs: "Pairs | None" = None,
        **keywords: Any,
    ) -> Iterator["rocnb.Profile"]:
        """`keywords` are the limits of `Comparison.check`, and the options of `rocnb.profile`."""
        from rocnb.analysis.compare.guard import Limits
        from rocnb.options.declared import GUARDED

        __tracebackhide__ = True
        limits = {name: keywords.pop(name) for name in GUARDED if name in keywords}
        Limits.parse(**limits)
        self._blocks += 1
        path = self._request.path.parent / (baseline or self._default_path())
        saving = self._request.config.getoption(_SAVE)
        if not saving and not path.exists():
            raise rocnb.FileError(
                f"There is no baseline at {path}.", f"Make it with pytest {_SAVE}."
            )
        with rocnb.profile(**keywords) as profile:
            yield profile
        if saving:
            # A run that could not even pass against itself must not replace a good baseline.
            rocnb.Comparison(profile, profile).check(**limits)
            path.parent.mkdir(parents=True, exist_ok=True)
            profile.save(path)
            return
        self.comparison = rocnb.Comparison(rocnb.open(path), profile, pairs)
        self._request.node.add_report_section("call", "rocnb", repr(self.comparison))
        self.comparison.check(**limits)

    def _default_path(self) -> Path:
        """A name that a file system would change gets a hash, so that no two tests share one."""
        test = self._request.node.nodeid.partition("::")[2]
        name = re.sub(r"[^a-z0-9_-]+", "-", test.lower())[:100].strip("-")
        if name != test:
            name += "-" + hashlib.sha256(test.encode()).hexdigest()[:8]
        number = f".{self._blocks}" if self._blocks > 1 else ""
        return Path("baselines", self._request.path.stem, f"{name}{number}.rocnb")


@pytest.fixture
def rocnb_guard(request: pytest.FixtureRequest) -> Guard:
    """Fail if a block's GPU work is worse than in its saved baseline."""
    return Guard(request)
