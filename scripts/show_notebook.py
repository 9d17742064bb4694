"""Run a notebook in this environment, and print the text of its outputs."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

path = Path(sys.argv[1])
notebook = nbformat.read(path, as_version=4)
client = NotebookClient(notebook, resources={"metadata": {"path": path.parent}})
client.km = client.create_kernel_manager()
client.km.transport_encryption = "auto"
client.execute(cleanup_kc=True)
for cell in notebook.cells:
    for output in cell.get("outputs", ()):
        if text := output.get("text") or output.get("data", {}).get("text/plain"):
            print(text.rstrip(), end="\n\n")
