"""Exported spectra. The lines are those that SciPy gives for a signal of known level."""

import json

import numpy as np
import pytest
import pyuff
import scipy.io
import scipy.signal
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from faultshot import diagnose, simulate
from faultshot.analysis.inspection import inspect
from faultshot.errors import InputError
from faultshot.recordings import read, resolve

RATE, RPM = 2048, 1500
T = np.arange(4096) / RATE
SIGNAL = 3 * np.sin(2 * np.pi * 25.2 * T) + np.random.default_rng(0).normal(0, 0.3, len(T))
HZ, POWER = (
    part[:801] for part in scipy.signal.periodogram(SIGNAL, RATE, "hann", scaling="spectrum")
)
DENSITY = scipy.signal.periodogram(SIGNAL, RATE, "hann")[1][:801]
RMS = np.sqrt(POWER)


def rows(*columns, sep=","):
    return "".join(sep.join(f"{x:.7g}" for x in row) + "\n" for row in zip(*columns, strict=True))


def wrapped(values, width):
    lines = (values[start : start + width] for start in range(0, len(values), width))
    return "".join(" ".join(f"{x:.7f}" for x in line) + "\n" for line in lines)


def folded(*columns):
    pairs = [f"{x:10.2f} {y:10.7f}" for x, y in zip(*columns, strict=True)]
    return "".join(" ".join(pairs[row::267]) + "\n" for row in range(267))


def spectrum_of(path, **columns):
    (entry,) = resolve(path, **columns)
    with entry.open() as survey, entry.guard():
        assert survey.kind == "spectrum"
        return entry.spectrum(survey)


@pytest.fixture
def parse(tmp_path):
    def parse(text, **columns):
        (tmp_path / "a.csv").write_text(text, "utf-8")
        return spectrum_of(tmp_path / "a.csv", **columns)

    return parse


