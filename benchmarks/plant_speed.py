"""How fast a plant is. Each figure is a ratio within one run, and the sizes can be set.

python benchmarks/plant_speed.py [STEP ...] [--history 3000] [--machines 2000]

All signals are simulated. Commands run in processes of their own, so start-up counts. The large
plants take 4 GB of temporary disk. On a busy computer, --cpu counts processor time where it can.
"""

import argparse
import io
import json
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import cache, partial
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import soundfile
from synthetic_plants import COLUMNS, TODAY, long_history, reading, served, synthetic_plant
from values_speed import table_of

from faultshot import Plant, simulate
from faultshot.plant.adding import arrivals
from faultshot.plant.settings import read_settings

RATE, SECONDS = 25_600, 4
FORM = "application/x-www-form-urlencoded"
SIZES = {
    "files": (400, f"of {SECONDS} s each, for monitor against diagnose"),
    "long": (100_000, "readings before one more"),
    "unchanged": (100_000, "files that are given again"),
    "history": (3000, "readings that are judged again"),
    "machines": (2000, "among which one is described"),
    "points": (2000, "that status lists"),
    "round": (48, "points of one machine"),
    "gateways": (8, "that post at once"),
}


def main():
    steps = {
        "diagnose": (against_diagnose, "files"),
        "long": (one_more_reading, "long"),
        "unchanged": (unchanged_files, "unchanged"),
        "post": (post_while_judging, "history"),
        "late": (late_reading, "history"),
        "describe": (among_many_machines, "machines"),
        "status": (large_status, "points"),
        "round": (one_round, "round"),
        "gateways": (many_gateways, "gateways"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"of {', '.join(steps)}")
    parser.add_argument("--cpu", action="store_true")
    for name, (size, meaning) in SIZES.items():
        parser.add_argument(f"--{name}", type=int, default=size, help=meaning)
    options = parser.parse_args()
    if unknown := set(options.steps) - steps.keys():
        parser.error(f"{unknown.pop()} is no step.")

    from hardware import describe

    print(describe())
    for name in options.steps or steps:
        step, size = steps[name]
        with tempfile.TemporaryDirectory() as folder:
            step(Path(folder), getattr(options, size), Clock(options.cpu))
        sys.stdout.flush()


class Clock:
    """Times calls and commands, by the wall or by the processor."""

    def __init__(self, cpu):
        self.cpu = cpu

    def call(self, function, *arguments, **options):
        now = time.process_time if self.cpu else time.perf_counter
        started = now()
        function(*arguments, **options)
        return now() - started

    def command(self, *words):
        """The seconds and the megabytes that Python takes with these arguments."""
        from diagnosis_speed import measure

        cost = measure(words)
        return cost.cpu_seconds if self.cpu else cost.seconds, cost.megabytes


def compare(work, seconds, against, floor):
    print(
        f"{work}: {1000 * seconds:,.0f} ms, or {seconds / floor:.2f} times {against} "
        f"({1000 * floor:,.0f} ms)"
    )


def against_diagnose(folder, files, clock):
    for seed in range(40):  # One point's history, which ends in a fault.
        signal = simulate("outer" if seed >= 36 else "healthy", seconds=SECONDS, seed=seed).signal
        path = folder / "in" / "0" / "1" / f"{TODAY - timedelta(40 - seed):%Y-%m-%d}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, signal, RATE, "FLOAT")
    points = max(1, files // 40)
    for number in range(1, points):
        shutil.copytree(path.parent, folder / "in" / str(number // 2) / str(number % 2 + 1))
    words = [folder / "in", "--json", *(f"--{name}={value}" for name, value in COLUMNS.items())]
    print(f"{40 * points} files of {SECONDS} s at {RATE} Hz, on {points} points")
    for title, jobs in (("one core", ["--jobs=1"]), ("all cores", ["--jobs=-1"])):
        alone, _ = clock.command("-m", "faultshot", "diagnose", *words, *jobs)
        seconds, _ = clock.command("-m", "faultshot", "monitor", folder / title, *words, *jobs)
        print(
            f"  {title:10} diagnose {alone:5.1f} s, monitor {seconds:5.1f} s: "
            f"{seconds / alone:.2f} times, {40 * points / seconds:.0f} readings a second, "
            f"or {3600 * 40 * points / seconds:,.0f} sensors read hourly"
        )
    again, _ = clock.command("-m", "faultshot", "monitor", folder / title, *words)
    print(f"  the same files again {again:.1f} s", flush=True)


def one_more_reading(folder, history, clock):
    sizes = (history, 100)
    plants = [synthetic_plant(folder / str(n), machines=1, points=1, readings=n) for n in sizes]
    times = [[clock.call(one.monitor, new_reading(n)) for one in plants] for n in range(20)]
    long, short = map(statistics.median, zip(*times, strict=True))
    compare(f"one more reading after {history:,}", long, "that after 100", short)


def new_reading(minutes, machine="machine 1", point="point 1"):
    when = TODAY + timedelta(minutes=minutes, seconds=1)
    return reading("healthy", 90_000 + abs(minutes), machine, point, when)


def late_reading(folder, history, clock):
    """The baseline takes a reading among the first ten, so that changes every later state."""

    def values(minutes, velocity):
        when = TODAY + timedelta(minutes=minutes, seconds=1)
        table = table_of("machine 1", 1, "h", is_failing=False, seed=0)
        table["time"], table["Velocity RMS (mm/s)"] = when, velocity + minutes % 7 / 100
        table.to_csv(path := folder / f"{minutes}.csv", index=False)
        return path

    def of_values(name, factor):
        table = table_of("machine 1", history, "h", is_failing=False, seed=1)
        table["time"] = [TODAY - timedelta(hours=history - n) for n in range(history)]
        table.loc[15:, "Velocity RMS (mm/s)"] *= factor
        table.to_csv(folder / "values.csv", index=False)
        Plant(folder / name).monitor(folder / "values.csv")
        return Plant(folder / name)

    def as_command(plant, minutes):
        one = new_reading(minutes)
        soundfile.write(path := folder / f"{minutes}.wav", one.signal.T, 12_800, "FLOAT")
        place = {"machine": "machine 1", "point": "point 1", "time": one.time.isoformat()}
        options = (f"--{name}={value}" for name, value in (place | COLUMNS).items())
        return clock.command("-m", "faultshot", "monitor", plant.folder, path, *options)[0]

    def as_call(make):
        return lambda plant, minutes: clock.call(plant.monitor, make(minutes))

    waveforms = long_history(folder / "waveforms", history)
    copy = Plant(shutil.copytree(waveforms.folder, folder / "copy"))
    for title, plant, add in (
        ("waveforms", waveforms, as_call(new_reading)),
        ("waveforms, by the command", copy, as_command),
        ("quiet values", of_values("quiet", 1), as_call(partial(values, velocity=1.2))),
        ("values in alarm", of_values("alarm", 5), as_call(partial(values, velocity=6))),
    ):
        floor = statistics.median(add(plant, minutes) for minutes in range(5))
        print(f"{history:,} {title}: a new one takes {1000 * floor:,.0f} ms")
        for place in (5, 20, 50, 150, history // 2, 2):
            seconds = add(plant, 60 * (place - history) - 30)
            compare(f"  a late one after {place:,}", seconds, "that", floor)
        compare(
            f"  a new one while {plant.pending().readings:,} wait", add(plant, 9), "that", floor
        )
        print(f"  refresh finishes them in {clock.call(plant.refresh, jobs=1):.1f} s")


def among_many_machines(folder, machines, clock):
    plants = [synthetic_plant(folder / str(n), machines=n, readings=4) for n in (machines, 20)]
    describing, adding = [], []
    for number in range(5, 14):
        name, first = f"machine {number}", new_reading(number, f"machine {number}", "point 5")
        describing.append([clock.call(one.describe, name, power=number) for one in plants])
        adding.append([clock.call(one.monitor, first) for one in plants])
    for work, times in (("describing a machine", describing), ("a new point's reading", adding)):
        many, few = map(statistics.median, zip(*times, strict=True))
        compare(f"{work} among {machines:,} machines", many, "that among 20", few)


def one_round(folder, points, clock):
    """Every point is in alarm. Each that is louder than all before it changes what those say."""
    for order, strength in (("ever louder", lambda n: n), ("in no order", lambda n: 29 * n % 53)):
        times = []
        for size in (points // 4, points // 4, points):  # The first fills the caches.
            plant = Plant(tempfile.mkdtemp(dir=folder))
            each = [
                reading("outer", n, "m", f"bearing {n}", TODAY, severity=1.04 ** strength(n))
                for n in range(size)
            ]
            seconds = sum(clock.call(plant.monitor, one) for one in each)
            times.append(seconds + clock.call(plant.machine_status))
        work = f"a round of {points} points that arrive one by one, {order}"
        compare(work, times[2], f"one of {points // 4}", times[1])


def post_while_judging(folder, history, _):
    plant, numbers = long_history(folder, history), count()
    with served(plant) as address:
        places = ("machine 1", "machine 2")
        idle = {m: [post(address, next(numbers), m) for _ in range(12)] for m in places}
        busy = {machine: [] for machine in places}
        ask(address, "/describe", urlencode({"machine": "machine 1", "power": "20"}), FORM)
        started = time.perf_counter()
        while plant.point("machine 1").pending:
            for machine in places:
                busy[machine].append(post(address, next(numbers), machine))
                time.sleep(0.2)
        print(f"{history:,} readings were judged again in {time.perf_counter() - started:.1f} s")
    for machine, name in zip(places, ("that point", "another machine"), strict=True):
        times, floor = busy[machine], statistics.median(idle[machine])
        compare(f"  a post to {name}", statistics.median(times), "one to the idle plant", floor)
        compare(f"  the slowest of {len(times)}", max(times), "that", floor)


def many_gateways(folder, gateways, _):
    each = 25
    with served(Plant(folder)) as address:
        for title, senders in (("1 gateway", 1), (f"{gateways} gateways", gateways)):

            def send(sender, title=title):
                return [post(address, n, f"{title} {sender}") for n in range(each)]

            for number in range(each):
                body_of(number)
            started = time.perf_counter()
            with ThreadPoolExecutor(senders) as pool:
                times = [one for times in pool.map(send, range(senders)) for one in times]
            print(
                f"{title}: {len(times) / (time.perf_counter() - started):.1f} posts a second, "
                f"median {1000 * statistics.median(times):.0f} ms, worst {1000 * max(times):.0f} ms"
            )


@cache
def body_of(number):
    signal, file = reading("healthy", 50_000 + number, "m", "p", TODAY).signal, io.BytesIO()
    soundfile.write(file, signal.T, 12_800, "FLOAT", format="WAV")
    return file.getvalue()


def post(address, number, machine):
    """The seconds until a gateway has the answer for one reading."""
    when = (TODAY + timedelta(seconds=number + 1)).isoformat()
    query = {"name": "a.wav", "machine": machine, "point": "point 1", "time": when, **COLUMNS}
    body, started = body_of(number), time.perf_counter()
    ask(address, f"/api/readings?{urlencode(query)}", body, "application/octet-stream")
    return time.perf_counter() - started


def ask(address, path, body, kind):
    with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
        headers = {"Content-Type": kind, "Origin": address.rstrip("/")}
        connection.request("POST", path, body, headers)
        if error := json.load(connection.getresponse()).get("error"):
            sys.exit(error)


def unchanged_files(folder, files, clock):
    listing = "import pathlib, sys; [p.stat() for p in pathlib.Path(sys.argv[1]).rglob('*')]"
    for suffix in ("wav", "csv"):
        plant, source = plant_of_files(folder / suffix, files, suffix), folder / suffix / "in"
        floor, _ = clock.command("-c", listing, source)
        seconds, megabytes = clock.command("-m", "faultshot", "monitor", plant.folder, source)
        print(
            f"{files:,} unchanged {suffix} files: {seconds:.1f} s and {megabytes:.0f} MB, "
            f"or {seconds / floor:.1f} times a listing of their sizes",
            flush=True,
        )
        shutil.rmtree(folder / suffix)


def plant_of_files(folder, files, suffix):
    """A plant that knows a file in `in` for each of its readings. Those files are empty."""
    plant = synthetic_plant(folder / "plant", machines=max(1, files // 400))
    numbers = []
    for machine, points in plant.machines().items():
        for point in points:
            (place := folder / "in" / machine / point).mkdir(parents=True)
            trend = plant.trend(machine, point)
            for number, taken in zip(trend.readings, trend.times, strict=True):
                (path := place / f"{taken:%Y-%m-%d}.{suffix}").touch()
                numbers.append((str(path), number))
    number_of, entries = dict(numbers), plant.resolve(folder / "in")
    with closing(sqlite3.connect(plant.files[1])) as db, db:
        new = list(arrivals(db, read_settings(plant.files[0]), entries))
        rows = [(each.signature, each.content, number_of[each.entry.file]) for each in new]
        db.executemany("INSERT INTO files (signature, content, reading) VALUES (?, ?, ?)", rows)
    return plant


def large_status(folder, points, clock):
    plant = synthetic_plant(folder, machines=points // 4, readings=16)
    forms = ([], ["--json"], ["--machines"])
    times = [
        [clock.command("-m", "faultshot", "status", folder, *f)[0] for f in forms] for _ in "123"
    ]
    table, plain, machines = map(min, zip(*times, strict=True))
    compare(f"status of {points:,} points as a table", table, "status --json", plain)
    compare(f"status of their {points // 4:,} machines", machines, "status --json", plain)
    for title, options in (("a page", {}), ("a search", {"search": "machine 1"})):
        seconds = statistics.median(clock.call(plant.machine_overview, **options) for _ in range(9))
        print(f"  {title} of those machines: {1000 * seconds:.0f} ms")


if __name__ == "__main__":
    main()
