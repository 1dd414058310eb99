import dataclasses
import io
import json
import zipfile
from typing import Any

import numpy as np
import pytest

import ergodica as eg
from ergodica.io.storage import FORMAT_VERSION
from ergodica.models.law import Law
from ergodica.results import UNSAVED, Result, plain
from tests.results import RESULT_TYPES, SAVED, small_results
from tests.saved_laws import one_step_law


def contents(value):
    if isinstance(value, tuple):
        return list(map(contents, value))
    if isinstance(value, float):
        return value.hex()
    if dataclasses.is_dataclass(value):
        saved = (field.name for field in dataclasses.fields(value) if field.metadata != UNSAVED)
        return {name: contents(getattr(value, name)) for name in saved}
    return (
        (value.dtype, value.shape, value.tobytes())
        if isinstance(value, np.ndarray)
        else plain(value)
    )


def rewritten(source, target, change):
    """Save a copy of a file after `change` has edited its header and its arrays."""
    with np.load(source) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["ergodica"].tobytes())
    change(header, arrays)
    arrays["ergodica"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(target, **arrays)
    return target


DENSITY = SAVED / f"format-{FORMAT_VERSION}" / "Density.npz"


def test_every_result_type_is_public_and_has_a_saved_file():
    assert sorted(kind.__name__ for kind in Result.__subclasses__()) == RESULT_TYPES
    assert sorted(path.stem for path in DENSITY.parent.glob("*.npz")) == RESULT_TYPES


@pytest.mark.parametrize("name", RESULT_TYPES)
def test_a_result_comes_back_whole(name, tmp_path):
    result = small_results()[name]
    eg.save(result, tmp_path / "result")
    loaded = eg.load(tmp_path / "result")
    assert type(loaded) is type(result)
    assert contents(loaded) == contents(result)


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.npz")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_files_of_every_released_format_open_and_draw(path):
    result = eg.load(path)
    assert type(result).__name__ == path.stem
    assert json.dumps(result.to_dict(), allow_nan=False)
    assert eg.summary(result)
    figure = eg.plot(result)
    figure.savefig(io.BytesIO(), format="svg")
    assert any(ax.has_data() for ax in figure.axes) or figure.texts


def test_released_files_keep_their_meaning():
    assert eg.load(SAVED / "format-1" / "CorrelationSum.npz").values.tolist() == [0, 0, 1 / 3]
    density = eg.load(SAVED / "format-1" / "Density.npz")
    np.testing.assert_allclose(density.mass.sum(axis=0), density.mass.sum(axis=1), atol=1e-9)
    assert eg.simulate(density, 20_000, rng=0).mean() == pytest.approx(
        density.data.mean(), abs=0.15
    )


LAWS = pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/laws/*.npz")), ids=lambda p: f"{p.parents[1].name}/{p.stem}"
)


@LAWS
def test_a_saved_model_keeps_its_law_of_the_next_sample(path):
    then = json.loads(path.with_suffix(".json").read_text())
    now = one_step_law(eg.load(path), np.array(then["series"]))
    assert now["log_score"] == pytest.approx(then["log_score"], abs=1e-6)
    # Quantiles come from draws, so they agree only to a share of their spread.
    spreads = np.ptp(then["quantiles"], axis=1, keepdims=True)
    assert (np.abs(np.subtract(now["quantiles"], then["quantiles"])) <= 0.05 * spreads).all()


@LAWS
def test_a_saved_model_runs_and_is_saved_again(path, tmp_path):
    model = eg.load(path)
    eg.save(model, tmp_path / "again.npz")
    run = eg.simulate(model, 200, rng=0)
    np.testing.assert_array_equal(eg.simulate(eg.load(tmp_path / "again.npz"), 200, rng=0), run)
    assert np.abs(np.median(run) - np.median(model.data)) < np.ptp(model.data)


def test_a_file_names_only_public_types():
    def tags(value):
        if isinstance(value, dict):
            ((tag, inner),) = value.items()
            return {tag} if tag == "array" else {tag} | tags(list(inner.values()))
        return set().union(*map(tags, value)) if isinstance(value, list) else set()

    for path in DENSITY.parent.rglob("*.npz"):
        with np.load(path) as archive:
            header = json.loads(archive["ergodica"].tobytes())
        assert tags(header["result"]) <= {"array", "dict", *RESULT_TYPES}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["markov", "delay"])
@pytest.mark.parametrize("edited", [("delay",), ("delay", "memory")])
def test_a_delay_beyond_the_data_is_refused(version, name, edited, tmp_path):
    def change(header, _):
        (fields,) = header["result"].values()
        model = fields["model"]["Model"] if "model" in fields else fields
        for member in model["members"]:
            (parameters,) = member.values()
            if "delay" in parameters:
                order = parameters.get("memory", 0) // parameters["delay"]
                new = {"delay": 9_999_999, "memory": order * 9_999_999}
                parameters.update({key: new[key] for key in edited if key in parameters})

    source = SAVED / f"format-{version}" / "laws" / f"{name}.npz"
    with pytest.raises(eg.InputError, match="damaged"):
        eg.load(rewritten(source, tmp_path / "slow.npz", change))


@pytest.mark.parametrize("name", ["Model", "Density"])
def test_a_step_beyond_the_data_is_refused(name, tmp_path):
    def change(header, _):
        header["result"][name]["delay"] = 9_999_999

    with pytest.raises(eg.InputError, match="damaged"):
        eg.load(rewritten(DENSITY.with_stem(name), tmp_path / "slow.npz", change))


def test_a_chain_on_cells_is_saved_like_any_model(tmp_path):
    chain = eg.load(DENSITY).chain
    eg.save(chain, tmp_path / "chain.npz")
    assert contents(eg.load(tmp_path / "chain.npz")) == contents(chain)


class Walking(Law):
    name, memory = "random walk", 1

    def draw(self, values, origins, shocks, supports):
        return values[origins - 1, None, None] + self.step * shocks.normals.cumsum(axis=2)


@dataclasses.dataclass
class Walk(Walking):
    step: Any
    kind = "test-walk"


@dataclasses.dataclass
class WalkOfNoKind(Walking):
    step: float


@dataclasses.dataclass
class WalkOfItsParentsKind(Walk):
    pass


@dataclasses.dataclass
class WalkOfOurKind(Walk):
    kind = "autoregression"


@dataclasses.dataclass
class WalkOfWrongType(Walk):
    step: int
    kind = "test-wrong-walk"


class WalkOfNoFields(Walking):
    step, kind = 1.0, "test-plain-walk"


def model_with(law):
    one = np.ones(1)
    model = eg.load(DENSITY.with_stem("Model"))
    return dataclasses.replace(model, members=(law,), weights=one, outside_weights=one)


def test_a_law_of_ones_own_is_saved_by_its_kind(tmp_path):
    class Walks:
        def fit(self, training, run):
            return Walk(np.nanstd(np.diff(training.values, axis=0), axis=0))

    model = eg.fit(np.random.default_rng(0).normal(size=100).cumsum(), candidates=[Walks()])
    eg.save(model, tmp_path / "walk.npz")
    loaded = eg.load(tmp_path / "walk.npz")
    assert type(loaded.members[0]) is Walk
    assert contents(eg.forecast(loaded, steps=3)) == contents(eg.forecast(model, steps=3))

    def change(header, _):
        header["result"]["Model"]["members"][0]["dict"]["kind"] = "someone-elses"

    with pytest.raises(eg.InputError, match=r"'someone-elses'.*import"):
        eg.load(rewritten(tmp_path / "walk.npz", tmp_path / "other.npz", change))


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (WalkOfNoKind(1.0), "WalkOfNoKind must be a dataclass with a `kind`"),
        (WalkOfItsParentsKind(1.0), "no other law has"),
        (WalkOfOurKind(1.0), "no other law has"),
        (WalkOfNoFields(), "must be a dataclass"),
        (Walk(print), r"members\.0\.step is a builtin"),
        (Walk(np.array([print])), "arrays of numbers"),
        (WalkOfWrongType(0.5), "would not open again: a float stands where"),
    ],
)
def test_a_law_that_would_not_open_again_is_not_saved(law, message, tmp_path):
    with pytest.raises(eg.InputError, match=message):
        eg.save(model_with(law), tmp_path / "walk.npz")
    assert not list(tmp_path.iterdir())


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    path = rewritten(DENSITY, tmp_path / "new.npz", lambda header, _: header.update(format=99))
    with pytest.raises(eg.InputError, match=r"format 99.*upgrade"):
        eg.load(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, arrays: arrays.update({"result.edges": np.array([print], dtype=object)}),
        lambda _, arrays: arrays.update({"result.cells": arrays["result.cells"] + 1000}),
        lambda _, arrays: arrays.update({"result.cells": arrays["result.cells"] * 1.0}),
        lambda _, arrays: arrays.pop("result.weights"),
        lambda header, _: header["result"]["Density"].update(order="one"),
        lambda header, _: header.update(result={"generate": {"system": "henon", "n": 5}}),
        lambda header, _: header.update(result=[1, 2]),
    ],
)
def test_an_altered_file_is_refused(change, tmp_path):
    with pytest.raises(eg.InputError, match="damaged"):
        eg.load(rewritten(DENSITY, tmp_path / "altered.npz", change))


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_a_cut_off_file_is_refused(kept, tmp_path):
    whole = DENSITY.read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(eg.InputError, match="cut off"):
        eg.load(tmp_path / "cut.npz")


def test_a_claimed_size_is_checked_before_allocating(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "vast.npz", "w") as archive,
        archive.open("ergodica.npy", "w") as member,
    ):
        claim = {"descr": "<f8", "fortran_order": False, "shape": (10**13,)}
        np.lib.format.write_array_header_1_0(member, claim)
    with pytest.raises(eg.InputError, match="damaged"):
        eg.load(tmp_path / "vast.npz")


def test_results_are_frozen():
    density = eg.load(DENSITY)
    with pytest.raises(dataclasses.FrozenInstanceError):
        density.order = 2
    with pytest.raises(ValueError, match="read-only"):
        density.weights[0] = 1


@pytest.mark.parametrize("field", ["edges", "mass"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -1e308])
def test_a_forecast_with_a_wild_number_is_refused(field, value, tmp_path):
    def change(_, arrays):
        arrays[f"result.{field}"].flat[3] = value

    with pytest.raises(eg.InputError, match="damaged"):
        eg.load(rewritten(DENSITY.with_name("Forecast.npz"), tmp_path / "wild.npz", change))
