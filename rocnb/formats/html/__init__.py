"""One HTML file with the whole interactive result. It needs no network and no Jupyter."""

import base64
import hashlib
from pathlib import Path

from rocnb.capture import Capture
from rocnb.formats.format import Format, Writer

_START = """
const main = document.querySelector("main");
rocnb.mount(main, JSON.parse(main.dataset.result));
"""


def report(capture: Capture) -> str:
    """Where scripts are blocked, the static form stays in view."""
    # The charts are slow to import, and no other format needs them.
    from markupsafe import Markup

    from rocnb.views.render.html import TEMPLATES, front_end
    from rocnb.views.result import ResultView

    view, metadata = ResultView(capture), capture.metadata
    script = front_end() + _START
    parts = ["SIMULATED" if metadata.simulated else None, metadata.name, "rocnb profile"]
    return TEMPLATES.get_template("report.html").render(
        title=" · ".join(view.sentences(part for part in parts if part)),
        static=Markup(view.html()),
        packed=view.whole,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _write(capture: Capture, path: Path) -> tuple[str, ...]:
    path.write_text(report(capture), encoding="utf-8")
    return ()


FORMATS = [Format("html", writer=Writer("html", _write, (".html", ".htm")))]
