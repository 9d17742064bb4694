"""A result comes in steps in JupyterLab, and whole everywhere else."""

import os

import pytest
from support.kernel import start_kernel

from rocnb.views.render.hosts import MIME_TYPE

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


def results(kernel, cells, pictured):
    """What JupyterLab would receive of results, in order, until that many have pictures."""
    client, found = kernel.client, []
    for code in cells:
        content = {"code": code, "silent": False}
        request = client.session.msg("execute_request", content, metadata={"deletedCells": []})
        client.shell_channel.send(request)
    running = True
    while running or pictured:
        message = client.get_iopub_msg(timeout=120)
        kind, content = message["msg_type"], message["content"]
        assert kind != "error", content
        if kind == "status" and message["parent_header"].get("msg_id") == request["msg_id"]:
            running = content["execution_state"] != "idle"
        elif kind == "stream" or MIME_TYPE in content.get("data", {}):
            found.append((kind, content))
            pictured -= "<img" in content.get("data", {}).get("text/html", "")
    return found


def test_the_answer_comes_first_and_the_pictures_last(kernel):
    kinds, contents = zip(*results(kernel, [CELL], pictured=1), strict=True)
    assert kinds == ("display_data", "update_display_data", "update_display_data")
    assert len({content["transient"]["display_id"] for content in contents}) == 1
    assert [bool(content["metadata"]) for content in contents] == [True, True, False]
    answer, tables, whole = (content["data"] for content in contents)
    verdict = kernel.evaluate("rocnb.last().view.sentences([rocnb.last().verdict])[0]")
    assert all(verdict in forms["text/plain"] for forms in (answer, whole))
    assert ["the tables follow" in forms["text/plain"] for forms in (answer, whole)] == [
        True,
        False,
    ]
    assert "is still being drawn" in tables.pop("text/html")
    assert "is still being drawn" not in whole.pop("text/html")
    assert tables == whole


def test_no_picture_is_drawn_during_a_later_profile(kernel):
    later = '%%rocprof\nprint("began", flush=True); time.sleep(2); print("ended", flush=True)'
    found = results(kernel, [CELL, later + "; launch()"], pictured=2)
    said = [content.get("text", "a result") for _, content in found]
    assert "began\nended" in "".join(said)


def test_a_captured_result_is_one_whole_output(kernel):
    results(kernel, ["%%capture caught\n%rocprof launch()"], pictured=0)
    outputs = "[one.data['text/html'] for one in caught.outputs if 'text/html' in one.data]"
    assert kernel.evaluate(f"['<img' in html for html in {outputs}]") == [True]


def test_another_client_gets_the_whole_result_before_its_cell_ends(kernel):
    [result] = kernel.run(CELL).displays
    assert "<img" in result["text/html"]
