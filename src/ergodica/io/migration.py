"""From saved files of format 1, whose parts were tagged with class names, to format 2.

A model keeps its law of the next sample. Its paths follow the present rules.
"""

from typing import Any, TypeAlias

import numpy as np

from ergodica.models.support import Support
from ergodica.series.values import column_moments

Fields: TypeAlias = dict[str, Any]

_KINDS = {
    "Autoregression": "autoregression",
    "MarkovMixture": "markov-model",
    "Regression": "regression",
    "Experts": "mixture-of-experts",
    "Counts": "transition-counts",
}
# The normal laws of which format 1 made every shock: centred ones, and others on either side.
_CENTRED_WIDTHS = (0.1, 0.3, 0.6, 1, 1.7, 3.5, 10)
_SHIFTS, _WIDTHS = (0.5, 1.1, 0.8, 2, 4), (0.25, 0.25, 0.6, 0.7, 1.8)


def from_format_1(tag: str, old: Fields) -> tuple[str, Fields]:
    """Return the tag and fields of one object, whose own parts have been through here already."""
    match tag:
        case (
            "Reservoirs" | "Curve" | "Dictionary" | "Normals" | "Regression" | "Experts" | "Counts"
        ):
            new = old
        case "Warp" | "Support":
            new = _without(old, "pile", "origin", "censored") | {"atom": old["pile"]}
        case "Noise":
            new = _without(old, "weights", "shifts") | {"shock": _shock(old)}
        case "Autoregression":
            (coefficients,) = old["coefficients"]
            new = _without(old, "folds") | {"coefficients": coefficients}
        case "Component":
            new = _without(old, "fold")
        case "MarkovMixture":
            new = _without(old, "order", "folds") | {"memory": old["order"] * old["delay"]}
        case "Model":
            return tag, _model(old)
        case _:
            return tag, old
    return "dict", new | ({"kind": _KINDS[tag]} if tag in _KINDS else {})


def _without(fields: Fields, *names: str) -> Fields:
    return {name: value for name, value in fields.items() if name not in names}


def _shock(noise: Fields) -> Fields:
    """Return the mixture of normal laws at each knot, of which format 1 kept only the weights."""
    weights = noise["weights"]
    means = np.r_[np.zeros(len(_CENTRED_WIDTHS)), _SHIFTS, np.negative(_SHIFTS)][:, None]
    scales = np.r_[_CENTRED_WIDTHS, _WIDTHS, _WIDTHS][:, None] * np.ones(weights.shape)
    return {"weights": weights, "means": means + noise["shifts"], "scales": scales}


def _model(old: Fields) -> Fields:
    """Return a model with the parameters that format 1 worked out from its data at each use."""
    values = old["data"].reshape(len(old["data"]), -1)
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    traits = lows.tolist(), highs.tolist(), column_moments(values)[1].tolist()
    supports = tuple(
        support | {"seen": (low, high), "spread": spread}
        for support, low, high, spread in zip(old["supports"], *traits, strict=True)
    )
    # Nonlinear laws level off where the model hands over to linear ones, as in a new model.
    spans = np.array([Support(each["seen"], each["spread"]).familiar for each in supports])
    members = tuple(_levelled(member, spans) for member in old["members"])
    return old | {"members": members, "supports": supports, "surprise": 1 / (len(values) + 2)}


def _levelled(member: Fields, spans: Any) -> Fields:
    if member["kind"] == "markov-model":
        return member | {"span": tuple(spans[0].tolist())}
    is_linear = member["reservoirs"]["leaks"].size == 0
    return member | {"spans": np.full(spans.shape, [-np.inf, np.inf]) if is_linear else spans}