PEAK = RMS * 2**0.5
FORMS = {
    "Hz": "Frequency (Hz),Velocity (mm/s RMS)\n" + rows(HZ, RMS),
    "CPM and inches": "Freq [CPM];Amplitude [in/s pk]\n" + rows(60 * HZ, PEAK / 25.4, sep=";"),
    "1/min": "Frequenz (1/min),v (mm/s eff)\n" + rows(60 * HZ, RMS),
    "underscores": "frequency_cpm,vel_mm_s_rms\n" + rows(60 * HZ, RMS),
    "kHz": "f (kHz),Velocity (m/s p-p)\n" + rows(HZ / 1000, PEAK / 500),
    "orders": f"Speed: {RPM} rpm\nOrders,Velocity RMS (mm/s)\n" + rows(HZ / 25, RMS),
    "Hz and orders": "Orders,Hz,Velocity RMS (mm/s)\n" + rows(HZ / 25, HZ, RMS),
    "a row of units": "Frequency,Amplitude\nHz,mm/s rms\n" + rows(HZ, RMS),
    "numbered lines, and phases": "Line,Frequency (Hz),Velocity (mm/s pk),Phase (deg)\n"
    + rows(range(801), HZ, PEAK, np.cos(HZ) * 180),
    "units in the header": "Amplitude Units: In/Sec Peak\nFrequency (Hz),Amplitude\n"
    + rows(HZ, PEAK / 25.4),
    "from the top down": "Hz,mm/s RMS\n" + rows(HZ[::-1], RMS[::-1]),
    "a density": "Frequency (Hz),PSD ((mm/s)²/Hz)\n" + rows(HZ, DENSITY),
    "folded": "Units: mm/s RMS\n" + " Freq (Hz)  Amplitude" * 3 + "\n" + folded(HZ, RMS),
    "wrapped": "Units: mm/s RMS\nResolution: 0.5 Hz\n" + wrapped(RMS, 8),
    "one column": "Fmax: 400 Hz\nVelocity (mm/s RMS)\n" + rows(RMS),
    "its time in each row": "time,frequency,velocity rms (mm/s)\n"
    + "".join(f"2025-03-14 09:30,{line}\n" for line in rows(HZ, RMS).split()),
    "JSON": json.dumps({"frequency": list(HZ), "amplitude": list(RMS), "unit": "mm/s RMS"}),
    "JSON with a step": json.dumps({"df": 0.5, "fs": RATE, "fft": list(RMS), "unit": "mm/s rms"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_lines(form, parse, tmp_path):
    reading = parse(FORMS[form])
    (channel,) = reading.channels
    assert (channel.quantity, channel.unit, reading.problems) == ("velocity", "mm/s", ())
    np.testing.assert_allclose([channel.hz, channel.rms], [HZ, RMS], atol=1e-5)
    assert channel.overall == pytest.approx(SIGNAL.std(), rel=0.02)
    with pytest.raises(InputError, match="holds a spectrum, but a time waveform is needed"):
        read(tmp_path / "a.csv", sample_rate=RATE)


def test_each_quantity_has_its_unit(parse):
    head = "Hz,Acc (m/s² RMS),Displacement (mils pk-pk),Envelope (gE)\n"
    found = parse(head + rows(HZ, RMS * 9.80665, PEAK * 2 / 25.4, RMS)).channels
    assert [(c.quantity, c.unit) for c in found] == [
        ("acceleration", "g"),
        ("displacement", "µm"),
        ("envelope", "gE"),
    ]
    np.testing.assert_allclose([c.rms for c in found], [RMS] * 3, rtol=1e-5)


def test_what_a_spectrum_does_not_state_is_said(parse):
    assert "RMS or peak" in parse("Hz,Velocity (mm/s)\n" + rows(HZ, RMS)).problems[0].text
    bare = parse(rows(HZ, RMS))
    assert bare.channels[0].unit is None and "taken to be in Hz" in bare.problems[0].text
    np.testing.assert_allclose(parse(rows(HZ, PEAK), unit="g pk").channels[0].rms, RMS, rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Order,Velocity (mm/s)\n" + rows(HZ / 25, RMS), "Set `rpm`"),
        (rows(60 * HZ, RMS), "Hz, CPM or orders"),
        (rows(RMS), "not the frequencies"),
        (wrapped(RMS, 10), "not the frequencies"),
        ("Hz,Level (dB)\n" + rows(HZ, 120 + 20 * np.log10(RMS)), "decibels"),
        ("Hz,Amplitude\n" + rows(HZ, 120 + 20 * np.log10(RMS)), "decibels"),
        ("Hz,mm/s\n" + rows(HZ[:20], RMS[:20]), "only 20 lines"),
        ("Hz,mm/s\n" + rows(HZ**2, RMS), "not evenly spaced"),
        ("Hz,mm/s\n" + rows(HZ, 0 * RMS), "zero throughout"),
    ],
    ids=lambda value: value[:12],
)
def test_a_spectrum_that_cannot_be_used_says_why(text, cause, parse):
    with pytest.raises(InputError, match=cause):
        parse(text)


@pytest.mark.parametrize("reference", [-40, 0, 120])
@pytest.mark.parametrize("averages", [1, 4, 30])
@pytest.mark.parametrize("axis", [False, True])
def test_decibels_with_no_heading_are_no_waveform(reference, averages, axis, tmp_path):
    signal = simulate("outer", seconds=4, seed=averages).signal.ravel()[: 1600 * (averages + 1)]
    hz, power = scipy.signal.welch(signal, 25_600, nperseg=3200, scaling="spectrum")
    levels = reference + 10 * np.log10(power)
    (path := tmp_path / "a.csv").write_text(rows(hz, levels) if axis else rows(levels))
    answer = diagnose(path, sample_rate=RATE)[0]
    assert answer.status == "unusable" and "spectrum in decibels" in answer.reason


@pytest.mark.parametrize("fault", ["healthy", "outer", "unbalance", "looseness"])
@pytest.mark.parametrize("offset", [0, 9.81, -60, 128])
def test_a_waveform_in_the_range_of_decibels_stays_one(fault, offset, tmp_path):
    signal = simulate(fault, seconds=1).signal.ravel()
    np.save(tmp_path / "a.npy", offset + 60 * signal / np.ptp(signal))
    assert read(tmp_path / "a.npy", sample_rate=RATE).signal.shape == (1, len(signal))


@pytest.mark.parametrize(
    ("function", "values", "unit"),
    [(12, RMS * np.exp(1j * HZ), "m/s^2"), (2, POWER, "(m/s^2)^2"), (9, DENSITY, "(m/s^2)^2/Hz")],
)
def test_universal_files(function, values, unit, tmp_path):
    fields = {"type": 58, "binary": 0, "func_type": 3, "id1": "DE", "data": values, "x": HZ}
    fields |= {"rsp_node": 1, "rsp_dir": 1, "ref_node": 0, "ref_dir": 0, "abscissa_spacing": 1}
    fields |= {"abscissa_spec_data_type": 18, "ordinate_spec_data_type": 12}
    fields |= {"orddenom_spec_data_type": 0, "ordinate_axis_units_lab": unit}
    pyuff.UFF(str(tmp_path / "a.uff")).write_sets(fields, mode="add")
    written = (tmp_path / "a.uff").read_text()  # pyuff writes only some types of function.
    (tmp_path / "a.uff").write_text(written.replace("\n    3 ", f"\n{function:5} ", 1))
    (channel,) = spectrum_of(tmp_path / "a.uff").channels
    assert (channel.quantity, channel.unit) == ("acceleration", "g")
    np.testing.assert_allclose([channel.hz, channel.rms * 9.80665], [HZ, RMS], rtol=1e-4)


def test_inspect_gives_the_overall_level(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"f": HZ, "P1": RMS})
    found = inspect(resolve(tmp_path, unit="mm/s")[0])
    assert (found.kind, found.readings, found.highest_hz) == ("spectrum", 1, 400)
    assert found.channels[0].rms == pytest.approx(SIGNAL.std(), rel=0.02)


@settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    seed=st.integers(0, 1000),
    count=st.sampled_from([800, 2048]),
    knocks=st.sampled_from([0, 5, 30]),
    tone=st.sampled_from([0, 1, 20]),
    axis=st.booleans(),
)
def test_with_no_heading_a_spectrum_and_a_converters_counts_are_told_apart(
    tmp_path, seed, count, knocks, tone, axis
):
    rng, n = np.random.default_rng(seed), np.arange(2 * count)
    ringing = np.exp(-(n % 171) / 9) * np.sin(2.1 * (n % 171))
    signal = rng.normal(size=len(n)) + knocks * ringing + tone * np.sin(n / 7)
    lines = np.abs(np.fft.rfft(signal * np.hanning(len(n))))[:count] / count
    counts = np.round(2048 + signal[:count] * 2000 / np.abs(signal).max())
    for values, kind in ((lines, "spectrum"), (counts, "waveform")):
        (tmp_path / "a.csv").write_text(rows(n[:count], values) if axis else rows(values))
        with resolve(tmp_path)[0].open() as survey:
            assert survey.kind == kind
