"""The `ergodica` command: finds the subcommand, and turns each failure into one line."""

import gc
import importlib
import io
import os
import sys
import warnings
from typing import NoReturn, cast

import click

import ergodica
from ergodica.cli.output import print_notes, printable
from ergodica.errors import InputError

_COMMANDS = (
    "analyze",
    "inspect",
    "dimension",
    "lyapunov",
    "measures",
    "fit",
    "forecast",
    "backtest",
    "simulate",
    "density",
    "batch",
    "generate",
)
_BAD_INPUT = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return cast(click.Command, importlib.import_module(f"ergodica.cli.{cmd_name}").command)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(ergodica.__version__, message="ergodica %(version)s")
def ergodica_command() -> None:
    """Is a time series chaotic, how many dimensions does it have, and what comes next?

    \b
    Examples:
      ergodica analyze --example henon --report henon.html
      ergodica analyze recording.csv --column voltage --report out.html
      ergodica inspect recording.csv

    The exit status is 0 for any verdict, 2 for bad input or usage, and 130 for Ctrl-C.
    """


def run() -> NoReturn:
    """Run the command line of this process, and exit."""
    # Loading Numba and SciPy makes many lasting objects. Searching them for cycles, during the
    # imports and again at exit, would be a fifth of a short command's time.
    gc.set_threshold(200_000)
    # Our own threads fill the cores. They pass the GIL often, so they should not wait long for it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(5e-4)
    status = main()
    gc.freeze()
    if status == _INTERRUPTED:
        # An ordinary exit would wait for the blocks that are still running on other threads.
        os._exit(status)
    sys.exit(status)


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print_notes([str(message)])
            return int(ergodica_command.main(arguments, "ergodica", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        return _INTERRUPTED
    except click.ClickException as error:
        return _refuse(error.format_message())
    except InputError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("out of memory; use fewer rows, cells or steps")
    except OSError as error:
        # If standard output is what failed, Python would fail again on flushing it at exit.
        if error.filename is None and sys.stdout is sys.__stdout__:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return _refuse(f"{error.filename or 'input or output'}: {error.strerror or error}")


def _refuse(message: str) -> int:
    click.echo(f"ergodica: {' '.join(printable(message).split())}", err=True)
    return _BAD_INPUT
