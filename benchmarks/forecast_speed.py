"""The time and memory of fits and forecasts on one core, beside Chronos-2 if it is installed."""

import importlib.util
import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

import ergodica as eg
from benchmarks import recordings
from benchmarks.timing import print_table


def seconds(work, repeats=2):
    """The least processor time, after a first call that may compile."""
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times[1:])


def examples(count):
    rng, t = np.random.default_rng(0), np.arange(count)
    lorenz = eg.generate("lorenz", count, rng=0)[:, 0]
    daily = np.sin(2 * np.pi * t / 24) + 0.5 * (t % 168 > 120)
    return {
        "Noisy Lorenz": lorenz + 0.1 * rng.standard_normal(count),
        "Noisy map": eg.generate("noisy-map", count, rng=0)[:, 0],
        "Two seasons": np.exp(0.5 * daily + 0.1 * rng.standard_normal(count)),
    }


def chronos_forecasts(histories):
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(1)
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    inputs = [torch.tensor(history[-2048:], dtype=torch.float32) for history in histories]
    return lambda: pipeline.predict_quantiles(inputs, prediction_length=12)


def main():
    laser = recordings.laser()
    calls = {"invariant_density": eg.invariant_density, "analyze": eg.analyze}
    rows = [(name, f"{seconds(lambda f=f: f(laser, workers=1)):.2f}") for name, f in calls.items()]
    print_table("The laser, seconds", ["Call", "Time"], rows)
    if not hasattr(eg, "fit"):
        return

    named = {"Laser": laser[:10_000], **examples(10_000)}
    rows = [(name, f"{seconds(lambda x=x: eg.fit(x, workers=1)):.2f}") for name, x in named.items()]
    print_table("A fit of 10,000 values, seconds", ["Series", "Time"], rows)

    def forecasts():
        for name, x in named.items():
            histories = [x[:start] for start in np.linspace(4200, 5988, 48).astype(int)]

            def ours(histories=histories):
                model = eg.fit(histories[0], workers=1)
                return [eg.forecast(model, history, 12).interval for history in histories]

            yield name, f"{seconds(ours, 1):.2f}"
        if importlib.util.find_spec("chronos"):
            yield (
                "Chronos-2, the forecasts alone",
                f"{seconds(chronos_forecasts(histories), 1):.2f}",
            )

    print_table("A fit of 4,200 values and 48 forecasts, seconds", ["Series", "Time"], forecasts())

    def growth():
        for name, x in examples(1_000_000).items():
            times = [
                seconds(lambda x=x[:n]: eg.fit(x, workers=1), 1) for n in (1000, 100_000, len(x))
            ]
            tracemalloc.start()
            model = eg.fit(x, workers=1)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            start = time.process_time()
            eg.simulate(model, 100_000, rng=0)
            rate = 100_000 / (time.process_time() - start)
            yield name, *(f"{each:.2f}" for each in times), f"{peak / 1e6:.0f}", f"{rate:,.0f}"

    header = ["Series", "1,000", "100,000", "1,000,000", "Peak MB", "Steps a second"]
    print_table("Fits by length, seconds; and free runs", header, growth())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
