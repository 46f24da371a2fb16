"""Many readings in one file: long tables, rows of samples, and archives."""

import gzip
import json
import pickle
import zipfile
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from faultshot.analysis.inspection import inspect_files
from faultshot.errors import InputError
from faultshot.plant import Plant
from faultshot.recordings import read, reading_time, resolve, resolve_readings
from faultshot.recordings.readers.preview import may_hold_readings

RATE, COUNT = 5000, 300
PLACES = [(machine, day) for machine in ("7", "fan") for day in (14, 15)]
TIMES = [datetime(2025, 3, day, 9, 30, tzinfo=UTC) for _, day in PLACES]
SIGNALS = np.random.default_rng(0).normal(size=(len(PLACES), 2, COUNT)).round(4)
ROWS = pd.DataFrame(
    {"machine": [machine for machine, _ in PLACES], "point": "DE"}
    | {"time": pd.to_datetime(TIMES).tz_localize(None), "sample_rate": RATE}
    | {"x (g)": [*SIGNALS[:, 0]], "y (g)": [*SIGNALS[:, 1]]}
)
LONG = ROWS.explode(["x (g)", "y (g)"]).astype({"x (g)": float, "y (g)": float})
SECONDS = np.tile(np.arange(COUNT) / RATE, len(PLACES))
BURSTS = LONG.drop(columns="sample_rate").assign(time=LONG.time + pd.to_timedelta(SECONDS, "s"))
KEYS = ["machine", "point", "time"]
BY_AXIS = ROWS.melt([*KEYS, "sample_rate"], var_name="axis", value_name="acc (g)")
BY_AXIS = BY_AXIS.assign(axis=BY_AXIS.axis.str[0])
SPREAD = pd.concat(
    [BY_AXIS.iloc[:, :5], pd.DataFrame([*BY_AXIS["acc (g)"]]).add_prefix("s")], axis=1
)
RECORDS = json.loads(ROWS.to_json(orient="records", date_format="iso"))


def csv(frame, **options):
    return ".csv", lambda path: frame.to_csv(path, index=False, **options)


def listed(frame):
    return frame.map(lambda cell: cell.tolist() if isinstance(cell, np.ndarray) else cell)


