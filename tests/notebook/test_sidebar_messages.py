"""The sidebar's requests, sent to a real kernel as the extension sends them."""

import json
import time

import pytest
from support.backends import Backend, Setup
from support.captures import demo
from support.kernel import start_kernel
from support.viewers.payloads import unpacked

from rocnb.formats.archive import read
from rocnb.notebook.cells import BEGIN
from rocnb.notebook.sidebar import CHANNEL, VERSION
from rocnb.views.render.hosts import MIME_TYPE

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
    with start_kernel(
        Backend("sim", Setup(sim="hang=endless"), folder).environment, folder
    ) as kernel:
        front = FrontEnd(kernel, folder)
        kernel.run(demo.LOAD)
        front.first_device = front.ask("device")
        for cell in (*demo.SET_UP[1:], '%%hip hung\nextern "C" __global__ void endless() {}'):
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
    assert "stochastic samples" in result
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
    assert "stochastic samples" in result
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
    data = {"version": VERSION, "action": "cancel_next", "values": {"cell_id": "cell"}}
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
    front.ask("pin", number=before)
    assert "gather" in dict(unpacked(front.ask("compare", number=after, against=before))["names"])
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


def test_the_list_and_the_result_give_one_time_for_a_run_with_regions(front):
    front.ask("profile_next", options={"regions": "lookup"}, cell_id="cell")
    [result] = front.finish_cell(front.start_cell(f"import time; time.sleep(0.3)\n{demo.LOOP}"))
    listed = front.ask("state")["runs"][0]["time"]
    assert f" {listed} without the profiler" in " ".join(result.split())


@pytest.mark.parametrize("typed", ["all", " All ", "lookup, all", " ", ","])
def test_all_regions_means_everything(front, typed):
    front.ask("profile_next", options={"regions": typed}, cell_id="cell")
    [result] = front.finish_cell(front.start_cell("step()"))
    assert "3 of 3 launches recorded" in result


def test_a_request_that_comes_as_code_profiles_the_cell_and_is_cancelled_only_by_its_own(front):
    values = {"options": NO_OPTIONS, "cell_id": "second"}
    request = json.dumps({"version": VERSION, "action": "profile_next", "values": values})
    for cancelled, results in (("first", 1), ("second", 0)):
        front.kernel.run(f"rocnb.notebook.sidebar.obey(get_ipython(), {request!r})")
        front.ask("cancel_next", cell_id=cancelled)
        assert len(front.finish_cell(front.start_cell("step()", "second"))) == results


def test_runs_from_python_are_listed_once_with_their_cell_and_files_are_not(front):
    before = front.ask("state")["runs"][0]["number"]
    code = """with rocnb.profile(name="mine", save="mine.rocnb"):
    step()
_ = rocnb.open("mine.rocnb")"""
    front.finish_cell(front.start_cell(code, "python"))
    run = front.ask("state")["runs"][0]
    assert (run["number"], run["name"], run["cellId"]) == (before + 1, "mine", "python")
    assert len(front.finish_cell(front.start_cell("%%rocprof --baseline mine\nstep()"))) == 2


def test_the_state_tells_when_the_device_has_been_chosen_again(front):
    before = front.ask("state")["armed"]
    assert front.ask("state")["armed"] == before
    front.kernel.run("rocnb.arm(device='sim')")
    assert front.ask("state")["armed"] != before


def test_a_tab_gets_its_detail_while_a_cell_runs(front):
    number = front.profile()
    cell = front.start_cell(UNTIL_TOLD)
    front.wait(cell, "stream")
    assert front.ask("show", number=number)["address"]
    assert front.ask("piece", number=number, name="names")
    (front.folder / "enough").touch()
    front.finish_cell(cell)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["is interrupted", "has ended"])
def test_an_interrupt_ends_the_wait_for_a_hung_kernel_and_keeps_the_run(front, ending):
    """Last in this file, since the GPU stays busy."""
    cell = front.start_cell("""import os, time
def until(name):
    print(name, flush=True)
    while not os.path.exists(name):
        time.sleep(0.02)
    os.remove(name)
until("recording"); hung.endless[1, 64](); until("enough")""")
    front.wait(cell, "stream")
    front.ask("start", options={"wait": 3600})
    (front.folder / "recording").touch()
    front.wait(cell, "stream", text="enough\n")
    data = {"version": VERSION, "action": "stop", "values": {}}
    stop = front.send("comm_msg", {"comm_id": CHANNEL, "data": data}, front.subshell)
    front.wait(stop, "status", execution_state="busy")
    if ending == "has ended":
        (front.folder / "enough").touch()
    time.sleep(0.5)  # for both threads to reach their waits
    front.kernel.manager.interrupt_kernel()

    front.wait(stop, "comm_msg")
    front.wait(cell, "status", execution_state="idle")
    number = front.replies(stop, "comm_msg")[0]["data"]["result"]
    assert "never reported an end" in " ".join(
        unpacked(front.ask("show", number=number))["warnings"]
    )
    errors = front.replies(cell, "error")
    assert len(errors) == (ending == "is interrupted")
    assert "callback" not in str(front.replies(cell, "stream")) + str(errors)
