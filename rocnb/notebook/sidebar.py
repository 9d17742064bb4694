"""The kernel's side of the JupyterLab sidebar. labextension/src/lab/link.ts is the other.

Requests arrive on a subshell's thread, so that they are answered while a cell runs.
"""

import dataclasses
import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import comm

from rocnb import api
from rocnb.devices.arming import times_armed
from rocnb.errors import RocnbError
from rocnb.notebook.recorder import Recorder
from rocnb.notebook.runs import Run, Runs
from rocnb.options import BLOCKS, Options
from rocnb.progress import reporting_to

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

CHANNEL = "rocnb.sidebar"
VERSION = 2
_USED_SUBSHELL = "rocnb.subshell"
# Other windows ask for the state again after these.
_CHANGES = ("start", "stop", "pin", "remove")

_log = logging.getLogger("rocnb")
_sidebars: dict["InteractiveShell", "_Sidebar"] = {}


def register(shell: "InteractiveShell", runs: Runs) -> None:
    unregister(shell)
    _sidebars[shell] = _Sidebar(Recorder(shell, runs), runs)


def unregister(shell: "InteractiveShell") -> None:
    if sidebar := _sidebars.pop(shell, None):
        sidebar.close()


def is_recording(shell: "InteractiveShell") -> bool:
    return shell in _sidebars and _sidebars[shell].recording


def obey(shell: "InteractiveShell", request: str) -> None:
    """For a request that must keep its place among the queued cells, and so comes as code."""
    _sidebars[shell].answer(json.loads(request))


class _Sidebar:
    def __init__(self, recorder: Recorder, runs: Runs) -> None:
        self._recorder, self._runs = recorder, runs
        self._actions = {
            "state": self._state,
            "device": _device,
            "profile_next": lambda options, cell_id: recorder.profile_next(
                _checked(options), cell_id
            ),
            "cancel_next": recorder.cancel_next,
            "start": lambda options: recorder.start(_checked(options)),
            "stop": lambda: recorder.stop().number,
            "show": lambda number: runs.get(number).profile.view.addressed,
            "piece": lambda number, name: runs.get(number).profile.view.piece(name),
            "pin": runs.pin,
            "remove": runs.remove,
            "compare": self._compare,
            "export": self._export,
        }
        # Not announced, so other front ends see no error. Ours finds it among the kernel's comms.
        self._channel = comm.create_comm(target_name=CHANNEL, comm_id=CHANNEL, primary=False)
        self._channel.on_msg(self._receive)
        # ipykernel 7.4 would send each request to the subshell of the one before.
        self._channel._reply_subshell_for = None  # type: ignore[attr-defined]
        comm.get_comm_manager().register_comm(self._channel)

    @property
    def recording(self) -> bool:
        return self._recorder.recording

    def close(self) -> None:
        self._recorder.close()
        self._channel.close()

    def _receive(self, message: dict[str, Any]) -> None:
        request = message["content"]["data"]
        if subshell := message["header"].get("subshell_id"):
            _keep_for_all_windows(subshell)
        with self._recorder.unnoticed():
            try:
                with reporting_to(_log.debug):
                    answer = {"result": self.answer(request)}
            except RocnbError as error:
                answer = {"error": str(error)}
            except Exception as error:
                _log.debug("The sidebar's request failed", exc_info=True)
                answer = {"error": f"rocnb failed with {error!r}. Please report this."}
            changed = request.get("action") in _CHANGES
            self._channel.send({"version": VERSION, "changed": changed, **answer})

    def answer(self, request: dict[str, Any]) -> Any:
        if request.get("version") != VERSION:
            raise RocnbError(
                f"The sidebar speaks version {request.get('version')}, and this kernel version "
                f"{VERSION}.",
                "Install the same version of rocnb for JupyterLab and for the kernel.",
            )
        action: Any = self._actions[request["action"]]
        return action(**request["values"])

    def _state(self) -> dict[str, Any]:
        return {
            "series": self._runs.series,
            "armed": times_armed(),
            "runs": [self._describe(run) for run in self._runs.newest_first()],
            "limit": self._runs.limit,
            "blocks": [block for block in BLOCKS.items() if block[0] not in ("0", "1")],
            "recording": self._recorder.recording,
            "running": self._recorder.running,
        }

    def _describe(self, run: Run) -> dict[str, Any]:
        from rocnb.views.sections.summary import brief  # not before there is a run: it loads pandas

        return {
            "number": run.number,
            "name": run.profile.name,
            "executionCount": run.execution_count,
            "cellId": run.cell_id,
            "pinned": run is self._runs.pinned,
            **brief(run.profile._so_far),
        }

    def _compare(self, number: int, against: int) -> Any:
        before, after = (self._runs.get(one).profile for one in (against, number))
        return api.compare(before, after).view.whole

    def _export(self, number: int, path: str, format: str, replace: bool) -> list[str] | None:
        """What was written and what it could not hold, or None if something is there already."""
        # `Profile.export` would warn under the running cell.
        from rocnb.formats.export import export

        profile, target = self._runs.get(number).profile, Path(path).expanduser().absolute()
        if target.exists() and not replace:
            return None
        if format == "rocnb":
            profile.save(target)
            return [f"Wrote `{target}`."]
        return [f"Wrote `{target}`.", *export(profile._whole, target, format)]


def _keep_for_all_windows(subshell: str) -> None:
    """The list of comms is all that a new page can read while a cell runs."""
    manager = comm.get_comm_manager()
    if subshell not in manager.comms:
        mark = comm.create_comm(target_name=_USED_SUBSHELL, comm_id=subshell, primary=False)
        manager.register_comm(mark)


def _device() -> dict[str, Any]:
    report = api.doctor()
    return {"device": report.device, "checks": list(map(dataclasses.asdict, report.checks))}


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value}
    names = [name.strip() for name in given.pop("regions", "").split(",")]
    if any(names) and "all" not in map(str.lower, names):
        given["regions"] = list(filter(None, names))
    checked = Options.from_keywords("cell", given)
    return {name: getattr(checked, name) for name in given}
