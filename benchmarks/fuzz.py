"""Feed mutated files to `read` or `load`, and report whatever is neither an answer nor a message.

A fault is any error but a one-line `InputError`, a warning, or a run of over five seconds. The
first input that shows each kind of fault is kept. So is the input being tried, as `current`, for
when a library brings the whole process down.
"""

import argparse
import gzip
import io
import json
import random
import resource
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import ergodica as eg
from tests.io import test_formats, test_mixtures, test_text
from tests.results import SAVED

TOKENS = [
    *b', ; | " # - . e : / ( ) [ % nan inf 1e308 -1e308 1e-320 0 -0 999 time year x Total'.split(),
    *b"2024-02-30 31/12/99 25:61:61 Jan-00 20240101 fs=0 \0 \xff\xfe \xff\xff\xff\x7f".split(),
    *(text.encode() for text in (" ", "\t", "\r", "\n", "\n\n", "\xa0", "²", "٣", "9" * 400)),
]
OPTIONS: dict[str, list[Any]] = {
    "column": [1, 2, 3, "x", "time", [1, 2]],
    "missing": [0, "inf", "x"],
    "along_rows": [True],
    "records": [1, 2, "time"],
    "rows": ["2:2", "3:", ":4"],
    "time": [1, 2, "none"],
    "log": [True],
    "peaks": [True],
    "separator": ["comma", "space", "tab", "none"],
    "decimal": [".", ","],
    "skip": [1, 50],
}
ODD_VALUES = [None, True, -1, 0, 10**30, 1e308, "", "x", [], {}, [[]], [1, "a"], {"a": 1}]


def mutated(content: bytes, others: list[bytes], rng: random.Random) -> bytes:
    """Return the content after a few random edits."""
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at = int(len(content) * rng.random() ** rng.choice([1, 3]))
        end, token = at + rng.choice([1, 1, 2, 8, 60]), rng.choice(TOKENS)
        content = rng.choice(
            [
                content[:at] + token + content[at:],
                content[:at] + token + content[at + len(token) :],
                content[:at] + rng.randbytes(1) + content[at + 1 :],
                content[:at] + content[end:],
                content[:end] + content[at:],
                content[:at] + rng.choice(others)[at:],
                content.replace(content[at : at + 1] or b"0", token[:12])[:100_000],
                content[:end],
            ]
        )
    return content


def mutated_archive(content: bytes, rng: random.Random) -> bytes:
    """Change one member of a zip archive, so that the edit gets past the checksums."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        name = rng.choice([*members, *list(members)[-1:] * len(members)])
        sound = name.endswith(".npy") and rng.random() < 0.8
        members[name] = (
            odd_array(members[name], rng) if sound else mutated(members[name], [b""], rng)
        )
        for name, member in members.items():
            new.writestr(name, member)
    return packed.getvalue()


def odd_array(member: bytes, rng: random.Random) -> bytes:
    """Return a well-formed array with another shape, type or value; JSON text stays JSON."""
    array = np.load(io.BytesIO(member))
    if array.tobytes().startswith(b'{"format"'):
        text = json.dumps(odd_json(json.loads(array.tobytes()), rng))
        array = np.frombuffer(text.encode(), dtype=np.uint8)
    elif array.dtype.kind in "if" and array.size and rng.random() < 0.5:
        whole = array.dtype.kind == "i"
        largest = (np.iinfo if whole else np.finfo)(array.dtype).max
        odd = [-1, 0, largest] if whole else [-1, 0, np.nan, np.inf, largest]
        array.flat[rng.randrange(array.size)] = rng.choice(odd)
    else:
        flat = array.reshape(-1)
        array = rng.choice([flat, flat[:0], flat[1:], flat[::-1], array[None], array.T, array == 0])
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def odd_json(value: Any, rng: random.Random) -> Any:
    """Replace one node of a JSON value."""
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = odd_json(value[key], rng)
        return value
    return rng.choice(ODD_VALUES)


def table_seeds() -> list[bytes]:
    texts = [*test_text.FORMS.values()] + [
        "".join(f"{spelling.format(1 + i // 12, 1 + i % 12)},{i * 37 % 11}\n" for i in range(40))
        for spelling in ("200{}-{:02}-01", "{}/{}/24 1:30 PM", "200{},{}", "0:0{}:{:02}", "{},{}")
    ]
    texts += ["".join(f"{1990 + i} " + " ".join("314159265358") + "\n" for i in range(9))]
    texts += [test_mixtures.random_table(seed)[0][:1500] for seed in range(30)]
    texts += [
        heading + "".join(f"\n{1990 + i // 6},{1 + i % 6},{i * 37 % 11}" for i in range(30))
        for heading in ("year,month,x", "trial,time,x", "time,sensor,x", "date,hour,x")
    ]
    whole = [text.encode() for text in texts]
    return whole + [b"".join(text.splitlines(True)[:8]) for text in whole] * 3


def try_read(path: Path, rng: random.Random) -> None:
    options = {
        name: rng.choice(choices) for name, choices in OPTIONS.items() if rng.random() < 0.08
    }
    recording = eg.read(path, **options)
    assert np.isfinite(recording.values).any()
    assert not np.isinf(recording.values).any()
    assert recording.sample_interval is None or 0 < recording.sample_interval < np.inf


def try_load(path: Path, rng: random.Random) -> None:
    """Load a result, and use it: what loads must be safe to hand to the kernels."""
    loaded = eg.load(path)
    json.dumps([repr(loaded), loaded.to_dict()], allow_nan=False)
    if isinstance(loaded, eg.Density | eg.Model):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            eg.simulate(loaded, 20, rng=0)


def fuzz(
    attempt: Callable[[Path, random.Random], None], seeds: list[bytes], seconds: float, seed: int
) -> None:
    """Try mutations of the seeds for some seconds, and print the outcome."""
    rng, folder = random.Random(seed), Path(tempfile.mkdtemp(prefix="fuzz-"))
    print(f"Inputs are kept in {folder}", flush=True)
    outcomes: Counter[str] = Counter()
    warnings.simplefilter("error")
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        start, content = time.process_time(), rng.choice(seeds)
        inside = content.startswith(b"PK") and rng.random() < 0.8
        content = mutated_archive(content, rng) if inside else mutated(content, seeds, rng)
        (folder / "current").write_bytes(gzip.compress(content) if rng.random() < 0.01 else content)
        try:
            attempt(folder / "current", rng)
            outcome = "an answer"
        except eg.InputError as error:
            outcome = "FAULT: a message of several lines" if "\n" in str(error) else "a message"
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                raise
            frames = traceback.extract_tb(error.__traceback__)
            frame = next((each for each in frames[::-1] if "ergodica" in each.filename), frames[-1])
            outcome = f"FAULT: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        if time.process_time() - start > 5:
            outcome = "FAULT: slow"
        if outcome.startswith("FAULT") and outcome not in outcomes:
            (folder / "current").rename(folder / f"fault-{len(outcomes)}")
            print(f"{outcome} (fault-{len(outcomes)})", flush=True)
        outcomes[outcome] += 1
    print(f"{outcomes.total():,} executions in {time.process_time():.0f} s of processor time")
    print(dict(outcomes.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["text", "binary", "load"])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    seeds = {
        "text": table_seeds,
        "binary": lambda: [test_formats.written(form) for form in test_formats.WRITERS],
        "load": lambda: [path.read_bytes() for path in sorted(SAVED.rglob("*.npz"))],
    }[arguments.target]()
    attempt = try_load if arguments.target == "load" else try_read
    fuzz(attempt, seeds, arguments.seconds, arguments.seed)


if __name__ == "__main__":
    main()
