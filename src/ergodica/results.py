"""What every result has in common: it is frozen, shows itself briefly and turns into JSON."""

import dataclasses
import html
import math
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar, dataclass_transform

import numpy as np

from ergodica.errors import InputError

R = TypeVar("R", bound="Result")

UNSAVED = {"saved": False}
"""The metadata of a field that saved files leave out."""


class Stored:
    """Base of the dataclasses that can be saved: results, and the parts of a fitted model."""

    def validate(self) -> None:
        """Raise `ValueError` if the fields contradict each other. Loading a file calls this."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(Stored):
    """Base of all results.

    Fields hold only None, bool, int, float, str, numeric arrays, other results, and tuples or
    string-keyed dicts of those. Saving, loading and JSON then need no code for each type.

    Attributes:
        settings: The options that were used, chosen ones included.
        notes: What was noticed in the data, a sentence each.
    """

    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    notes: tuple[str, ...] = ()

    headline: ClassVar[tuple[str, ...]] = ()
    """The attributes shown by the repr."""

    derived: ClassVar[tuple[str, ...]] = ()
    """The properties that `to_dict` reports beside the fields."""

    bulky: ClassVar[tuple[str, ...]] = ()
    """The fields that `to_dict` leaves out."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                # A view, so that an array which the caller still owns stays writable.
                frozen = value.view()
                frozen.flags.writeable = False
                object.__setattr__(self, field.name, frozen)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={_brief(getattr(self, name))}" for name in self.headline)
        return f"{type(self).__name__}({shown})"

    def _repr_html_(self) -> str:
        rows = [(name, _brief(getattr(self, name))) for name in self.headline]
        rows += [("note", note) for note in self.notes]
        cells = "".join(
            f'<tr><th>{name}</th><td style="text-align:left">{html.escape(text)}</td></tr>'
            for name, text in rows
        )
        return f"<table><caption>{type(self).__name__}</caption>{cells}</table>"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as strict JSON values: lists for arrays, None for NaN and infinity."""
        names = [field.name for field in dataclasses.fields(self) if field.name not in self.bulky]
        return {name: plain(getattr(self, name)) for name in (*names, *self.derived)}

    def table(self) -> Mapping[str, Any]:
        """Return equally long columns by name. Results that are tables by nature define this."""
        raise InputError(f"a {type(self).__name__} is not a table; use to_dict()")

    def to_frame(self) -> Any:
        """Return the result as a pandas DataFrame, with the columns of `table()`.

        Raises:
            InputError: If the result is not a table.
            ImportError: If pandas is not installed.
        """
        columns = self.table()
        try:
            import pandas
        except ImportError:
            raise ImportError("to_frame() needs pandas: pip install pandas") from None
        return pandas.DataFrame(columns, copy=True)


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
def result(cls: type[R]) -> type[R]:
    """Make a subclass of `Result` a frozen, keyword-only dataclass."""
    return dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)


def plain(value: Any) -> Any:
    """Return a value as strict JSON values."""
    match value:
        case Result():
            return value.to_dict()
        case np.ndarray() if value.dtype.kind == "M":
            return np.datetime_as_string(value).tolist()
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case Mapping():
            return {key: plain(item) for key, item in value.items()}
        case tuple() | list() | range():
            return [plain(item) for item in value]
        case float():
            return float(value) if math.isfinite(value) else None
        case _:
            return value


def _brief(value: Any) -> str:
    match value:
        case np.ndarray() if value.ndim == 1 and value.size <= 6:
            return f"[{', '.join(map(_brief, value.tolist()))}]"
        case np.ndarray():
            return f"<array {value.shape}>"
        case tuple():
            return f"({', '.join(map(_brief, value))})"
        case float() | complex():
            return f"{value:.4g}"
        case _:
            return repr(value)
