"""The sidebar's requests, sent to a real kernel as the extension sends them."""

import pytest
from support.backends import Backend, Setup
from support.captures import demo
from support.kernel import start_kernel
from support.viewers.payloads import unpacked

from rocnb.formats.archive import read
from rocnb.notebook.cells import BEGIN
from rocnb.notebook.sidebar import CHANNEL, VERSION
from rocnb.views.model.messages import MIME_TYPE

NO_OPTIONS = {"block": [], "regions": "", "sample": False}
UNTIL_TOLD = """import os, time
from concurrent.futures import ThreadPoolExecutor
step(); print("began", flush=True)
while not os.path.exists("enough"):
    step()
    time.sleep(0.02)
os.remove("enough"); step()
ThreadPoolExecutor().submit(print, "from a thread", flush=True).result()"""


class FrontEnd:
    def __init__(self, kernel, folder):
        self.kernel, self.client, self.folder = kernel, kernel.client, folder
        self.messages = []
        self.client.control_channel.send(self.client.session.msg("create_subshell_request", {}))
        self.subshell = self.client.get_control_msg(timeout=120)["content"]["subshell_id"]

    def send(self, kind, content, subshell=None, metadata=None):
        message = self.client.session.msg(kind, content, metadata=metadata)
        message["header"]["subshell_id"] = subshell
        self.client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def replies(self, request, kind):
        return [
            message["content"]
            for message in self.messages
            if message["parent_header"].get("msg_id") == request and message["msg_type"] == kind
        ]

    def wait(self, request, kind, **content):
        while not any(content.items() <= one.items() for one in self.replies(request, kind)):
            self.messages.append(self.client.get_iopub_msg(timeout=120))

    def start_cell(self, code, cell_id="cell"):
        content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
        return self.send("execute_request", content, metadata={"cellId": cell_id})

    def finish_cell(self, request):
        """The text of the results under the cell."""
        self.wait(request, "status", execution_state="idle")
        assert self.replies(request, "error") == []
        shown = [one["data"] for one in self.replies(request, "display_data")]
        return [one["text/plain"] for one in shown if "text/html" in one]

    def answer(self, action, version=VERSION, **values):
        data = {"version": version, "action": action, "values": values}
        request = self.send("comm_msg", {"comm_id": CHANNEL, "data": data}, self.subshell)
        self.wait(request, "status", execution_state="idle")
        [reply] = self.replies(request, "comm_msg")
        return reply["data"]

    def ask(self, action, **values):
        answer = self.answer(action, **values)
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def profile(self, options=""):
        self.finish_cell(self.start_cell(f"%%rocprof -q {options}\nstep()"))
        return self.ask("state")["runs"][0]["number"]


