"""The result outside JupyterLab and Chromium. Each test skips without its program."""

import contextlib
import http.server
import json
import os
import queue
import shutil
import socket
import subprocess
import sys
import threading
import time

import nbformat
import pytest
from playwright.sync_api import expect
from support.captures import scenes
from support.viewers.lab import PATIENCE_SECONDS, start_server
from support.viewers.lanes import Lanes

from rocnb.formats.archive import save
from rocnb.formats.html import report

OPEN = "import rocnb\np = rocnb.open('run.rocnb')\np"


def write_files(folder, *cells):
    save(scenes.launched(30_000, rare=10_000), folder / "run.rocnb")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "run.ipynb")


def use(result):
    """It is styled, follows a click, and gets single launches from its kernel."""
    expect(result).to_have_css("border-top-style", "solid")
    result.locator(".rocnb-section-kernels tbody tr", has_text="rare").click()
    expect(result.locator(".rocnb-section-kernels [aria-selected=true]")).to_contain_text("rare")
    lanes = Lanes(result)
    for _ in range(3):
        lanes.brush(0.6, 0.65)
    lanes.wait_for_detail()
    lanes.click("Kernels", 0.5)
    expect(lanes.chosen).to_contain_text("common")


@contextlib.contextmanager
def running(command, folder, **variables):
    homes = ("HOME", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(homes, str(folder)) | variables
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def served(folder, *command, **variables):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with running([sys.executable, "-m", *command, f"--port={port}"], folder, **variables) as server:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not listens(port):
            assert server.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/"


def test_notebook_7(page, tmp_path):
    pytest.importorskip("notebook", "7")
    with start_server(tmp_path, dict(os.environ), "notebook") as server:
        write_files(server.folder, OPEN)
        page.goto(f"{server.url}notebooks/run.ipynb?token={server.token}")
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        page.wait_for_function(f"{kernel}?.status === 'idle'")
        page.locator(".jp-InputPrompt").first.click()
        page.keyboard.press("Control+Enter")
        use(page.locator(".rocnb-live"))
        ask = f"""async () => {{
            const request = {{ code: "", user_expressions: {{ one: "p.selection.kernel" }} }};
            const {{ content }} = await {kernel}.requestExecute(request).done;
            return content.user_expressions.one.data["text/plain"];
        }}"""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (selected := page.evaluate(ask)) != "'common'":
            assert time.monotonic() < deadline, selected
        page.evaluate("void jupyterapp.commands.execute('rocnb:show-sidebar')")
        expect(page.locator("#rocnb-sidebar").get_by_text("Load rocnb")).to_be_visible()


def test_voila(page, tmp_path):
    pytest.importorskip("voila")
    write_files(tmp_path, OPEN)
    with served(tmp_path, "voila", "run.ipynb", "--no-browser", "--Voila.ip=127.0.0.1") as url:
        page.goto(url)
        use(page.locator(".rocnb-live"))


def test_marimo(page, tmp_path):
    pytest.importorskip("marimo")
    write_files(tmp_path)
    cell = OPEN.replace("\n", "\n    ")
    app = f"import marimo\napp = marimo.App()\n\n@app.cell\ndef _():\n    {cell}\n    return\n"
    (tmp_path / "app.py").write_text(app)
    command = "marimo", "run", "app.py", "--headless", "--no-token", "--host=127.0.0.1"
    with served(tmp_path, *command, MARIMO_SKIP_UPDATE_CHECK="1") as url:
        page.goto(url)
        use(page.locator(".rocnb-live"))


# Playwright drives only its own build of Firefox, so the page drives itself, and reports back.
DRIVER = """<iframe src="/report" width="1200" height="3000"></iframe><script>
const frame = document.querySelector("iframe"), seen = { errors: [] };
async function find(selector, text = "", holds = () => true) {
  for (let tries = 0; tries < 2400; tries++) {
    const all = [...frame.contentDocument.querySelectorAll(selector)];
    const found = all.find((one) => one.textContent.includes(text) && holds(one));
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw new Error(`There is no ${selector}.`);
}
window.onload = async () => {
  frame.contentWindow.onerror = (message) => seen.errors.push(message);
  try {
    const result = await find(".rocnb-live");
    for (const section of result.querySelectorAll("details")) section.open = true;
    (await find(".rocnb-section-kernels tbody tr", "scale")).click();
    seen.selected = (await find(".rocnb-section-kernels [aria-selected=true]")).textContent;
    seen.line = (await find(".rocnb-source [role=option]", "s_waitcnt")).textContent;
    await find(".rocnb-plot > :is(svg, canvas)");
    const pixels = (one) => one.getContext("2d").getImageData(0, 0, one.width, one.height).data;
    await find(".rocnb-lanes-body canvas", "", (one) => one.height && pixels(one).some(Boolean));
  } catch (error) {
    seen.errors.push(String(error));
  }
  await fetch("/", { method: "POST", body: JSON.stringify(seen) });
};
</script>"""


def test_firefox(tmp_path):
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on PATH.")
    pages, reports = {"/report": report(scenes.ordinary()), "/": DRIVER}, queue.Queue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

        def do_POST(self):
            reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.do_GET()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # Firefox's own requests go to this server too, and so nowhere.
        settings = {"type": 1, "http": "127.0.0.1", "ssl": "127.0.0.1"}
        settings |= dict.fromkeys(("http_port", "ssl_port"), server.server_port)
        lines = (
            f'user_pref("network.proxy.{key}", {json.dumps(v)});' for key, v in settings.items()
        )
        (tmp_path / "user.js").write_text("\n".join(lines))
        command = [firefox, "--headless", "--profile", tmp_path]
        try:
            with running([*command, f"http://127.0.0.1:{server.server_port}/"], tmp_path):
                seen = reports.get(timeout=2 * PATIENCE_SECONDS)
        finally:
            server.shutdown()
    # That notice only says that a chart's new size is drawn one frame later.
    assert [error for error in seen["errors"] if "ResizeObserver loop" not in error] == []
    assert "scale" in seen["selected"]
