"""Choose the subcommand, and turn its errors into a message and an exit status."""

import io
import os
import shutil
import signal
import sys
import warnings
from collections.abc import Callable, Sequence

import rocnb
from rocnb import progress
from rocnb.cli import commands
from rocnb.cli.kernel import install_kernel
from rocnb.errors import ProgramError, RegressionError, RocnbError

_COMMANDS: dict[str, Callable[[Sequence[str]], int]] = {
    "profile": commands.profile,
    "analyze": commands.analyze,
    "compare": commands.compare,
    "ceilings": commands.ceilings,
    "doctor": commands.doctor,
    "install-kernel": install_kernel,
}
USAGE = """\
usage: rocnb profile [options] -- COMMAND...    run a program under the collector
       rocnb profile --attach-pid PID           record a running one
       rocnb analyze PATH... [options]          open a capture
       rocnb compare BEFORE AFTER               say what changed, and fail on a regression
       rocnb ceilings                           measure this GPU's peaks, for the roofline
       rocnb doctor [--self-test]               check the driver, permissions and ROCm
       rocnb install-kernel                     add a Jupyter kernel that starts with rocnb loaded

Each takes --help."""


def main(arguments: Sequence[str] | None = None) -> int:
    name, *words = (sys.argv[1:] if arguments is None else arguments) or [""]
    if name in ("-h", "--help", "help", "--version"):
        print(f"rocnb {rocnb.__version__}" if name == "--version" else USAGE)
        return 0
    if name not in _COMMANDS:
        if name:
            print(
                f"rocnb: There is no command {name}. {_instead_of(name)}".strip(), file=sys.stderr
            )
        print(USAGE, file=sys.stderr)
        return 2
    _behave_as_a_command()
    try:
        status = _COMMANDS[name](words)
        sys.stdout.flush()
        return status
    except RocnbError as error:
        print(f"rocnb: {error}", file=sys.stderr)
        return _exit_status(error)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _instead_of(name: str) -> str:
    # Python's `rocnb.open` suggests that word, and many systems have a program of that name.
    if name != "open" and (name == "--" or shutil.which(name)):
        return "To record a program, use `rocnb profile -- COMMAND`."
    if name == "open" or os.path.exists(name):
        return "To open a capture, use `rocnb analyze PATH`."
    return ""


def _behave_as_a_command() -> None:
    def show(message: Warning | str, *_: object, **__: object) -> None:
        print(f"rocnb: {message}", file=sys.stderr)

    warnings.showwarning = show
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a character of the result
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # A scheduler's time limit, or a lost terminal, must end the program and keep its profile.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda *_: signal.raise_signal(signal.SIGINT))
    if sys.stderr.isatty():
        from rocnb.notebook.progress import ProgressLine

        progress.show_with(lambda: ProgressLine(in_terminal=True))


def _exit_status(error: RocnbError) -> int:
    if isinstance(error, ProgramError) and error.status:
        return error.status if error.status > 0 else 128 - error.status
    return 1 if isinstance(error, RegressionError) else 2
