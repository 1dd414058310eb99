"""What the benchmarks share: a timer and a table printer."""

import time
from collections.abc import Callable, Iterable, Sequence


def best_time(call: Callable[[], object], budget: float = 1.0, most_runs: int = 5) -> float:
    """Return the least wall time of a call, repeating it until `budget` seconds are spent."""
    times: list[float] = []
    while len(times) < most_runs and sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
