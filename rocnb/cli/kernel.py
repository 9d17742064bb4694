"""`rocnb install-kernel`: a Jupyter kernel that loads rocnb before any cell can use the GPU."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rocnb.errors import FileError, RocnbError


def install_kernel(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="rocnb install-kernel", description=__doc__)
    parser.add_argument("--name", default="rocnb")
    parser.add_argument("--display-name", default="Python (rocnb)")
    parser.add_argument(
        "--sys-prefix", action="store_true", help="install into this environment, not for the user"
    )
    given = parser.parse_args(words)
    try:
        from ipykernel.kernelspec import make_ipkernel_cmd, write_kernel_spec
        from jupyter_client.kernelspec import KernelSpecManager
    except ImportError:
        raise RocnbError(
            "This Python cannot be a kernel yet.", "Run pip install ipykernel."
        ) from None
    # Extensions load before the user's start-up files, which may use the GPU.
    command = [*make_ipkernel_cmd(), "--ext=rocnb"]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            overrides = {"display_name": given.display_name, "argv": command}
            draft = write_kernel_spec(Path(scratch, "kernel"), overrides)
            place = KernelSpecManager().install_kernel_spec(
                str(draft),
                given.name,
                not given.sys_prefix,
                prefix=sys.prefix if given.sys_prefix else None,
            )
    except (OSError, ValueError) as error:
        raise FileError(
            f"The kernel was not installed: {error}.", "Try another --name or place."
        ) from None
    print(f'Installed "{given.display_name}" in {place}. Choose it in Jupyter\'s kernel menu.')
    return 0
