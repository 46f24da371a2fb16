import numpy as np
import pandas as pd
import pytest

from faultshot.errors import InputError
from faultshot.recordings import read, screen

RATE = 5000
TIMES = np.arange(400) / RATE
X, Y = np.random.default_rng(1).normal(size=(2, 400)).round(4)


def rows(pattern, *columns):
    return "".join(pattern.format(*row) + "\n" for row in zip(*columns, strict=True))


def commas(text):
    return text.replace(".", ",")


BODY = rows("{:.4f},{},{}", TIMES, X, Y)
PLAIN = "time,x,y\n" + BODY
STAMPS = pd.date_range("2024-12-31 23:59:59.96", periods=400, freq="200us")


@pytest.fixture
def parse(tmp_path):
    def parse(text, encoding="utf-8", **columns):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "a.csv", **columns)

    return parse


FORMS = {
    "no header": BODY,
    "no last line end": PLAIN.rstrip(),
    "carriage returns": PLAIN.replace("\n", "\r"),
    "blank lines": PLAIN.replace("\n", "\n\n"),
    "trailing delimiters": PLAIN.replace("\n", ",\n"),
    "semicolons": "sep=;\n" + commas(PLAIN.replace(",", ";")),
    "tabs": commas(PLAIN.replace(",", "\t")),
    "pipes": PLAIN.replace(",", " | "),
    "spaces": "Time (s) x (g) y (g)\n" + rows("{:10.4f} {:9} {:9}", TIMES, X, Y),
    "spaces and commas": commas(rows("{:.4f} {} {}", TIMES, X, Y)),
    "quoted commas": "t,x,y\n"
    + rows('"{:.4f}"|"{}"|"{}"', TIMES, X, Y).replace(".", ",").replace("|", ","),
    "preamble": "Pump 7, drive end\nFile,C:\\data\\a.csv\nDate,2024-01-02 10:00:00\nPoints,400\n\n"
    + PLAIN,
    "long preamble": "".join(f"Setting {n},{n}\n" for n in range(150)) + PLAIN,
    "padded preamble": "Report,,\n400,,\n,,\n" + PLAIN,
    "comments": "# made in 2024\n# time,x,y\n" + BODY,
    "units row": "time,x,y\nms,g,g\n" + rows("{:.1f},{},{}", TIMES * 1000, X, Y),
    "dashes": "time,x,y\n-,-,-\n" + BODY,
    "footer": PLAIN + "\nTotal,12.5,3.5\nEnd of export, by Anna, version 2, build 7, 2024\n",
    "microseconds": "x,y,t_us\n" + rows("{},{},{:.0f}", X, Y, TIMES * 1e6),
    "since 1970": "timestamp,x,y\n" + rows("{:.4f},{},{}", TIMES + 1.7e9, X, Y),
    "rounded times": rows("{:.3f},{},{}", TIMES + 1e-4, X, Y),
    "stamps": "when,x,y\n" + rows("{:%d.%m.%Y %H:%M:%S.%f},{},{}", STAMPS, X, Y),
    "row numbers": "Sampling frequency: 5 kHz\n" + rows("{},{},{}", range(400), X, Y),
    "numbered header": "0,1,2\n" + BODY,
    "rate in a comment": "# fs=5000, gain=10\n" + rows("{},{}", X, Y),
    "rate for each channel": "Sample rate,5000,5000\nn,x,y\n" + rows("{},{},{}", range(400), X, Y),
    "labels": "time,x,state,y,file\n" + rows("{:.4f},{},outer,{},run.wav", TIMES, X, Y),
    "accounting": "t,x,y\n"
    + rows("{:.4f},{},{}", TIMES, [f"({-x})" if x < 0 else x for x in X], Y),
    "minus signs": PLAIN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_give_the_same_signal(form, parse):
    recording = parse(FORMS[form])
    np.testing.assert_allclose(recording.signal, [X, Y], atol=1e-6)
    assert (recording.sample_rate, recording.problems) == (RATE, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_and_units_survive_the_encoding(encoding, parse):
    recording = parse("Zeit [s],Außen [m/s²],Côté [m/s²]\n" + BODY, encoding)
    assert (recording.channels, recording.units) == (("Außen", "Côté"), ("m/s²", "m/s²"))


def test_names_are_found_above_rows_of_settings(parse):
    recording = parse("n,x,rpm\n,g,rpm\nSample rate,5000,5000\n" + rows("{},{},900", range(400), X))
    assert (recording.channels, recording.units) == (("x",), ("g",))
    assert (recording.sample_rate, recording.rpm) == (RATE, 900)
    assert parse("Operator,Ann\nfs,5000\n" + rows("{},{}", X, Y)).channels == ("1", "2")


def test_a_comma_is_told_from_a_delimiter(parse, rng):
    one = parse(commas(rows("{}", X)), sample_rate=RATE)
    np.testing.assert_allclose(one.signal, [X], atol=1e-6)
    counts = rng.normal(2000, 100, (2, 400)).astype(int)
    np.testing.assert_array_equal(parse(rows("{},{}", *counts), sample_rate=RATE).signal, counts)
    with pytest.raises(InputError, match="one number or two"):
        parse(rows("1,{}", counts[0]), sample_rate=RATE)


def test_thousands_separators(parse):
    counts = (X * 2000).round()
    for text in (rows("{:,.0f};", counts), rows("{:,.1f};", counts), rows('"{:,.1f}"', counts)):
        for marks in ({}, {ord(","): ".", ord("."): ","}):
            np.testing.assert_array_equal(
                parse(text.translate(marks), sample_rate=RATE).signal, [counts]
            )


def test_grouped_text_beside_plain_numbers(parse):
    found = parse("x;\n" + "1.138,5;\n-1.367;\n94.0;\n-0,5;\n" * 9, sample_rate=RATE)
    assert found.signal[0, :4].tolist() == [1138.5, -1367, 94, -0.5]


def test_a_sample_rate_is_never_guessed(parse):
    unitless = "time,x\n" + rows("{:.1f},{}", TIMES * 1000, X)
    for text in (rows("{}", X), unitless, "Sample rate: 102.400\n" + rows("{}", X)):
        with pytest.raises(InputError, match="does not state its sample rate"):
            parse(text)
    assert parse(unitless, sample_rate=RATE).sample_rate == RATE
    with pytest.raises(InputError, match="does not fit"):
        parse(unitless, sample_rate=12000)
    with pytest.raises(InputError, match="4000 Hz, but its time column gives 5000 Hz"):
        parse("Sample rate: 4000 Hz\n" + PLAIN)


def test_rounded_times_give_the_exact_rate(parse, rng):
    for rate, pattern in [(25600, "{:.5f}"), (51200, "{:g}"), (8192, "{:.4f}"), (12000, "{:.2f}")]:
        recording = parse(
            rows(pattern + ",{:.3f}", np.arange(rate) / rate + 9, rng.normal(size=rate))
        )
        assert recording.sample_rate == pytest.approx(rate, rel=3e-4)
        assert recording.problems == ()


def test_uneven_times(parse, rng):
    def problems(times):
        recording = parse("time,x\n" + rows("{:.7f},{:.4f}", times, rng.normal(size=len(times))))
        return recording.sample_rate, [(p.text.split()[-1], p.fatal) for p in recording.problems]

    even = np.arange(5000) / RATE
    assert problems(np.delete(even, 70)) == (RATE, [("gap.", False)])
    assert problems(np.delete(even, np.s_[900:2000])) == (RATE, [("gap.", False)])
    assert problems(even + rng.normal(0, 1e-5, 5000)) == (RATE, [])
    for times in (
        even[rng.random(5000) > 0.2],
        even + np.arange(5000) // 256 * 0.1,
        np.cumsum(rng.uniform(0.5, 1.5, 5000)) / RATE,
        even**1.1,
        np.tile(even, 2),
    ):
        assert [fatal for _, fatal in problems(times)[1]] == [True]
    with pytest.raises(InputError, match="runs backwards"):
        problems(rng.permutation(even))
    assert screen(parse("time,x\n" + rows("{},{}", TIMES[::-1], X), sample_rate=RATE)).reason


@pytest.mark.parametrize("token", ["", "NaN", "#DIV/0!", "OVER", "oops", "1.2.3"])
def test_a_bad_cell_keeps_its_place(token, parse):
    recording = parse("time,x,y\n" + rows("{:.4f},{},{}", TIMES, X, [*Y[:250], token, *Y[251:]]))
    assert np.argwhere(np.isnan(recording.signal)).tolist() == [[1, 250]]
    assert recording.channels == ("x", "y")


def test_damage_is_stated_or_refused(parse):
    lines = PLAIN.splitlines(keepends=True)
    repeated = parse("".join([*lines[:200], lines[0], *lines[200:]]))
    assert repeated.signal.shape == (2, 400) and "skipped" in repeated.problems[0].text
    with pytest.raises(InputError, match="5 cells in line 101"):
        parse("".join([*lines[:100], lines[100].rstrip(), *lines[101:]]))
    joined = parse("".join([lines[0], lines[1].rstrip(), *lines[2:]]))
    assert "first row has 2 more numbers" in joined.problems[0].text
    with pytest.raises(InputError, match=r"text such as '.* g'"):
        parse("time,x,y\n" + rows("{:.4f},{} g,{}", TIMES, X, Y))
    cut = parse(rows("{:.4f},{:.3e}", TIMES, X / 1000)[:-5])
    assert cut.signal.shape == (1, 399) and "cut short" in cut.problems[0].text


@pytest.mark.parametrize("threads", [1, 3])
def test_chunks_join_without_a_seam(parse, monkeypatch, threads):
    monkeypatch.setattr("pyarrow.cpu_count", lambda: threads)
    monkeypatch.setattr("faultshot.recordings.clock._IN_CACHE", 40)
    monkeypatch.setattr("faultshot.recordings.readers.text._HEAD_CHARACTERS", 2000)
    monkeypatch.setattr("faultshot.recordings.readers.text._CHUNK_CHARACTERS", 700)
    monkeypatch.setattr("faultshot.recordings.readers.spool.IN_MEMORY_BYTES", 4000)
    monkeypatch.setattr("faultshot.recordings.clock._CHUNK", 90)
    for form in ("stamps", "footer", "semicolons"):
        recording = parse(FORMS[form])
        np.testing.assert_allclose(recording.signal, [X, Y], atol=1e-6)
        assert (recording.sample_rate, recording.problems) == (RATE, ())
