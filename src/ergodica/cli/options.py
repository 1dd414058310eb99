"""Options that several commands share."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeAlias

import click

import ergodica as eg
from ergodica.cli.output import Output

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Command], Command]

OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
_IMAGE_KINDS = (".png", ".pdf", ".svg")


def gathered(name: str, build: Callable[..., Any], **options: Decorator) -> Decorator:
    """Add some options to a command. They reach it as one argument, `name=build(**values)`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapped(**given: Any) -> Any:
            values = {key: given.pop(key) for key in options}
            return command(**given, **{name: build(**values)})

        decorated: Command = wrapped
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _image_path(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in _IMAGE_KINDS:
        raise click.BadParameter(f"the name must end in one of {', '.join(_IMAGE_KINDS)}")
    return path


def outputs(saving: str = "", kind: str = "result", required: bool = False) -> Decorator:
    """Add `--plot`, `--json` and, if `saving` gives its help, `--output`. They arrive as `out`."""
    file = click.option("--output", "-o", type=OUTPUT_FILE, required=required, help=saving)
    return gathered(
        "out",
        partial(Output, kind=kind),
        **({"output": file} if saving else {}),
        plot=click.option(
            "--plot",
            type=OUTPUT_FILE,
            callback=_image_path,
            help="Draw a figure: .png, .pdf or .svg.",
        ),
        as_json=click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    )


def _where(workers: int | None, scheduler: str | None) -> dict[str, Any]:
    """Return the keywords that say where a library call runs."""
    executor = None
    if scheduler is not None:
        try:
            from distributed import Client

            client = Client(scheduler, timeout=10, set_as_default=False)
        except ImportError:
            raise click.UsageError("--scheduler needs Dask: pip install distributed") from None
        except (OSError, ValueError) as error:
            raise click.UsageError(
                f"cannot reach a Dask scheduler at {scheduler}: {error}"
            ) from None
        executor = click.get_current_context().with_resource(client)
    return {"workers": workers, "executor": executor, "progress": True}


run_options = gathered(
    "where",
    _where,
    workers=click.option(
        "--workers", type=int, metavar="N", help="Threads; by default one a core."
    ),
    scheduler=click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)
result_outputs = outputs("Save the result to this .npz file.")
model_outputs = outputs("Save the model to this .npz file.")
values_outputs = outputs("Write the values to this text or .npy file.", "values")
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="Random seed.")
delay_option = click.option("--delay", type=int, metavar="T", help="Embedding delay, in samples.")
theiler_option = click.option(
    "--theiler", type=int, metavar="W", help="Theiler window: leave out pairs this close in time."
)
order_option = click.option(
    "--order", type=int, metavar="K", help="How many past values the density conditions on."
)
memory_option = click.option(
    "--memory", type=int, metavar="N", help="How many past samples may matter; chosen by default."
)
surrogates_option = click.option(
    "--surrogates", type=int, default=0, metavar="N", help="Also test against N surrogates."
)


def load_model(path: Path) -> "eg.Model | eg.Density":
    """Return the saved model or density, or that of a saved analysis."""
    saved = eg.load(path)
    model = saved.model or saved.density if isinstance(saved, eg.Analysis) else saved
    if not isinstance(model, eg.Model | eg.Density):
        raise eg.InputError(
            f"{path} holds no model or density; save one with `ergodica fit --output`"
        )
    return model
