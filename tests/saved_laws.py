"""A small model of every kind, each saved beside the one-step law that it then had.

The files of format 1 were written by this script, run on the release that had that format.
"""

import json
from dataclasses import replace

import numpy as np

import ergodica as eg
from ergodica.results import Result

LEVELS = [0.1, 0.25, 0.5, 0.75, 0.9]
_HELD_OUT = 60


def _cases():
    """Yield a name, a series, and the function that fits it."""
    rng = np.random.default_rng(0)
    noise, times = rng.standard_normal(400), np.arange(400)
    yield "network", eg.generate("mackey-glass", 400, rng=0)[:, 0] + 0.003 * noise, eg.fit
    wet = np.convolve(rng.standard_normal(402), [0.7, 0.6, 0.4], "valid")
    yield "rain", np.expm1(np.maximum(wet, 0)), eg.fit
    yield "season", (20 + times / 20 + rng.normal(0, 4, 12)[times % 12] + noise)[:240], eg.fit
    yield "channels", np.column_stack((wet, np.roll(wet, 1) + 0.3 * noise))[:200], eg.fit
    noisy = eg.generate("noisy-map", 300, rng=0)[:, 0]
    yield "markov", noisy, eg.fit
    yield "levels", np.round(noisy), lambda x: eg.invariant_density(x, order=1)
    pairs = eg.generate("noisy-map", 300, rng=1)[:, 0].reshape(2, -1).T.ravel()
    yield "delay", pairs, lambda x: eg.invariant_density(x, order=2, delay=2, bins=10)


def thinned(fitted):
    """Return a result whose models have one law of each kind, to keep its file small."""
    if not isinstance(fitted, eg.Model):
        parts = {name: getattr(fitted, name, None) for name in ("model", "density")}
        kept = {name: thinned(part) for name, part in parts.items() if isinstance(part, Result)}
        if isinstance(fitted, eg.Analysis):
            kept["forecast"] = eg.forecast(kept["model"], fitted.values, 3, paths=50)
        return replace(fitted, **kept)
    members = {member.name: member for member in fitted.members}
    for name, member in members.items():
        if hasattr(member, "components"):
            components = {type(each.law): each for each in member.components}
            members[name] = replace(member, components=tuple(components.values()))
    shares = np.array([[each.name == name for each in fitted.members] for name in members])
    return replace(
        fitted,
        members=tuple(members.values()),
        weights=shares @ fitted.weights,
        outside_weights=shares @ fitted.outside_weights,
    )


def one_step_law(fitted, series):
    """Return the log score of a series, and the quantiles of the next value at a few late times."""
    histories = (series[: len(series) - back] for back in range(0, _HELD_OUT, 12))
    ahead = (eg.forecast(fitted, history, paths=20_000) for history in histories)
    return {
        "log_score": eg.log_score(fitted, series),
        "quantiles": [each.quantile(LEVELS)[:, 0].tolist() for each in ahead],
    }


def save_laws(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, series, fit in _cases():
        if not (path := folder / f"{name}.npz").exists():
            eg.save(fitted := thinned(fit(series[:-_HELD_OUT])), path)
            law = {"series": series.tolist(), **one_step_law(fitted, series)}
            path.with_suffix(".json").write_text(json.dumps(law) + "\n")