@pytest.fixture(scope="module")
def front(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sidebar")
    with start_kernel(Backend("sim", Setup(), folder).environment, folder) as kernel:
        front = FrontEnd(kernel, folder)
        kernel.run(demo.LOAD)
        front.first_device = front.ask("device")
        for cell in demo.SET_UP[1:]:
            kernel.run(cell)
        yield front


def test_the_device_comes_with_doctors_checks(front):
    assert "simulated" in front.first_device["device"]
    assert any("SIMULATED" in check["detail"] for check in front.first_device["checks"])
    assert all("remedy" in check for check in front.first_device["checks"])


def test_only_the_next_run_of_the_chosen_cell_is_profiled(front):
    options = {"block": ["21"], "regions": "lookup, it's {odd} $too", "sample": True}
    front.ask("profile_next", options=options, cell_id="chosen")
    assert front.finish_cell(front.start_cell("step()", "other")) == []
    request = front.start_cell("step()\n6 * 7", "chosen")
    [result] = front.finish_cell(request)
    assert "1 of 1 launch recorded" in result
    assert "Stalls" in result
    [value] = front.replies(request, "execute_result")
    assert value["data"]["text/plain"] == "42"
    run = front.ask("state")["runs"][0]
    assert (run["cellId"], run["executionCount"]) == ("chosen", value["execution_count"])
    assert (run["topKernel"], run["simulated"]) == ("100.0% gather", True)
    chosen = front.kernel.evaluate("(rocnb.last().options.regions, rocnb.last().options.sample)")
    assert chosen == (("lookup", "it's {odd} $too"), True)
    assert front.finish_cell(front.start_cell("step()", "chosen")) == []


def test_several_blocks_are_collected_together(front):
    front.ask("profile_next", options={"block": ["21", "12"]}, cell_id="cell")
    [result] = front.finish_cell(front.start_cell(demo.LOOP))
    assert "Waiting for memory" in result
    assert "Local Data Share" in result


def test_a_running_cell_is_recorded_and_keeps_its_output_and_its_status(front):
    cell = front.start_cell(UNTIL_TOLD)
    front.wait(cell, "stream")
    front.ask("start", options=NO_OPTIONS)
    assert "already running" in front.answer("start", options=NO_OPTIONS)["error"]
    assert front.ask("state")["recording"]
    number = front.ask("stop")
    assert unpacked(front.ask("show", number=number))["simulated"]
    front.ask("start", options=NO_OPTIONS)
    (front.folder / "enough").touch()

    [result] = front.finish_cell(cell)
    assert "gather" in result
    assert "from a thread" in "".join(one["text"] for one in front.replies(cell, "stream"))
    statuses = [one["execution_state"] for one in front.replies(cell, "status")]
    assert statuses.count("busy") > 1
    state = front.ask("state")
    assert (state["recording"], state["running"]) == (False, False)


def test_a_request_between_cells_does_not_make_the_next_one_wait_for_a_cell(front):
    data = {"version": VERSION, "action": "cancel_next", "values": {}}
    front.wait(front.send("comm_msg", {"comm_id": CHANNEL, "data": data}), "comm_msg")
    cell = front.start_cell(UNTIL_TOLD)
    front.wait(cell, "stream")
    assert front.ask("state")["running"]
    (front.folder / "enough").touch()
    front.finish_cell(cell)


def test_a_request_that_is_answered_as_a_profile_begins_does_not_end_it(front):
    """The request is held open from before the profile's start until after it."""
    front.kernel.run("""import comm, threading
began, recording = threading.Event(), threading.Event()
slow = comm.create_comm(target_name="slow", comm_id="slow", primary=False)
slow.on_msg(lambda _: began.set() or recording.wait(60))
comm.get_comm_manager().register_comm(slow)""")
    cell = front.start_cell(f"""print("waiting", flush=True); began.wait(60)
get_ipython().{BEGIN}("-q"); recording.set()
{UNTIL_TOLD}
assert rocnb._native.active()""")
    front.wait(cell, "stream")
    request = front.send("comm_msg", {"comm_id": "slow", "data": {}}, front.subshell)
    front.wait(request, "status", execution_state="idle")
    (front.folder / "enough").touch()
    front.finish_cell(cell)
    assert front.ask("state")["runs"][0]["cellId"] == "cell"


def test_the_cell_that_loads_rocnb_can_be_recorded_too(front):
    cell = front.start_cell(f"%reload_ext rocnb\n{UNTIL_TOLD}", "loader")
    front.wait(cell, "stream")
    front.ask("start", options=NO_OPTIONS)
    (front.folder / "enough").touch()
    assert len(front.finish_cell(cell)) == 1
    assert front.ask("state")["runs"][0]["cellId"] == "loader"


def test_a_run_is_compared_with_the_pinned_one(front):
    before, after = front.profile(), front.profile()
    assert "No run is pinned" in front.answer("compare", number=after)["error"]
    front.ask("pin", number=before)
    assert "gather" in dict(unpacked(front.ask("compare", number=after))["names"])
    front.ask("remove", number=before)
    assert not any(run["pinned"] for run in front.ask("state")["runs"])


def test_an_export_asks_before_replacing_and_says_what_it_left_out(front):
    number, path = front.profile("--block 21 --name kept"), front.folder / "run.rocnb"
    path.write_text("mine")
    where = {"number": number, "path": path.name, "format": "rocnb"}
    assert front.ask("export", **where, replace=False) is None
    assert path.read_text() == "mine"
    assert str(path) in front.ask("export", **where, replace=True)[0]
    assert read(path).metadata.name == "kept"
    said = front.ask("export", number=number, path="t.pftrace", format="perfetto", replace=False)
    assert any("samples" in sentence for sentence in said[1:])


@pytest.mark.parametrize(
    ("action", "values", "cause"),
    [
        ("state", {"version": VERSION + 1}, "Install the same version"),
        ("start", {"options": NO_OPTIONS}, "No cell is running"),
        ("stop", {}, "Nothing is being recorded"),
        ("show", {"number": 999}, "no longer in memory"),
        ("profile_next", {"options": {"block": ["99"]}, "cell_id": "x"}, "99"),
    ],
)
def test_a_bad_request_names_its_cause(front, action, values, cause):
    error = front.answer(action, **values)["error"]
    assert cause in error
    assert "report this" not in error


def test_a_click_reaches_the_profile_that_was_displayed(front):
    reply = front.kernel.run("%%rocprof -o p\nstep()")
    packed = reply.displays[-1][MIME_TYPE]
    data = {"address": packed["address"], "selection": {"kernel": "reduce"}}
    front.send("comm_msg", {"comm_id": "rocnb.selection", "data": data})
    assert front.kernel.evaluate("p.selection.kernel") == "reduce"