FORMS = {
    "a stamp for each reading": csv(LONG),
    "German": csv(LONG, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"),
    "a stamp and the seconds": csv(LONG.drop(columns="sample_rate").assign(t=SECONDS)),
    "newest first": csv(LONG.sort_values("time", ascending=False, kind="stable")),
    "bursts": csv(BURSTS),
    "bursts in Unix time": csv(BURSTS.assign(time=BURSTS.time.dt.as_unit("us").astype(int))),
    "bursts sorted by time": csv(BURSTS.sort_values("time")),
    "a row for each sample and axis": csv(
        BURSTS.melt(KEYS, var_name="axis", value_name="acc (g)")
        .replace({"x (g)": "x", "y (g)": "y"})
        .sort_values("time", kind="stable")
    ),
    "a row for each axis": csv(SPREAD),
    "Excel's days": csv(LONG.assign(time=pd.DatetimeIndex(LONG.time).to_julian_date() - 2415018.5)),
    "quoted rows, with the keys last": csv(SPREAD.iloc[:, ::-1], quoting=1),
    "rows with grouped digits": csv(SPREAD.assign(sample_rate="5.000"), sep=";", decimal=","),
    "a list in a cell": csv(listed(ROWS)),
    "a list in a cell for each axis": csv(listed(BY_AXIS), sep=";"),
    "gzip": (".csv.gz", csv(LONG)[1]),
    "ZIP": (".csv.zip", csv(LONG)[1]),
    "workbook": (".xlsx", lambda path: LONG.to_excel(path, index=False)),
    "Parquet": (".parquet", lambda path: BURSTS.to_parquet(path, index=False)),
    "Parquet with lists": (".parquet", ROWS.to_parquet),
    "JSON": (".json", lambda path: path.write_text(json.dumps({"readings": RECORDS}))),
    "JSON Lines": (".jsonl", lambda path: path.write_text("\n".join(map(json.dumps, RECORDS)))),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_readings(form, tmp_path):
    suffix, write = FORMS[form]
    write(path := tmp_path / f"a{suffix}")
    entries = resolve_readings(path, machine="not this one", unit="g")
    path.unlink()  # It was decoded once for all, and each entry takes its samples to a worker.
    entries = sorted(
        pickle.loads(pickle.dumps(entries)), key=lambda e: (e.setup.machine, e.setup.time)
    )
    assert len({entry.file for entry in entries}) == len(PLACES)
    for entry, (machine, _), time, signal in zip(entries, PLACES, TIMES, SIGNALS, strict=True):
        recording = entry.load()
        assert (recording.machine, recording.point, recording.time) == (machine, "DE", time)
        assert recording.sample_rate == pytest.approx(RATE, rel=1e-4)
        assert (recording.units, recording.problems) == (("g", "g"), ())
        np.testing.assert_allclose(recording.signal, signal, atol=1e-6)


def entries_of(text, tmp_path, **columns):
    (tmp_path / "a.csv").write_text(text)
    return resolve(tmp_path / "a.csv", **columns)


def test_bursts_with_no_dates_follow_the_files_time(tmp_path):
    millis = 1000 * SECONDS + np.repeat(np.arange(4) * 600_000, COUNT)
    rows = pd.DataFrame({"time_ms": millis.round(1), "x": LONG["x (g)"].to_numpy()})
    entries = entries_of("Date: 2025-03-14 09:00\n" + rows.to_csv(index=False), tmp_path)
    assert [reading_time(entry).time.minute for entry in entries] == [0, 10, 20, 30]


def test_numbered_readings(tmp_path):
    rows = pd.DataFrame({"capture_id": LONG.index, "t": SECONDS, "x": LONG["x (g)"].to_numpy()})
    entries = entries_of(rows.to_csv(index=False), tmp_path)
    assert [entry.load().signal.shape for entry in entries] == [(1, COUNT)] * 4


def test_a_dropout_and_coarse_stamps_leave_one_reading(tmp_path, rng):
    seconds = np.delete(np.arange(6000) / 200, np.s_[1000:1500])
    stamps = pd.Timestamp("2025-03-14 23:59:50") + pd.to_timedelta(seconds, "s")
    frame = pd.DataFrame({"time": stamps, "x": rng.normal(size=len(stamps))})
    (entry,) = entries_of(frame.to_csv(index=False), tmp_path)
    assert "missing in 1 gap" in entry.load().problems[0].text
    (entry,) = entries_of(frame[1000:].to_csv(index=False, date_format="%F %T"), tmp_path)
    assert entry.load().sample_rate == 200


def test_reports_one_below_the_other_and_columns_headed_by_dates(tmp_path):
    signals = np.tile(SIGNALS[:, 0], 9)
    reports = "".join(
        f"Equipment: {machine}\nDate: {time:%F %H:%M}\nx\n" + "".join(f"{x}\n" for x in signal)
        for (machine, _), time, signal in zip(PLACES, TIMES, signals, strict=True)
    )
    columns = pd.DataFrame(signals[:2].T, columns=[f"{time:%F %H:%M}" for time in TIMES[:2]])
    for text, machines in ((reports, ["7", "7", "fan", "fan"]), (columns.to_csv(), [None] * 2)):
        found = [entry.load() for entry in entries_of(text, tmp_path, sample_rate=RATE)]
        assert [(one.machine, one.time) for one in found] == list(
            zip(machines, TIMES, strict=False)
        )
        np.testing.assert_allclose(
            [one.signal[0] for one in found], signals[: len(found)], atol=1e-6
        )


def test_long_rows_with_no_times_are_channels(tmp_path):
    lines = [
        f"{name},{','.join(map(str, row))}\n" for name, row in zip("xy", SIGNALS[0], strict=True)
    ]
    for text in ("".join(lines), "".join(line[2:] for line in lines)):
        (entry,) = entries_of("fs: 5000\n" + text, tmp_path)
        np.testing.assert_allclose(entry.load().signal, SIGNALS[0], atol=1e-6)


def test_many_spectra(tmp_path):
    hz, lines = np.arange(COUNT) / 2, np.abs(SIGNALS[:, 0]) ** 3
    long = LONG[KEYS].assign(**{"Hz": np.tile(hz, 4), "Velocity (mm/s RMS)": lines.ravel()})
    wide = pd.concat([ROWS[KEYS], pd.DataFrame(lines, columns=[f"{f} Hz" for f in hz])], axis=1)
    for frame in (long, wide):
        entries = entries_of(frame.to_csv(index=False), tmp_path, unit="mm/s")
        for entry, expected in zip(entries, lines, strict=True):
            with entry.open() as survey:
                (channel,) = entry.spectrum(survey).channels
            np.testing.assert_allclose([channel.hz, channel.rms], [hz, expected])


def test_day_and_month_are_never_guessed(tmp_path):
    text = LONG.to_csv(index=False, date_format="%d/%m/%Y %H:%M").replace("14/", "04/")
    entries = entries_of(text.replace("15/", "05/"), tmp_path)
    with pytest.raises(InputError, match="could be 4 March or 3 April"):
        reading_time(entries[0])
    assert reading_time(entries[1], day_first=False).time == datetime(2025, 5, 3, 9, 30, tzinfo=UTC)


def test_inspect_and_monitor_count_them(tmp_path):
    LONG.to_csv(tmp_path / "a.csv")
    (found,) = inspect_files(resolve(tmp_path / "a.csv"))
    assert (found.kind, found.readings, found.places) == ("waveform", 4, ("7 / DE", "fan / DE"))
    plant = Plant(tmp_path / "plant")
    assert [answer.new for answer in plant.monitor(tmp_path / "a.csv")] == [True] * 4
    again = list(plant.monitor(tmp_path / "a.csv"))
    assert [answer.new for answer in again] == [False] * 4
    assert len({answer.reading for answer in again}) == 4


def test_an_archive_is_like_a_folder(tmp_path):
    soundfile.write(tmp_path / "a.wav", SIGNALS[0, 0] / 9, RATE)
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("pump/DE/2025-03-14.wav", "../fan/NDE/2025-03-15.wav", "__MACOSX/a.wav"):
            archive.writestr(name, (tmp_path / "a.wav").read_bytes())
        archive.writestr("notes.txt", "Measured in March.")
        archive.writestr("pump/DE/2025-03-16.wav", b"RIFF")
    fan, first, damaged = resolve_readings(tmp_path / "all.zip")
    assert [(e.setup.machine, e.setup.point) for e in (fan, first)] == [
        ("fan", "NDE"),
        ("pump", "DE"),
    ]
    assert (first.name, reading_time(first).time.day) == ("all.zip/pump/DE/2025-03-14.wav", 14)
    np.testing.assert_array_equal(first.load().signal, read(tmp_path / "a.wav").signal)
    with pytest.raises(InputError, match=r"2025-03-16\.wav"):
        damaged.load()


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"manifest.csv": "file,label\na.wav,ok\n", "a.wav": "RIFF"}, "holds a manifest"),
        ({"a.pdf": "%PDF", "b.pdf": "%PDF"}, "no recording was found"),
        ({"a.csv.gz": gzip.compress(b"1\n" * 99)}, "another archive"),
    ],
)
def test_an_archive_that_cannot_be_used_says_why(members, cause, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.zip")


@settings(
    max_examples=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    readings=st.lists(
        st.tuples(st.sampled_from(["1", "2", "b"]), st.integers(0, 9999), st.integers(64, 700)),
        min_size=1,
        max_size=6,
        unique_by=lambda reading: reading[:2],
    ),
    each_sample=st.booleans(),
    by_time=st.booleans(),
)
def test_no_sample_is_lost_or_joined_to_another_reading(tmp_path, readings, each_sample, by_time):
    rng, frames, expected = np.random.default_rng(0), [], {}
    for machine, minutes, count in readings:
        start = pd.Timestamp("2025-03-14 00:00:07") + pd.Timedelta(minutes=minutes)
        times = start + pd.to_timedelta(np.arange(count) / RATE, "s") if each_sample else start
        expected[machine, start] = signal = rng.normal(size=count).round(3)
        frames.append(pd.DataFrame({"time": times, "machine": machine, "acc": signal}))
    table = pd.concat(frames).sort_values("time", kind="stable") if by_time else pd.concat(frames)
    for entry in entries_of(table.to_csv(index=False), tmp_path, sample_rate=RATE):
        key = entry.setup.machine, reading_time(entry).time.replace(tzinfo=None)
        np.testing.assert_allclose(entry.load().signal[0], expected.pop(key), atol=1e-6)
    assert not expected


def test_a_plain_waveform_is_not_opened_to_be_listed(tmp_path, rng):
    """A folder may hold many thousands, most of which a plant has already."""
    seconds = np.arange(4000) / RATE
    for times in (seconds, pd.Timestamp("2025-03-14 09:30") + pd.to_timedelta(seconds, "s")):
        table = pd.DataFrame({"time": times, "x": rng.normal(size=4000).round(4)})
        table.to_csv(tmp_path / "a.csv", index=False)
        assert not may_hold_readings(tmp_path / "a.csv", None)
        table.loc[2000:, "time"] += 20 * (times[2000] - times[0])
        table.to_csv(tmp_path / "a.csv", index=False)
        assert len(resolve(tmp_path)) == 2
    for gap in (0, 20):
        table["time"] = (10 * seconds + gap * (seconds > 0.4)).round(3)
        table.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
        assert may_hold_readings(tmp_path / "a.csv", None) == bool(gap)
