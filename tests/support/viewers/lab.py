"""A real JupyterLab in Chromium, driven as a user drives it."""

import contextlib
import functools
import json
import re
import secrets
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

# Generous, since a loaded machine is no failure.
PATIENCE_SECONDS = 120
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# No name resolves, so a request that should not be made goes nowhere.
_OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_KERNEL = "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel"
_SETTINGS = "config/lab/user-settings/@jupyterlab/apputils-extension"


@dataclass
class Server:
    url: str
    token: str
    folder: Path


@contextlib.contextmanager
def start_server(home, environment, app="jupyterlab"):
    folder, token = home / "notebooks", secrets.token_hex()
    folder.mkdir()
    (home / _SETTINGS).mkdir(parents=True)
    no_news = json.dumps({"fetchNews": "false", "checkForUpdates": False})
    (home / _SETTINGS / "notification.jupyterlab-settings").write_text(no_news)
    folders = {f"JUPYTER_{name}_DIR": str(home / name.lower()) for name in ("CONFIG", "DATA")}
    folders |= {"JUPYTER_RUNTIME_DIR": str(home / "run"), "IPYTHONDIR": str(home / "ipython")}
    command = [sys.executable, "-m", app, "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    command += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    with open(home / "server.log", "w") as log:
        process = subprocess.Popen(
            command,
            env=environment | folders | {"JUPYTER_TOKEN": token},
            cwd=folder,
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        # The page that opens a browser is written after the server's description.
        while not list(home.glob("run/jpserver-*-open.html")):
            assert process.poll() is None, (home / "server.log").read_text()
            assert time.monotonic() < deadline, (home / "server.log").read_text()
            time.sleep(0.1)
        [description] = home.glob("run/jpserver-*.json")
        yield Server(json.loads(description.read_text())["url"], token, folder)
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)


@contextlib.contextmanager
def start_chromium():
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[_OFFLINE])
        yield browser
        browser.close()


def new_page(browser, width=1300, height=1000, scale=1):
    page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    return page


class Watch:
    """Collects console errors, and requests for anything but `home`.

    With `ours`, an error counts only if it matches that, in its text, address or stack.
    """

    def __init__(self, page, home, ours=""):
        self._faults, self._ours = [], ours
        self._allowed = (home, home.replace("http", "ws", 1), "data:", "blob:")
        page.on("console", self._logged)
        page.on("pageerror", self._raised)
        page.on("request", self._requested)
        page.on("websocket", self._requested)

    def take(self):
        faults, self._faults = self._faults, []
        return faults

    def _raised(self, error):
        self._error(f"Uncaught: {error.stack or error}")

    def _logged(self, message):
        if message.type == "error":
            self._error(f"Console: {message.text} {message.location['url']}")

    def _error(self, text):
        if re.search(self._ours, text):
            self._faults.append(text)

    def _requested(self, request):
        if not request.url.startswith(self._allowed):
            self._faults.append(f"Request: {request.url}")


