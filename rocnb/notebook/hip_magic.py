"""`%%hip`."""

from typing import Any

from IPython.core.error import UsageError

from rocnb.errors import RocnbError
from rocnb.notebook.cells import RunningCells
from rocnb.notebook.usage import split_words


def compile_cell(shell: Any, cells: RunningCells, line: str, cell: str) -> None:
    """Compile the cell's HIP kernels into a variable: `%%hip NAME [compiler flags]`.

    The variable displays their registers, occupancy and instructions. With
    `--offload-arch=gfx950` that needs no GPU.
    """
    from rocnb.hip import compile

    name, _, flags = line.strip().partition(" ")
    if not name.isidentifier():
        raise UsageError("%%hip needs the name of a variable for its kernels: %%hip kernels")
    words = split_words(flags, "The list of compiler flags")
    # As typed, with any blank lines above the magic, so that line numbers are the editor's.
    typed = getattr(cells.current, "raw_cell", "")
    above = typed[: len(typed) - len(typed.lstrip())] if typed.lstrip().startswith("%%hip") else ""
    whole = f"{above}%%hip {line}\n{cell}"
    number = shell.displayhook.prompt_count
    filename = shell.compile.cache(whole, number, raw_code=typed if above else whole)
    try:
        shell.user_ns[name] = compile(
            cell, flags=words, filename=filename, first_line=above.count("\n") + 2
        )
    except RocnbError as error:
        raise UsageError(str(error).replace(filename, f"Cell [{number}]")) from None
