"""The measures, their surrogate tests and the dimension spectrum, in words and rows."""

from __future__ import annotations

import math
import textwrap

import ergodica as eg

_WIDTH = 80


def measure_rows(table: eg.Measures) -> list[tuple[str, str]]:
    """Each measure's name, with its value, meaning and test, or the reason why it has none."""
    return [
        (
            name.replace("_", " ").capitalize().replace("Dfa", "DFA exponent"),
            _described(table, name),
        )
        for name in table.values
    ]


def measures_text(table: eg.Measures) -> str:
    """The measures as a table for the terminal, with reasons and the conclusion below it."""
    tested = bool(table.p_values)
    rows = [["measure", "value", *(["z", "p"] if tested else []), ""]]
    for name, value in table.values.items():
        test = [_cell(table.z_scores.get(name), "+.1f"), _cell(table.p_values.get(name), ".2g")]
        rows.append([name, _cell(value, "#.4g"), *(test if tested else []), _meaning(name)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:-1], widths[1:]), row[-1]])
        for row in rows
    ]
    below = [
        textwrap.fill(text, _WIDTH) for text in (*reason_lines(table), table.conclusion) if text
    ]
    return "\n\n".join(["\n".join(line.rstrip() for line in lines), *below])


def reason_lines(table: eg.Measures) -> list[str]:
    """Each distinct reason for a missing value, after the measures that it holds for."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in table.reasons.items():
        names_by_reason.setdefault(reason, []).append(name)
    return [f"No {', '.join(names)}: {reason}" for reason, names in names_by_reason.items()]


def measures_headline(table: eg.Measures) -> tuple[str, str]:
    """Whether linear noise explains the measures, and the main ones' values."""
    from ergodica.measures.catalogue import MEASURES
    from ergodica.measures.ranking import LEVEL

    values = ", ".join(
        f"{name.replace('_', ' ').replace('dfa', 'DFA')} {value:.3g}"
        for name, value in table.values.items()
        if value is not None and name in MEASURES
    )
    detail = f"To compare with other series: {values}."
    if table.p_value is None:
        return "The measures were not tested against surrogates.", detail
    if table.p_value > LEVEL:
        return f"Linear noise could give these measures (p = {table.p_value:.2g}).", detail
    headline = f"Stationary linear noise does not explain the measures (p = {table.p_value:.2g})."
    return headline, f"That does not show chaos: nonlinear noise or drift can cause it. {detail}"


def measures_sentences(table: eg.Measures) -> list[str]:
    """What was done, for a methods paragraph."""
    from ergodica.measures.catalogue import MEASURES

    named = ", ".join(
        f"{name.replace('_', ' ').replace('dfa', 'DFA')} ({measure.source})"
        for name, measure in MEASURES.items()
        if table.values.get(name) is not None
    )
    sentences = [f"These measures were taken with their default settings: {named}."]
    if table.p_value is not None:
        sentences.append(
            f"They were ranked together among those of {table.settings['surrogates']:,} "
            "phase-randomised surrogates (Theiler et al. 1992) under a fitted monotonic transform, "
            f"giving a joint p = {table.p_value:.3g}. Each z-score is the distance from the "
            "surrogates' mean in their standard deviations, and each p-value is a rank."
        )
    return sentences


def spectrum_rows(spectrum: eg.DimensionSpectrum) -> list[tuple[str, str]]:
    """The verdict, then each D_q that there is."""
    found = zip(spectrum.q, spectrum.values, spectrum.intervals, strict=True)
    return [
        ("Spectrum", f"Verdict: {spectrum.verdict}. {spectrum.reason}"),
        *(
            (f"q = {q:g}", f"{value:.3f} (95%: {low:.3f} to {high:.3f})")
            for q, value, (low, high) in found
            if not math.isnan(value)
        ),
    ]


def _described(table: eg.Measures, name: str) -> str:
    if (value := table.values[name]) is None:
        return f"Undefined. {table.reasons[name]}"
    text = f"{value:#.4g} ({_meaning(name)})"
    if name in table.p_values:
        z_score = _cell(table.z_scores.get(name), "+.1f")
        text += f"; against surrogates z = {z_score}, p = {table.p_values[name]:.2g}"
    return text


def _meaning(name: str) -> str:
    from ergodica.measures.catalogue import MEASURES

    known = (each.columns[name].meaning for each in MEASURES.values() if name in each.columns)
    return next(known, "your function")


def _cell(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