class Lab:
    def __init__(self, page, server):
        self.page, self.server, self.folder = page, server, server.folder
        self.sidebar = page.locator("#rocnb-sidebar")
        self.dialog = page.locator(".jp-Dialog")
        # The tab in front.
        self.tab = page.locator("#jp-main-dock-panel > .jp-MainAreaWidget:has(> :visible)")
        self.load()

    def load(self):
        self.page.goto(f"{self.server.url}lab?reset&token={self.server.token}")
        self._wait_until_restored()

    def reload(self, saved):
        """Once the text `saved` is in the layout that JupyterLab keeps on its server."""
        url = f"{self.server.url}lab/api/workspaces/default?token={self.server.token}"
        self.wait_for(lambda: self.page.request.get(url).text().count(saved) > 1)
        self.page.once("dialog", lambda dialog: dialog.accept())
        self.page.reload()
        self._wait_until_restored()

    def _wait_until_restored(self):
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("jupyterapp.restored.then(() => {})")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def new_notebook(self, name, *sources):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        self.command("docmanager:open", path=name)
        self.wait_until_idle()

    def open_without_kernel(self, name):
        """JupyterLab 4.2 ignores the command's `kernelPreference`, so this changes the default."""
        script = """async (path) => {
            const { commands, docRegistry } = jupyterapp;
            docRegistry.getKernelPreference = () => ({ shouldStart: false, canStart: false });
            await commands.execute("docmanager:open", { path });
            delete docRegistry.getKernelPreference;
        }"""
        self.page.evaluate(script, name)

    def wait_until_idle(self):
        self.page.wait_for_function(
            f"{_KERNEL}?.status === 'idle' && {_KERNEL}.connectionStatus === 'connected'"
        )

    def has_subshells(self):
        return self.page.evaluate(f"{_KERNEL}.info.then(() => !!{_KERNEL}.supportsSubshells)")

    def deny_subshells(self):
        """As with an older JupyterLab."""
        self.page.evaluate(f"void Object.assign({_KERNEL}, {{ requestCreateSubshell: null }})")

    def subshells(self):
        return self.page.evaluate(f"""async () => {{
            const kernel = {_KERNEL};
            return (await kernel.requestListSubshell({{}}).done).content.subshell_id;
        }}""")

    @contextlib.contextmanager
    def delivering(self, code):
        """Ends once the kernel has the request to run `code`, which the block makes."""
        listen = f"""(code) => {{
            window.sent = false;
            {_KERNEL}.anyMessage.connect((_, {{ msg, direction }}) => {{
                window.sent ||= direction === "send" && msg.content.code === code;
            }});
        }}"""
        self.page.evaluate(listen, code)
        yield
        self.page.wait_for_function("window.sent")
        # A subshell's requests come by the same socket, so its answer shows that the others came.
        self.page.evaluate(f"""async () => {{
            const kernel = {_KERNEL};
            const {{ content }} = await kernel.requestCreateSubshell({{}}).done;
            kernel.subshellId = content.subshell_id;
            const answer = kernel.requestCommInfo({{}});
            kernel.subshellId = null;
            await answer;
        }}""")

    def outputs(self, index):
        """Of a cell, as the notebook would save them."""
        cells = "jupyterapp.shell.currentWidget.model.cells"
        return self.page.evaluate(f"{cells}.get({index}).toJSON().outputs")

    def restart_from_elsewhere(self):
        """What another window does: it has the server restart the kernel, and greets the new one.

        If the old kernel was busy, as with a request of the sidebar's, the server does not wait
        for the new one's broadcasts to connect. A request whose "idle" is lost that way never
        ends in JupyterLab, so the greeting is repeated until one does.
        """
        kernel = self.page.evaluate(f"{_KERNEL}.id")
        url = f"{self.server.url}api/kernels/{kernel}/restart?token={self.server.token}"
        assert self.page.request.post(url, timeout=1000 * PATIENCE_SECONDS).ok
        self.page.evaluate("window.greeted = false")
        greet = f"""() => {{
            {_KERNEL}.requestKernelInfo().then(() => (window.greeted = true), () => null);
            return window.greeted;
        }}"""
        self.page.wait_for_function(greet, polling=250)

    def cell(self, index):
        return self.tab.locator(".jp-CodeCell").nth(index)

    def select(self, index):
        self.cell(index).locator(".jp-InputPrompt").click()

    def start(self, index):
        self.select(index)
        self.page.keyboard.press("Control+Enter")

    def run(self, *indices):
        for index in indices:
            self.select(index)
            self.command("notebook:run-cell")
            errors = self.cell(index).locator("[data-mime-type='application/vnd.jupyter.stderr']")
            assert errors.all_inner_texts() == []

    def evaluate(self, expression):
        """In the kernel of the notebook in front, after all that was sent to it before."""
        script = """async (value) => {
            const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
            const request = { code: "", silent: true, user_expressions: { value } };
            return (await kernel.requestExecute(request).done).content.user_expressions.value;
        }"""
        answer = self.page.evaluate(script, expression)
        assert answer["status"] == "ok", answer
        return eval(answer["data"]["text/plain"])

    def wait_for(self, condition, explain=lambda: "It did not happen."):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, explain()
            self.page.wait_for_timeout(50)

    def eventually(self, expression, expected):
        value = functools.partial(self.evaluate, expression)
        self.wait_for(lambda: value() == expected, value)

    def kernels(self):
        return self.page.request.get(
            f"{self.server.url}api/kernels?token={self.server.token}"
        ).json()

    def press(self, label, within=None):
        (within or self.sidebar).get_by_role("button", name=label, exact=True).click()

    def close_all(self):
        """Discards every tab, and ends every kernel."""
        self.page.evaluate("""async () => {
            // The tab in front goes last: JupyterLab throws if one is shown and at once disposed.
            const tabs = [...jupyterapp.shell.widgets("main")];
            for (const widget of tabs.sort((a, b) => a.isVisible - b.isVisible)) {
                await widget.sessionContext?.shutdown();
                widget.dispose();
            }
        }""")
