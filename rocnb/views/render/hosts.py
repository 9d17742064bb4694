"""What the front end that runs a cell can do."""

import os
import sys
from typing import Any

MIME_TYPE = "application/vnd.rocnb.result+json"  # of the form that our extension draws


def needs_widget() -> bool:
    """Whether a result is interactive only as a widget: in VS Code, Colab and Voilà."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if not (request := getattr(shell, "parent_header", None)):
        return False
    # VS Code's variables would also reach a JupyterLab that was started in its terminal, and would
    # miss a remote kernel. It names each cell by a URI of its own.
    cell = str(request.get("metadata", {}).get("cellId"))
    return (
        cell.startswith("vscode-")
        or "google.colab.output" in sys.modules
        or "VOILA_KERNEL_ID" in os.environ
    )


def takes_late_updates(shell: Any) -> bool:
    """Whether an output can be changed after its cell has ended: in JupyterLab and Notebook 7.

    Tools that run a whole notebook stop listening then, and `%%capture` would keep two outputs.
    """
    request = getattr(shell, "parent_header", None) or {}
    from_lab = "deletedCells" in request.get("metadata", {})
    return from_lab and hasattr(shell.display_pub, "session") and not needs_widget()
