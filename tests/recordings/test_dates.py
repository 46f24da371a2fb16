from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from faultshot.recordings.dates import date_in_name, is_day_first, parse_time

TIME = datetime(2025, 3, 14, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        *("2025-03-14T15:30:00", "2025-03-14 15:30", "2025-03-14T15:30:00.000Z", "20250314T1530"),
        *("2025-03-14 17:30:00+02:00", "2025-03-14 10:30:00 -0500", "2025-03-14 16:30 CET"),
        *("2025/3/14 15:30", "2025.03.14 15:30", "20250314153000", "2025-03-14 18:30 UTC+3"),
        *("14/03/2025 15:30", "3/14/2025 3:30 PM", "3/14/25 3:30:00 p.m.", "14-03-2025, 15:30"),
        *("14.03.2025 15:30:00", "14.3.25 15:30 Uhr", "14.3.2025 15.30.00", "14. 3. 2025 15:30"),
        *("14-Mar-25 15:30", "March 14th, 2025 at 3:30pm", "Friday, 14 March 2025 15:30"),
        *("Fri Mar 14 15:30:00 2025", "Fri Mar 14 15:30:00 UTC 2025", "15:30 14/03/2025"),
        *("14. März 2025 15:30", "14 de marzo de 2025 15:30", "15:30:00 14-Mar-2025"),
        *("2025年3月14日 15:30", "2025/3/14 下午 03:30", "2025-03-14 오후 3:30:00"),
        *("'2025-03-14\u00a015:30 ", "3/14/2025 3:30\u202fPM", "2025-03-14 15:30:00,000"),
        *(45730.6458333, "45730,64583", 739690.6458333, 1741966200, "1741966200000"),
        *(TIME, TIME.replace(tzinfo=None), pd.Timestamp(TIME), np.datetime64("2025-03-14T15:30")),
    ],
)
def test_spellings_of_one_time(value):
    assert parse_time(value) == TIME


def test_a_date_alone_is_midnight():
    for value in ("2025-03-04", date(2025, 3, 4), 45720, 20250304, "4.3.2025", "4 Mar 2025"):
        assert parse_time(value) == datetime(2025, 3, 4, tzinfo=UTC)
    assert parse_time("3/14/2025 12:05 AM").hour == 0
    assert parse_time("2025-03-14 17:30+02:00").utcoffset() == timedelta(hours=2)


@pytest.mark.parametrize(
    "value",
    [
        *("", "soon", "15:30", "March 2025", "3/14", "2025", 12.5, True, float("nan"), pd.NaT),
        *("2025-02-30", "14/14/2025", "2025-03-14 25:00", "2025-03-14 15:30 CST", "1904-01-01"),
        *("#######", "1.74E+09", "2025-03-14 or so", "1/2/3"),
    ],
)
def test_what_is_no_time_is_refused(value):
    with pytest.raises(ValueError, match=r"^(is not a date|has an)"):
        parse_time(value)


def test_day_and_month_are_never_guessed():
    with pytest.raises(ValueError, match="could be 1 February or 2 January"):
        parse_time("01/02/2025 10:00")
    assert [parse_time("01/02/2025", first).month for first in (True, False)] == [2, 1]
    assert parse_time("2025/01/02", True).month == parse_time("01/01/2025").month == 1
    assert is_day_first(["01/02/2025", "", "2025-01-20", "13/02/2025"]) is True
    assert is_day_first(["01/02/2025", "02/13/2025"]) is False
    assert is_day_first(["01/02/2025"]) is is_day_first(["13/02/2025", "02/13/2025"]) is None


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("pump7_20250314_153000.wav", "2025-03-14 15:30"),
        ("2025.03.14.15.30.00", "2025-03-14 15:30"),
        ("vibration-20250314T153000Z.mat", "2025-03-14 15:30"),
        ("P1 2025-03-14 15h30.csv", "2025-03-14 15:30"),
        ("14-03-2025_03-30-00 PM.csv", "2025-03-14 15:30"),
        ("node3_1741966200.json", "2025-03-14 15:30"),
        ("2025_03_14_1500rpm.csv", "2025-03-14"),
        ("20250314_1480.csv", "2025-03-14"),
        ("风机 2025年3月14日.wav", "2025-03-14"),
        ("P1 2025.3.14 15h30.wav", "2025-03-14 15:30"),
        ("P1_14Mar2025.wav", "2025-03-14"),
        ("14 March 2025 1530.wav", "2025-03-14 15:30"),
        ("fan Mar 14, 2025.wav", "2025-03-14"),
        ("2025-Mar-14.wav", "2025-03-14"),
        ("pump 2025-03.wav", "2025-03-01"),
        ("P7 March 2025.wav", "2025-03-01"),
        ("pump_Mar2025.wav", "2025-03-01"),
        ("2025年3月.wav", "2025-03-01"),
        ("2000-01.wav", None),
        ("2025-13.wav", None),
        ("marker 2025.wav", None),
        ("dec 2020 rpm.wav", None),
        ("N15_M07_F10_K001_1.mat", None),
        ("sn20259999_25600.wav", None),
    ],
)
def test_dates_in_names(name, time):
    found = date_in_name(name)
    assert (found and parse_time(found)) == (time and parse_time(time))
