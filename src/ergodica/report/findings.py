"""What every conclusion is made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One conclusion. `doubtful` marks an answer that the data could not give or did not back."""

    topic: str
    headline: str
    detail: str = ""
    doubtful: bool = False


def to_scale(value: float, spread: float) -> str:
    """Return a value with the digits that matter beside `spread`, whatever its offset."""
    digits = 3
    while digits < 17 and abs(value) > spread * 10.0 ** (digits - 2):
        digits += 1
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"


def in_nats(rate: float, interval: float | None, unit: str) -> str:
    """Return a rate per sample, and per unit of time too if the sampling interval is known."""
    per_time = f" = {rate / interval:.3g} nats per {unit or 'time unit'}" if interval else ""
    return f"{rate:.3g} nats per sample{per_time}"
