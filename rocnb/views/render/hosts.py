"""Front ends that run widgets, but not our extension."""

import os
import sys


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
