"""A result's static pictures follow it in JupyterLab, and come with it everywhere else."""

import os

import pytest
from support.kernel import start_kernel

pytestmark = pytest.mark.slow

CELL = "%%rocprof\nlaunch()"
SET_UP = """
import rocnb, threading, time
kernel = rocnb.hip.compile('extern "C" __global__ void A(int* p) { *p = 1; }').A[1, 64]
memory = rocnb.hip.empty(1, "int32")
launch = lambda: kernel(memory)
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    environment = os.environ | {"ROCNB_DEVICE": "sim"}
    with start_kernel(environment, tmp_path_factory.mktemp("sim")) as kernel:
        kernel.run("%load_ext rocnb")
        kernel.run(SET_UP)
        yield kernel


def results(kernel, cells, updates):
    """What JupyterLab would receive of results, in order, until the cells and updates are in."""
    client, found = kernel.client, []
    for code in cells:
        content = {"code": code, "silent": False}
        request = client.session.msg("execute_request", content, metadata={"deletedCells": []})
        client.shell_channel.send(request)
    running = True
    while running or updates:
        message = client.get_iopub_msg(timeout=120)
        kind, content = message["msg_type"], message["content"]
        assert kind != "error", content
        if kind == "status" and message["parent_header"].get("msg_id") == request["msg_id"]:
            running = content["execution_state"] != "idle"
        elif kind == "stream" or "text/html" in content.get("data", {}):
            found.append((kind, content))
            updates -= kind == "update_display_data"
    return found


def test_the_pictures_follow_and_nothing_else_changes(kernel):
    (_, first), (kind, second) = results(kernel, [CELL], updates=1)
    assert (kind, second["transient"]) == ("update_display_data", first["transient"])
    before, after = first["data"].pop("text/html"), second["data"].pop("text/html")
    assert "is still being drawn" in before
    assert "<img" in after
    assert "is still being drawn" not in after
    assert first["data"] == second["data"]


def test_no_picture_is_drawn_during_a_later_profile(kernel):
    later = '%%rocprof\nprint("began", flush=True); time.sleep(2); print("ended", flush=True)'
    found = results(kernel, [CELL, later + "; launch()"], updates=2)
    kinds = [kind for kind, _ in found]
    began = kinds.index("stream")
    assert kinds[began + 1] == "stream"
    updates = [content for kind, content in found if kind == "update_display_data"]
    assert all("<img" in content["data"]["text/html"] for content in updates)


def test_a_captured_result_is_one_whole_output(kernel):
    results(kernel, ["%%capture caught\n%rocprof launch()"], updates=0)
    outputs = "[one.data['text/html'] for one in caught.outputs if 'text/html' in one.data]"
    assert kernel.evaluate(f"['<img' in html for html in {outputs}]") == [True]


def test_another_client_gets_the_whole_result_before_its_cell_ends(kernel):
    [result] = kernel.run(CELL).displays
    assert "<img" in result["text/html"]
