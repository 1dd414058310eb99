"""From saved files of format 1, whose parts were tagged with class names, to format 2."""

from typing import Any, TypeAlias

import numpy as np

from ergodica.series.values import column_moments

Fields: TypeAlias = dict[str, Any]

_PARTS = ("Reservoirs", "Curve", "Dictionary", "Normals")
_LAWS = {"Regression": "regression", "Experts": "mixture-of-experts", "Counts": "transition-counts"}
# The normal laws of which format 1 made every shock.
_SHIFTS, _WIDTHS = (0.5, 1.1, 0.8, 2, 4), (0.25, 0.25, 0.6, 0.7, 1.8)
_CENTRED_WIDTHS = (0.1, 0.3, 0.6, 1, 1.7, 3.5, 10)


def from_format_1(tag: str, old: Fields) -> tuple[str, Fields]:
    """Return the tag and fields of one object, whose own parts have been through here already."""
    match tag:
        case _ if tag in _PARTS:
            return "dict", old
        case _ if tag in _LAWS:
            return "dict", old | {"kind": _LAWS[tag]}
        case "Warp" | "Support":
            return "dict", _without(old, "pile", "origin", "censored") | {"atom": old["pile"]}
        case "Noise":
            return "dict", _without(old, "weights", "shifts") | {"shock": _shock(old)}
        case "Autoregression":
            (coefficients,) = old["coefficients"]
            new = {"kind": "autoregression", "coefficients": coefficients}
            return "dict", _without(old, "folds") | new
        case "Component":
            return "dict", _without(old, "fold")
        case "MarkovMixture":
            new = {"kind": "markov-model", "memory": old["order"] * old["delay"]}
            return "dict", _without(old, "order", "folds") | new
        case "Model":
            supports = _supports(old)
            members = tuple(_with_span(member, supports) for member in old["members"])
            surprise = 1 / (len(old["data"]) + 2)
            return tag, old | {"members": members, "supports": supports, "surprise": surprise}
    return tag, old


def _without(fields: Fields, *names: str) -> Fields:
    return {name: value for name, value in fields.items() if name not in names}


def _shock(noise: Fields) -> Fields:
    means = np.r_[np.zeros(len(_CENTRED_WIDTHS)), _SHIFTS, np.negative(_SHIFTS)][:, None]
    scales, zeros = np.r_[_CENTRED_WIDTHS, _WIDTHS, _WIDTHS][:, None], 0 * noise["weights"]
    return {"weights": noise["weights"], "means": means + noise["shifts"], "scales": scales + zeros}


def _with_span(member: Fields, supports: tuple[Fields, ...]) -> Fields:
    """Format 1 kept a nonlinear law's paths within one range of the data's."""
    spans = np.array([support["seen"] for support in supports]) @ [[2, -1], [-1, 2]]
    if member["kind"] == "markov-model":
        return member | {"span": tuple(spans[0].tolist())}
    return member | {
        "spans": spans
        if member["reservoirs"]["leaks"].size
        else np.full(spans.shape, [-np.inf, np.inf])
    }


def _supports(model: Fields) -> tuple[Fields, ...]:
    columns = model["data"].reshape(len(model["data"]), -1)
    return tuple(
        support | {"seen": (float(np.nanmin(column)), float(np.nanmax(column))), "spread": spread}
        for support, column, spread in zip(
            model["supports"], columns.T, column_moments(columns)[1].tolist(), strict=True
        )
    )
