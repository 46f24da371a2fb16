"""How fast tables are read, against what pandas takes to parse them. The data is random.

    python benchmarks/reading_speed.py

Each reading runs in a process of its own, after its imports. Each time is the least of five,
and the memory is the whole process's peak.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from hardware import describe

RATE = 25_600


PREAMBLE = "Instrument: logger 7\nOperator: A. N. Other\nSample rate: 25600 Hz\n"
SHAPES = {
    "a time and three channels": {},
    "one column": {},
    "three channels of 17 digits": {},
    "semicolons and decimal commas": {"sep": ";", "decimal": ","},
    "tabs, CRLF and a preamble": {"sep": "\t", "skiprows": PREAMBLE.count("\n")},
    "three channels of whole counts": {},
    "300 readings in one file": {},
    "1,000,000 rows of values": {},
}
"""What pandas must be told of each table. All but the last have 3,000,000 rows."""


def write(folder: Path) -> None:
    import pandas as pd

    rng = np.random.default_rng(0)
    axes = pd.DataFrame(rng.normal(size=(3_000_000, 3)), columns=[*"xyz"])
    timed = pd.DataFrame({"time": (np.arange(3_000_000) / RATE).round(7)}).join(axes.round(5))
    hours = pd.date_range("2024-01-01", periods=10_000, freq="h")
    values = {"machine": np.tile([f"pump {n}" for n in range(100)], len(hours)), "point": "DE"}
    values |= {"time": hours.repeat(100), "Velocity RMS (mm/s)": rng.uniform(1, 5, 10**6).round(3)}
    values |= {"Temperature (°C)": rng.uniform(30, 60, 10**6).round(1)}
    readings = {"machine": "pump", "time": hours[:300].repeat(10_000), "acc (g)": timed["x"]}
    counts = (2000 * axes).astype(int)
    tables = (timed, timed["x"], axes, timed, timed, counts, *map(pd.DataFrame, (readings, values)))
    for number, (table, options) in enumerate(zip(tables, SHAPES.values(), strict=True)):
        options, ending = dict(options), "\r\n" if "skiprows" in options else "\n"
        with (folder / f"{number}.csv").open("w", encoding="utf-8", newline=ending) as file:
            file.write(PREAMBLE if options.pop("skiprows", 0) else "")
            table.to_csv(file, index=False, lineterminator="\n", **options)


def read_with_faultshot(path: str) -> None:
    from faultshot.recordings import resolve

    for entry in resolve(path, sample_rate=RATE):
        if entry.holds_values:
            with entry.open() as survey:
                entry.values(survey)
        else:
            entry.load()


def measure(reader: str, path: str) -> None:
    if reader == "pandas":
        from pandas import read_csv

        read = partial(read_csv, **list(SHAPES.values())[int(Path(path).stem)])
    else:
        import faultshot.recordings.readers.text  # noqa: F401

        read = read_with_faultshot
    costs = []
    for _ in range(5):
        started = np.array([time.perf_counter(), time.process_time()])
        read(path)
        costs.append([time.perf_counter(), time.process_time()] - started)
    print(*np.min(costs, axis=0), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def run(*arguments: object) -> list[str]:
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.check_output(command, text=True).splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write(arguments.write)
        return
    if arguments.measure:
        measure(*arguments.measure)
        return
    print(
        describe(),
        "\n\n| table | seconds | times pandas | in CPU time | MB |\n|---|---|---|---|---|",
    )
    with tempfile.TemporaryDirectory() as folder:
        run("--write", folder)
        for number, name in enumerate(SHAPES):
            path = Path(folder, f"{number}.csv")
            ours, theirs = (
                np.array(run("--measure", reader, path)[0].split(), float)
                for reader in ("faultshot", "pandas")
            )
            clock, cpu, _ = ours / theirs
            print(f"| {name} | {ours[0]:.2f} | {clock:.2f} | {cpu:.2f} | {ours[2]:.0f} |")


if __name__ == "__main__":
    main()
