"""Run a batch: read the inputs, answer what no earlier run has, and write the table."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from ergodica.batch.findings import Question
from ergodica.batch.inputs import File, Input, Inputs, listed_inputs
from ergodica.batch.journal import Journal, open_journal
from ergodica.batch.pieces import Channel, Selection
from ergodica.batch.rows import PLACE, READING, Row, csv_line
from ergodica.batch.workers import Workers
from ergodica.checks import MAX_SURROGATES, one_of, whole_number
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import SERIAL, Run
from ergodica.dimension.method import Method
from ergodica.dimension.plan import checked_dims
from ergodica.errors import InputError
from ergodica.io.files import write_whole
from ergodica.io.options import ColumnKey, ReadOptions
from ergodica.measures.catalogue import Choice, chosen_measures
from ergodica.series.surrogates import NULL_HYPOTHESES

_VALUES_HELD = 20_000_000  # files are read until they hold this many, and then analysed
_LONG = 50_000  # samples that keep every core of one machine busy by themselves


class _Piece(NamedTuple):
    channel: int
    span: slice


def run_batch(
    files: Inputs,
    output: File | None = None,
    *,
    column: ColumnKey | Sequence[ColumnKey] | None = None,
    all_columns: bool = False,
    window: int | None = None,
    step: int | None = None,
    method: str | Method = "auto",
    dim: int | Iterable[int] | None = None,
    delay: int | None = None,
    theiler: int | None = None,
    dimension: bool = True,
    exponent: bool = False,
    density: bool = False,
    measures: Choice | None = None,
    surrogates: int = 0,
    kind: str = "linear",
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
    **reading: Any,
) -> list[Row]:
    """Put the dimension and measures of many series, channels or sliding windows into one table.

    The rows do not depend on where or in how many goes the work was done.

    Args:
        files: A file, an array, a `Recording` or a pandas object; a list of those; or a dict that
            names them. Only this process reads files; workers are sent the samples.
        output: A CSV file to write. Until it is whole, finished rows are kept in `output.partial`,
            and a later call reuses those whose samples and options have not changed. If no file
            can be read, or another batch is writing it, `InputError` is raised and it is kept.
        column: As for `read`.
        all_columns: Give each signal column its own rows.
        window: Give each stretch of this many samples its own row.
        step: Samples from the start of one window to the next; by default `window`.
        method: The estimator, as for `correlation_dimension`.
        dim: Its embedding dimension, or a range of them.
        delay: Its embedding delay; by default chosen for each row.
        theiler: Its Theiler window; by default chosen for each row.
        dimension: False leaves the correlation dimension out, which is most of the time taken.
        exponent: Add the verdict on chaos and the largest exponent, as from `lyapunov`.
        density: Add the figures that follow from each row's invariant density.
        measures: As for `measure`: "all", names, or functions of an array. Each gets a column.
        surrogates: How many to test the measures against. They add the columns `NAME_z`, `NAME_p`
            and a joint `surrogate_p`.
        kind: Their kind, as in `surrogate`.
        reading: The options of `read`, for files.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        A dict for each row, ready for `pandas.DataFrame` or `plot_batch`. A row that cannot be read
        or analysed has the verdict "error" and its reason.

    Raises:
        InputError: If an option cannot be used, or the output cannot be written.

    Example:
        >>> import ergodica as eg
        >>> series = {"cycle": [0, 1, 3] * 100}
        >>> rows = eg.run_batch(series, measures="sample_entropy", dimension=False)
        >>> rows[0]["file"], rows[0]["sample_entropy"]
        ('cycle', 0.0)
    """
    run = Run(workers, executor, progress)
    inputs = listed_inputs(files)
    if column is not None and all_columns:
        raise InputError("give either --column or --all-columns")
    if step is not None and window is None:
        raise InputError("--step needs --window")
    selection = Selection(
        column,
        all_columns,
        None if window is None else whole_number("window", window),
        None if step is None else whole_number("step", step),
        ReadOptions(**reading),
    )
    if (stated := selection.reading.stated()) and not all(each.is_file for each in inputs):
        raise InputError(f"{next(iter(stated))} is an option for files, not for data in memory")
    dims = checked_dims(dim, 1)  # as plain numbers, to be used again and fingerprinted
    options = {"method": method, "dim": dims, "delay": delay, "theiler": theiler}
    if not dimension and (dims, delay, theiler) != (None, None, None):
        raise InputError(
            "--dim, --delay and --theiler are for the dimension; measures keep their own"
        )
    surrogates = whole_number("surrogates", surrogates, least=0, most=MAX_SURROGATES)
    measures = "all" if measures is None and surrogates else measures
    question = Question(
        dimension=options if dimension else None,
        exponent=exponent,
        density=density,
        measures=() if measures is None else chosen_measures(measures),
        surrogates=surrogates,
        kind=one_of("kind", kind, NULL_HYPOTHESES),
    )
    table = None if output is None else Path(output)
    columns = (*PLACE, *question.columns, *READING)
    paths = [Path(each.data) for each in inputs if each.is_file]
    with open_journal(table, question.columns, paths) as journal, serial_blas():
        rows = [
            {name: row.get(name) for name in columns}
            for channels in _in_groups(inputs, selection)
            for row in _rows_of(channels, question, journal, run)
        ]
        if table is not None:
            if all(row["first_sample"] is None for row in rows):
                cause = f"{rows[0]['file']}: {rows[0]['reason']}" if rows else "no files were given"
                raise InputError(f"no input can be read, so {table} was not written ({cause})")
            with write_whole(table) as stream:
                stream.write(csv_line(columns))
                stream.writelines(csv_line(row.values()) for row in rows)
    return rows


def _in_groups(inputs: Sequence[Input], selection: Selection) -> Iterator[list[Channel]]:
    """Yield the channels in groups that are large enough to share out and fit in memory."""
    group: list[Channel] = []
    held = 0
    for source in inputs:
        for channel in selection.channels(source):
            group.append(channel)
            held += channel.series.values.size
            if held >= _VALUES_HELD:
                yield group
                group, held = [], 0
    yield group


def _rows_of(
    channels: Sequence[Channel], question: Question, journal: Journal, run: Run
) -> Iterator[Row]:
    """Answer the pieces that the journal lacks, then yield every row in order."""
    fingerprints = [
        [question.fingerprint(channel.piece(span)) for span in channel.spans]
        for channel in channels
    ]
    wanted = {
        fingerprint: _Piece(index, span)
        for index, channel in enumerate(channels)
        for span, fingerprint in zip(channel.spans, fingerprints[index], strict=True)
        if fingerprint not in journal.finished
    }
    with closing(_answers(channels, list(wanted.values()), question, run)) as answers:
        for answer, (fingerprint, piece) in zip(answers, wanted.items(), strict=True):
            journal.add(fingerprint, channels[piece.channel].place(piece.span), answer)
    for channel, own in zip(channels, fingerprints, strict=True):
        if not channel.spans:
            yield channel.about
        for span, fingerprint in zip(channel.spans, own, strict=True):
            yield channel.place(span) | journal.finished[fingerprint]


def _answers(
    channels: Sequence[Channel], pieces: list[_Piece], question: Question, run: Run
) -> Generator[Row, None, None]:
    """Give each piece a core, unless they are so few or so long that each can use them all."""
    longest = max((piece.span.stop - piece.span.start for piece in pieces), default=0)
    if len(pieces) <= 1 or (run.executor is None and longest > _LONG):
        run, inner = Run(1, progress=run.progress), run
    else:
        inner = SERIAL
    # A user's function may rely on this process's state, so it stays on threads.
    if run.executor is not None or run.threads == 1 or question.has_users_code:
        yield from run.map(_answer, (channels, question.answer, inner), pieces, "Rows")
        return
    with Workers(question.answer, len(pieces), run.threads - 1) as workers:
        yield from run.map(_answer, (channels, workers.call, inner), pieces, "Rows")


def _answer(shared: tuple[Sequence[Channel], Callable[..., Row], Run], piece: _Piece) -> Row:
    channels, answer, run = shared
    return answer(channels[piece.channel].piece(piece.span), run)
